"""Running a saved script in the caller's own process, for the command line."""

import io
import os
from collections.abc import Callable
from typing import Any, cast

from fusion.stop import Stop
from fusion.store import settings
from fusion.text import one_line
from fusion.workbench import launching, residents
from fusion.workbench.scripts import Script
from fusion.workbench.spots import Spot


def run_here(spot: Spot, script: Script, show: Callable[[str], object]) -> int:
    """In the project this process becomes the script. A task's code never gets the terminal: `show` gets its lines."""
    residents.audit(spot, "started", f"Ran the script {script.name} ({one_line(script.command, 300)})")
    if not spot.task:
        os.chdir(spot.folder)
        os.execvpe(launching.own_shell(), launching.script_words(spot, script.command), launching.own_environment())
    shell = launching.shell(spot, Stop(), network=settings.of(spot.project).allow_network)
    with shell.attach(launching.script_words(spot, f"exec 2>&1\n{script.command}"), launching.LONGEST_LIFE) as running:
        running.stdin.close()
        output = io.TextIOWrapper(io.BufferedReader(cast(Any, running.stdout)), "utf-8", "replace")
        while line := output.readline(10_000):
            show(line)
        done = running.finished.result()
    show(done.output)
    return 1 if done.exit_code is None else done.exit_code
