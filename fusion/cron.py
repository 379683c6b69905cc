"""Cron expressions in a time zone. Daylight saving is treated as Debian's cron treats it.

A time of day that the clocks skip comes at the end of the gap, and one that they repeat comes once. An expression with
`*` for its hour or minute keeps its pace through both.
"""

import heapq
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta, tzinfo
from functools import cache
from itertools import groupby, takewhile, tee
from typing import TYPE_CHECKING

from fusion.errors import BadInput
from fusion.text import one_line

if TYPE_CHECKING:
    from cronsim import CronSim

LONGEST = 200
LONGEST_SHIFT = 2 * 3600  # Of any zone's clocks.

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


@cache
def zones() -> list[str]:
    from zoneinfo import available_timezones

    return sorted(name for name in available_timezones() if "/" in name or name == "UTC")


def proper_zone(name: str) -> str:
    """In the letter case that the zone's file has, so that it means the same on every file system."""
    return next((each for each in zones() if each.lower() == name.strip().lower()), name.strip()) if name else ""


@dataclass(frozen=True)
class Cron:
    expression: str
    timezone: str = ""
    """Such as Europe/Paris. Empty: the server's."""

    def check(self) -> None:
        if next(self.after(datetime.now().timestamp()), None) is None:
            raise BadInput(f"The cron expression {self.expression} names no time that will ever come.", "BAD_CRON")

    def after(self, moment: float) -> Iterator[float]:
        if any(part.startswith("*") for part in self._spelled_out.split()[:2]):
            times = self._keeping_pace(moment)
        else:
            times = map(datetime.timestamp, self._from(datetime.fromtimestamp(moment, self.zone)))
        return (at for at in times if at > moment)  # Within a repeated hour, both can name a time that has passed.

    def last_between(self, first: float, last: float, most: int) -> list[float]:
        """It looks ever further back, since the library's own reverse goes round in circles at a skipped hour."""
        span = 3600
        while True:
            start = max(last - span, first - 1)
            found = list(takewhile(lambda at: at <= last, self.after(start)))
            if len(found) >= most or start < first:
                return found[-most:]
            span *= 4

    def say(self, moment: float) -> str:
        """As its own zone's clocks show it."""
        there = datetime.fromtimestamp(moment, self.zone)
        year = f" {there.year}" * (there.year != datetime.now(self.zone).year)
        return f"{there:%a} {there.day} {there:%b}{year} at {there:%H:%M %Z}"

    @property
    def in_words(self) -> str:
        return self._from(datetime.now()).explain()

    @property
    def zone(self) -> tzinfo:
        from zoneinfo import ZoneInfo

        from tzlocal import get_localzone

        try:
            return ZoneInfo(self.timezone) if self.timezone else get_localzone()
        except (LookupError, ValueError, OSError):
            name = one_line(self.timezone, 60) or "that this machine names"
            raise BadInput(f"There is no time zone {name}. Write one like Europe/Paris, or UTC.", "BAD_CRON") from None

    @property
    def _spelled_out(self) -> str:
        return _NICKNAMES.get(self.expression.strip().lower(), self.expression)

    def _keeping_pace(self, moment: float) -> Iterator[float]:
        """Whenever the clocks show a time that matches.

        The library is given no zone here: it loses times where clocks change by half an hour, or not on the hour.
        """
        zone = self.zone

        def shown(walls: Iterator[datetime], fold: int) -> Iterator[float]:
            for wall in walls:
                at = wall.replace(tzinfo=zone, fold=fold).timestamp()
                if clock(at) == wall:
                    yield at

        def clock(at: float) -> datetime:
            return datetime.fromtimestamp(at, zone).replace(tzinfo=None)

        earliest = min(clock(moment), clock(moment + LONGEST_SHIFT) - timedelta(seconds=LONGEST_SHIFT))
        first, second = tee(self._from(earliest))
        return (at for at, _ in groupby(heapq.merge(shown(first, 0), shown(second, 1))))

    def _from(self, start: datetime) -> "CronSim":
        from cronsim import CronSim, CronSimError

        expression = self._spelled_out
        if len(expression) > LONGEST or len(expression.split()) != 5:
            parts = "five parts: minute, hour, day of the month, month and day of the week"
            raise BadInput(f"A cron expression has {parts}, as in 0 9 * * MON-FRI.", "BAD_CRON")
        try:
            return CronSim(expression, start)
        except (CronSimError, ValueError) as error:
            raise BadInput(f"{error} in the cron expression {one_line(expression)}.", "BAD_CRON") from None
