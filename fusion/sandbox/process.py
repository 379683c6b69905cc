"""Running a process with a time limit and bounded output, and ending all that it started."""

import os
import select
import signal
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fusion.stop import Stop
from fusion.text import printable

KEPT_FROM_START = 8_000
KEPT_FROM_END = 22_000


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


def run(command: Sequence[str], *, folder: Path, env: Mapping[str, str], timeout: float, stop: Stop) -> Finished:
    started = time.monotonic()
    with subprocess.Popen(
        command,
        cwd=folder,
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        try:
            with stop.interrupts(lambda: _kill(process)):
                output = _read(process, started + timeout)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(max(0, started + timeout - time.monotonic()))
                exit_code = process.returncode
        finally:
            _kill(process)
    return Finished(exit_code, output, time.monotonic() - started)


def _read(process: "subprocess.Popen[bytes]", deadline: float) -> str:
    assert process.stdout
    pipe = select.poll()
    pipe.register(process.stdout, select.POLLIN)
    kept, dropped = bytearray(), 0
    while time.monotonic() < deadline:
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
    if dropped:
        kept[KEPT_FROM_START:KEPT_FROM_START] = f"\n[… {dropped:,} bytes left out …]\n".encode()
    return printable(kept.decode(errors="replace"))


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL)
