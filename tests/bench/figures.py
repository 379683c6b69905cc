import statistics
import time
from dataclasses import dataclass

import psutil

from tests.support import until


@dataclass
class Row:
    work: str
    samples: list
    unit: str
    target: float | None = None

    def __str__(self):
        median = statistics.median(self.samples)
        figures = (median, max(self.samples) if len(self.samples) > 1 else None, self.target)
        cells = "".join(self._cell(each).rjust(12) for each in figures)
        return f"{self.work:<58}{cells}{'  over' if self.target is not None and median > self.target else ''}"

    def _cell(self, figure):
        rounded = None if figure is None else float(f"{figure:.3g}")
        return "" if rounded is None else f"{rounded:g} {self.unit}"


def timed(work, times, unit="ms"):
    """`work` is given the round's number."""
    samples = []
    for number in range(times):
        started = time.perf_counter()
        work(number)
        samples.append((time.perf_counter() - started) * (1000 if unit == "ms" else 1))
    return samples


def processes(server):
    leader = psutil.Process(server.process.pid)
    return [leader, *leader.children(recursive=True)]


def memory(server):
    """Resident sizes added up, so pages that the processes share count twice. Passing commands are waited out."""
    at_rest = until(lambda: len(found := processes(server)) == 2 and found)
    return [sum(each.memory_info().rss for each in at_rest) / 1e6]
