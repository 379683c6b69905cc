"""Cron expressions in a time zone. Daylight saving is treated as Debian's cron treats it.

A time of day that the clocks skip comes at the end of the gap, and one that they repeat comes once. An expression with
`*` for its hour or minute keeps its pace through both.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, tzinfo
from itertools import takewhile
from typing import TYPE_CHECKING

from fusion.errors import BadInput
from fusion.text import one_line

if TYPE_CHECKING:
    from cronsim import CronSim

LONGEST = 200

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


@dataclass(frozen=True)
class Cron:
    expression: str
    timezone: str = ""
    """Such as Europe/Paris. Empty: the server's."""

    def check(self) -> None:
        if next(self.after(datetime.now().timestamp()), None) is None:
            raise BadInput(f"The cron expression {self.expression} names no time that will ever come.", "BAD_CRON")

    def after(self, moment: float) -> Iterator[float]:
        """Within a repeated hour the library can name a time that has passed."""
        return (at for at in map(datetime.timestamp, self._from(moment)) if at > moment)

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
        return self._from(0).explain()

    @property
    def zone(self) -> tzinfo:
        from zoneinfo import ZoneInfo

        from tzlocal import get_localzone

        try:
            return ZoneInfo(self.timezone) if self.timezone else get_localzone()
        except (LookupError, ValueError, OSError):
            name = one_line(self.timezone, 60) or "that this machine names"
            raise BadInput(f"There is no time zone {name}. Write one like Europe/Paris, or UTC.", "BAD_CRON") from None

    def _from(self, moment: float) -> "CronSim":
        from cronsim import CronSim, CronSimError

        expression = _NICKNAMES.get(self.expression.strip().lower(), self.expression)
        if len(expression) > LONGEST or len(expression.split()) != 5:
            parts = "five parts: minute, hour, day of the month, month and day of the week"
            raise BadInput(f"A cron expression has {parts}, as in 0 9 * * MON-FRI.", "BAD_CRON")
        try:
            return CronSim(expression, datetime.fromtimestamp(moment, self.zone))
        except (CronSimError, ValueError) as error:
            raise BadInput(f"{error} in the cron expression {one_line(expression)}.", "BAD_CRON") from None
