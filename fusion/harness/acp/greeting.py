"""The smallest run that shows that an agent starts in the sandbox and is logged in."""

import tempfile
from pathlib import Path

from fusion.harness.acp.link import Inbox
from fusion.harness.acp.programs import Program
from fusion.harness.acp.session import Session
from fusion.sandbox.policy import policy_outside_projects
from fusion.sandbox.shell import Shell
from fusion.stop import Stop
from fusion.store.settings import Settings

LONGEST_GREETING = 50


def greet(program: Program, settings: Settings) -> None:
    with tempfile.TemporaryDirectory(prefix="fusion-") as folder:
        shell = Shell(policy_outside_projects(settings, Path(folder).resolve()), Stop(), settings.allow_unsandboxed)
        session = Session(program, shell, Inbox(), lambda: LONGEST_GREETING)
        with session.running(LONGEST_GREETING):
            session.begin([])
            session.prompt("Reply with the word: ready")
