"""Runs the real agents' tests with an empty environment, a throw-away home, and no network but loopback."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
INSTALLED = HERE.parents[1] / ".agents/node_modules"

if not (node := shutil.which("node")) or not all(map(shutil.which, ("unshare", "ip"))):
    sys.exit("These tests need Linux, with node, unshare and ip on the PATH.")
if int(subprocess.check_output([node, "--version"], env={})[1:].split(b".")[0]) < 22:
    sys.exit("Claude Code's adapter needs Node 22 or newer. Put one first on the PATH.")

# OpenCode's install script, which is not run, would only link the first of these.
folders = [*sorted(INSTALLED.glob("opencode-linux-*/bin"))[:1], INSTALLED / ".bin", Path(node).parent]
system = [Path(shutil.which(name)).parent for name in ("git", "ip", "unshare", "sh")]
pytest = [sys.executable, "-m", "pytest", str(HERE / "real_programs.py"), *sys.argv[1:]]
with tempfile.TemporaryDirectory() as home:
    isolated = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", *pytest]
    path = os.pathsep.join(map(str, dict.fromkeys([*folders, *system])))
    sys.exit(subprocess.call(isolated, env={"PATH": path, "HOME": home, "LANG": "C.UTF-8"}))
