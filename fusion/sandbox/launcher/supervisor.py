"""Starting a command, and ending all that it started once it exits or the server lets go.

Standard input brings the orders and then stays open. It closes when the server wants the command ended, or dies.
"""

# pathlib, contextlib and signal are slow to import.
# ruff: noqa: PTH101, PTH106, PTH108, PTH112, PTH114, PTH116, PTH118, PTH120, PTH123, PTH208, SIM105

import marshal
import os
import select
import sys

from fusion.sandbox.launcher import libc

TYPE_CHECKING = False
if TYPE_CHECKING:
    import signal
else:
    import _signal as signal

CANNOT_START = 126
_LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36


def main() -> None:
    command, env, confinement, private, swap, pipes = marshal.load(sys.stdin.buffer)
    if _LINUX:
        libc.call("prctl", _PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)  # Orphans become children of this process.
    signals = _signals_as_pipe()
    if swap:
        _replace(swap[0], swap[1])
    if not (child := os.fork()):
        _become(command, env, confinement, pipes)
    for each in pipes:
        os.close(each)
    exit_code = _wait(child, signals)
    _end_all(child)
    try:
        if swap:
            _replace(swap[0], swap[2])
        if private:
            _remove(private)
    except (OSError, RecursionError) as error:
        print(f"Could not tidy up after the command: {error}", file=sys.stderr, flush=True)
    os._exit(exit_code)


def _signals_as_pipe() -> int:
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reader


def _become(
    command: list[bytes],
    env: dict[bytes, bytes],
    confinement: tuple[int, bool, bool, list[tuple[bytes, str]]] | None,
    pipes: tuple[int, ...],
) -> None:
    try:
        os.setsid()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for number, each in enumerate(pipes):  # Its standard input and output, if it is to be spoken to.
            os.dup2(each, number)
            os.close(each)
        for number in (signal.SIGPIPE, signal.SIGXFSZ):  # Python ignores these, and a command would inherit that.
            signal.signal(number, signal.SIG_DFL)
        if confinement:
            from fusion.sandbox.launcher.confine import confine

            confine(*confinement)
        if _LINUX:
            libc.call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)
        os.execve(command[0], command, env)
    except Exception as error:
        print(f"The command could not be started: {error}", file=sys.stderr, flush=True)
    finally:
        os._exit(CANNOT_START)


def _wait(child: int, signals: int) -> int:
    """The command's exit code, as a shell would give it."""
    while 0 not in select.select([0, signals], [], [])[0] and set(os.read(signals, 4096)) == {signal.SIGCHLD}:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == child:
                code = os.waitstatus_to_exitcode(ended[1])
                return code if code >= 0 else 128 - code
    return 128 + signal.SIGKILL


def _end_all(child: int) -> None:
    """Only children are signalled, whose ids cannot pass to a stranger. Their own children then take their place."""
    if not _LINUX:
        _kill(-child)  # Nothing adopts orphans here, so the command's process group is all that can be found.
    try:
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                for each in _children() if _LINUX else [child]:
                    _kill(each)
                os.wait()
    except ChildProcessError:
        pass


def _children() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdigit() and _parent_of(name) == os.getpid()]


def _parent_of(process: str) -> int | None:
    try:
        with open(f"/proc/{process}/stat", "rb") as stat:
            return int(stat.read().rpartition(b")")[2].split()[1])
    except (OSError, IndexError):
        return None


def _kill(process: int) -> None:
    try:
        os.kill(process, signal.SIGKILL)
    except (ProcessLookupError, PermissionError):
        pass


def _replace(path: bytes, content: bytes) -> None:
    """Never by writing to what is there, which a command may have made a link."""
    folder = os.path.dirname(path)
    os.chmod(folder, os.stat(folder).st_mode | 0o700)
    _remove(path)
    with open(path, "xb") as file:
        file.write(content)


def _remove(path: bytes) -> None:
    if os.path.isdir(path) and not os.path.islink(path):
        os.chmod(path, 0o700)  # Some tools leave read-only folders behind.
        for name in os.listdir(path):
            _remove(os.path.join(path, name))
        os.rmdir(path)
    elif os.path.lexists(path):
        os.unlink(path)
