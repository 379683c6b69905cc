"""Figures as people read them, the same on the page and in a terminal."""

from fusion.harness.rate_limits import RateWindow
from fusion.text import dollars


def cost(amount: float | None, unpriced_calls: int) -> str:
    if not unpriced_calls:
        return dollars(amount)
    return f"at least {dollars(amount)}" if amount else dollars(None)


def tokens(count: int) -> str:
    for size, unit in ((10**9, "B"), (10**6, "M"), (10**3, "k")):
        if count >= max(size * 0.99995, 10_000):
            return f"{count / size:,.1f}".removesuffix(".0") + unit
    return f"{count:,}"


def percent(share: float | None) -> str:
    return "none" if share is None else f"{share:.0%}"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "days"), (3600, "h"), (60, "min")):
        if seconds >= 1.5 * size:
            return f"{seconds / size:,.1f}".removesuffix(".0") + f" {unit}"
    return f"{seconds:.0f} s" if seconds >= 1 else "under 1 s"


def left(window: RateWindow) -> str:
    if window.limit is None or window.remaining is None:
        return percent(1 - window.used)
    return f"{tokens(window.remaining)} of {tokens(window.limit)}"
