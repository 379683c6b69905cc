"""What the result of the set-up command depends on, so that it runs again exactly when it has to."""

import hashlib
import posixpath
import re
import shlex
import tomllib
from functools import cache
from typing import Any

from fusion.repo.worktree import Worktree
from fusion.resources import CONFIG
from fusion.store.settings import Settings


def fingerprint(worktree: Worktree, settings: Settings) -> bytes:
    """Of the command and the files that it reads, as they are in the worktree's index."""
    globs = settings.setup_inputs or inputs_of(settings.setup_command)
    pathspecs = [f":(glob){form}" for glob in globs for form in (glob, f"{glob.rstrip('/')}/**")]
    listing = worktree.git("ls-files", "--stage", "-z", "--", *pathspecs).raw
    return hashlib.sha256(settings.setup_command.encode() + listing).hexdigest().encode()


def inputs_of(command: str) -> tuple[str, ...]:
    """Manifests and the files that it names, if it only installs and copies. Otherwise it may read anything."""
    known, named, here = _known(), [], ""
    for step in filter(None, map(str.strip, re.split(r"&&|\|\||[;|\n]", command))):
        try:
            program, *arguments = shlex.split(step) or [""]
        except ValueError:
            return ("**",)
        if program == "cd" and len(arguments) == 1 and re.fullmatch(r"[\w.][\w./-]*", arguments[0]):
            if (here := posixpath.normpath(posixpath.join(here, arguments[0]))).startswith(".."):
                return ("**",)
            continue
        line = " ".join([program.rpartition("/")[2], *arguments])
        if re.search(r"[`(]", step) or not any(re.fullmatch(pattern, line) for pattern in known["installers"]):
            return ("**",)
        paths = (word.lstrip("<>").removeprefix("./") for word in arguments)
        files = (path for path in paths if path and not path.startswith(("-", "/")) and path[:2] not in (".", ".["))
        placed = (posixpath.normpath(posixpath.join(here, path)) for path in files)
        named += [path for path in placed if not path.startswith("..")]
    return (*(f"**/{name}" for name in known["manifests"]), *named)


@cache
def _known() -> dict[str, Any]:
    return tomllib.loads((CONFIG / "setup_inputs.toml").read_text())
