"""Calling a function of `heavy` in another process.

A page can keep a parser busy for minutes, and a thread can neither be ended nor give back a library's memory. A process
serves one call at a time, and leaves when it has been idle for a while or the server has gone.
"""

import marshal
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from fusion.errors import FusionError

MOST_AT_ONCE = 3
IDLE_SECONDS = 20

Given = ParamSpec("Given")
Result = TypeVar("Result")

_ENTRY = "import sys; sys.path.insert(0, sys.argv[1]); from fusion.research.heavy import serve; serve()"
_COMMAND = (sys.executable, "-P", "-W", "ignore", "-c", _ENTRY, str(Path(__file__).parents[2]))

_slots, _lock = threading.Semaphore(MOST_AT_ONCE), threading.Lock()
_idle: dict["subprocess.Popen[bytes]", threading.Timer] = {}


def call(
    doing: str, seconds: float, function: Callable[Given, Result], *given: Given.args, **named: Given.kwargs
) -> Result:
    """It takes and returns plain data. `doing` begins the sentence that reports a failure."""
    request: Any = (seconds, function.__name__, given, named)
    with _slots:
        process = _take()
        assert process.stdin and process.stdout
        try:
            process.stdin.write(marshal.dumps(request))
            process.stdin.flush()
            result: Result
            result, problem = marshal.load(process.stdout)
        except (EOFError, OSError):
            is_late = _end(process) == -signal.SIGALRM
            raise FusionError(f"{doing} took more than {seconds:g} s." if is_late else f"{doing} crashed.") from None
        _keep(process)
    if problem:
        raise FusionError(f"{doing} failed: {problem}")
    return result


def _take() -> "subprocess.Popen[bytes]":
    with _lock:
        if _idle:
            process, timer = _idle.popitem()
            timer.cancel()
            return process
    return subprocess.Popen(_COMMAND, stdin=subprocess.PIPE, stdout=subprocess.PIPE, cwd="/", start_new_session=True)


def _keep(process: "subprocess.Popen[bytes]") -> None:
    def dismiss() -> None:
        with _lock:
            is_idle = _idle.pop(process, None)
        if is_idle:
            _end(process)

    with _lock:
        _idle[process] = timer = threading.Timer(IDLE_SECONDS, dismiss)
        timer.daemon = True
        timer.start()


def _end(process: "subprocess.Popen[bytes]") -> int:
    with suppress(BrokenPipeError), process:
        process.kill()
    return process.wait()
