"""How much of its rate limits and quotas a provider says is left, from the headers of its latest response."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime

from peewee import BigIntegerField, CharField, CompositeKey, DoubleField

from fusion.store.database import Row, transaction

MOST_WINDOWS = 12
LONGEST_WINDOW = 366 * 86_400

_HEADERS = (
    re.compile(r"anthropic-ratelimit-(?P<name>[\w-]{1,40})-(?P<part>limit|remaining|reset|utilization)"),
    re.compile(r"x-ratelimit-(?P<part>limit|remaining|reset)(-(?P<name>[\w-]{1,40}))?"),
)
_NUMBER = r"\d{1,15}(?:\.\d{1,20})?"
_UNITS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86_400}
_SPAN = re.compile(rf"({_NUMBER})({'|'.join(_UNITS)})")


class RateWindow(Row):
    provider = CharField()
    model = CharField()
    name = CharField()  # In the provider's words, such as "input tokens".
    used = DoubleField()  # From 0 to 1.
    limit = BigIntegerField(null=True)  # This and the next are None where only the share is reported.
    remaining = BigIntegerField(null=True)
    resets_at = DoubleField(null=True)
    seen_at = DoubleField()

    class Meta:
        primary_key = CompositeKey("provider", "model", "name")


def note(provider: str, model: str, headers: Mapping[str, str], now: float) -> None:
    """A response that reports nothing leaves the last report in place."""
    if windows := list(_windows(headers, now))[:MOST_WINDOWS]:
        with transaction():
            RateWindow.delete().where(RateWindow.provider == provider, RateWindow.model == model).execute()
            RateWindow.insert_many([{"provider": provider, "model": model, **each} for each in windows]).execute()


def since(moment: float) -> list[RateWindow]:
    recent = RateWindow.select().where(RateWindow.seen_at >= moment)
    return list(recent.order_by(RateWindow.provider, RateWindow.model, RateWindow.name))


def forget(provider: str) -> None:
    with transaction():
        RateWindow.delete().where(RateWindow.provider == provider).execute()


def _windows(headers: Mapping[str, str], now: float) -> Iterator[dict[str, object]]:
    """What cannot be read is left out, since no header is worth failing a call for."""
    reported: dict[str, dict[str, str]] = defaultdict(dict)
    for header, value in headers.items():
        for match in filter(None, (pattern.fullmatch(header.lower()) for pattern in _HEADERS)):
            reported[(match["name"] or "requests").replace("-", " ")][match["part"]] = value.strip()
    for name, parts in reported.items():
        limit, remaining, used = (_number(parts.get(part, "")) for part in ("limit", "remaining", "utilization"))
        if limit and remaining is not None:
            used = 1 - remaining / limit
        else:
            limit = remaining = None
        if used is not None:
            amounts = {"used": min(max(used, 0), 1), "limit": limit, "remaining": remaining}
            yield {"name": name, **amounts, "resets_at": _reset(parts.get("reset", ""), now), "seen_at": now}


def _reset(text: str, now: float) -> float | None:
    """Anthropic gives a date and OpenAI a span such as 6m0s. A bare number is a span or a Unix time, in s or ms."""
    if (number := _number(text)) is not None:
        readings = [now + number, number, number / 1000]
    elif text and not _SPAN.sub("", text):
        readings = [now + sum(float(amount) * _UNITS[unit] for amount, unit in _SPAN.findall(text))]
    else:
        try:
            readings = [datetime.fromisoformat(text).timestamp()]
        except (ValueError, OverflowError):
            return None
    return next((each for each in readings if abs(each - now) <= LONGEST_WINDOW), None)


def _number(text: str) -> float | None:
    return float(text) if re.fullmatch(_NUMBER, text) else None
