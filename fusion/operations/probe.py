"""Running one command the way an agent's are run, to see what it can reach."""

import shlex
import tempfile
import uuid
from dataclasses import dataclass
from pathlib import Path

from fusion.sandbox.policy import policy_for
from fusion.sandbox.shell import Shell
from fusion.stop import Stop
from fusion.store.home import home
from fusion.store.projects import Project
from fusion.store.settings import Settings
from fusion.text import one_line

TIMEOUT = 30


@dataclass(frozen=True)
class Tried:
    wrote: bool
    read_data: bool
    said: str


def run(project: Project | None, settings: Settings) -> Tried:
    """It tries to read a file that was made for the purpose, so that no real secret can leak."""
    (home() / "projects").mkdir(exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=home() / "projects", prefix="doctor-") as name,
        tempfile.NamedTemporaryFile(dir=home(), prefix="doctor-") as bait,
    ):
        folder, word = Path(name), uuid.uuid4().hex
        Path(bait.name).write_text(word)
        worktree, config = folder / "worktree", folder / "checkout/.git/config"
        worktree.mkdir()
        config.parent.mkdir(parents=True)
        config.touch()
        config.with_name("HEAD").touch()
        project = project or Project(
            id=folder.name, home_path=str(folder / "checkout"), home_git_dir=str(config.parent)
        )
        policy = policy_for(project, settings, worktree, config, network=settings.allow_network)
        script = f"echo > written; cat {shlex.quote(bait.name)}"
        done = Shell(policy, Stop(), settings.allow_unsandboxed).run(script, TIMEOUT)
        return Tried((worktree / "written").exists(), word in done.output, one_line(done.output, 200) or done.ending)
