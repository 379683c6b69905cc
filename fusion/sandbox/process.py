"""Running a process with a time limit and bounded output, and ending all that it started."""

import marshal
import os
import select
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, cast

from fusion.stop import Stop
from fusion.text import one_line, printable

KEPT_FROM_START = 8_000
KEPT_FROM_END = 22_000
SECONDS_TO_END = 30  # Only a process that cannot be killed takes this long.

_ENTRY = "import sys; sys.path.append(sys.argv[1]); from fusion.sandbox.launcher.supervisor import main; main()"
_LAUNCHER = (sys.executable, "-I", "-S", "-c", _ENTRY, str(Path(__file__).parents[2]))


@dataclass(frozen=True)
class Launch:
    command: Sequence[str | bytes]  # The first word is a full path.
    env: Mapping[str, str]
    confinement: tuple[int, bool, bool, list[tuple[bytes, str]]] | None = None  # Arguments to `launcher.confine`.
    private: Path | None = None  # Deleted when the command ends, even if the server is dead by then.
    swap: tuple[bytes, bytes, bytes] | None = None  # A file, its content during the command, and afterwards.

    def orders(self, pipes: tuple[int, ...]) -> bytes:
        command = [os.fsencode(word) for word in self.command]
        env = {os.fsencode(name): os.fsencode(value) for name, value in self.env.items()}
        private = bytes(self.private) if self.private else None
        return marshal.dumps((command, env, self.confinement, private, self.swap, pipes))


@dataclass(frozen=True)
class Finished:
    exit_code: int | None  # None: it ran out of time.
    output: str
    seconds: float

    @property
    def ok(self) -> bool:
        return self.exit_code == 0

    @property
    def ending(self) -> str:
        return f"timed out after {self.seconds:.0f} s" if self.exit_code is None else f"exit code {self.exit_code}"


@dataclass(frozen=True)
class Attached:
    """A running command to speak to. Its pipes carry lines of any length."""

    stdin: BinaryIO
    stdout: BinaryIO
    finished: "Future[Finished]"
    """With its error output."""


def run(
    launch: Launch,
    *,
    folder: Path,
    timeout: float,
    stop: Stop,
    pipes: Sequence[BinaryIO] = (),
    watch: Callable[[str], None] | None = None,
) -> Finished:
    """Returns, or raises Stopped, only when the command and all that it started are gone.

    `watch` is given the output so far, at most once a second.
    """
    started, numbers = time.monotonic(), tuple(each.fileno() for each in pipes)
    with subprocess.Popen(
        _LAUNCHER,
        cwd=folder,
        env={name: os.environ[name] for name in ("LD_LIBRARY_PATH",) if name in os.environ},  # Python may need it.
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        pass_fds=numbers,
    ) as process:
        try:
            for each in pipes:
                each.close()  # Or their other ends would never see the command leave.
            _send(process, launch.orders(numbers))
            with stop.interrupts(lambda: _let_go(process)):
                output = _read(process, started + timeout, watch)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(0, started + timeout - time.monotonic()))
                exit_code = process.returncode
        finally:
            _end(process)
    return Finished(exit_code, output, time.monotonic() - started)


@contextmanager
def attach(launch: Launch, *, folder: Path, timeout: float, stop: Stop) -> Iterator[Attached]:
    """The command and all that it started are gone when the block ends, or as soon as `stop` is requested."""
    ending = Stop()
    with ExitStack() as stack:
        its_input, stdin, stdout, its_output = (
            stack.enter_context(os.fdopen(end, mode, buffering=0))
            for end, mode in zip((*os.pipe(), *os.pipe()), ("rb", "wb", "rb", "wb"), strict=True)
        )
        thread = stack.enter_context(ThreadPoolExecutor(1, "attached"))
        stack.callback(ending.request)
        pipes = cast(list[BinaryIO], [its_input, its_output])
        finished = thread.submit(run, launch, folder=folder, timeout=timeout, stop=ending, pipes=pipes)
        with stop.interrupts(ending.request):
            yield Attached(cast(BinaryIO, stdin), cast(BinaryIO, stdout), finished)


def trial(launch: Launch, folder: Path) -> str | None:
    """Why a command that does nothing fails, if it does."""
    done = run(launch, folder=folder, timeout=10, stop=Stop())
    return None if done.ok else one_line(done.output) or done.ending


def _send(process: "subprocess.Popen[bytes]", orders: bytes) -> None:
    assert process.stdin
    with suppress(BrokenPipeError):  # The launcher has failed, and its output says why.
        process.stdin.write(orders)
        process.stdin.flush()


def _read(process: "subprocess.Popen[bytes]", deadline: float, watch: Callable[[str], None] | None) -> str:
    assert process.stdout
    pipe = select.poll()
    pipe.register(process.stdout, select.POLLIN)
    kept, dropped, shown, next_look = bytearray(), 0, 0, 0.0
    while (now := time.monotonic()) < deadline:
        if watch and now >= next_look and shown < len(kept) + dropped:
            shown, next_look = len(kept) + dropped, now + 1
            watch(_text(kept, dropped))
        if not pipe.poll(100):
            if process.poll() is None:
                continue
            break  # It has ended, but left a child that holds the pipe open.
        chunk = os.read(process.stdout.fileno(), 1 << 16)
        if not chunk:
            break
        kept += chunk
        if (excess := len(kept) - KEPT_FROM_START - KEPT_FROM_END) > 0:
            del kept[KEPT_FROM_START : KEPT_FROM_START + excess]
            dropped += excess
    return _text(kept, dropped)


def _text(kept: bytearray, dropped: int) -> str:
    gap = f"\n[… {dropped:,} bytes left out …]\n".encode() if dropped else b""
    return printable((kept[:KEPT_FROM_START] + gap + kept[KEPT_FROM_START:]).decode(errors="replace"))


def _let_go(process: "subprocess.Popen[bytes]") -> None:
    assert process.stdin
    with suppress(BrokenPipeError):
        process.stdin.close()


def _end(process: "subprocess.Popen[bytes]") -> None:
    _let_go(process)
    try:
        process.wait(SECONDS_TO_END)
    except subprocess.TimeoutExpired:
        process.kill()
