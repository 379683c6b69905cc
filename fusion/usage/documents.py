"""A report as JSON, the same for the API and for `--json`."""

from fusion.harness.rate_limits import RateWindow
from fusion.tasks.documents import Document, timestamp
from fusion.text import camel
from fusion.usage.report import Report
from fusion.usage.totals import Total


def usage(report: Report) -> Document:
    return {
        "projectId": report.project.id,
        "from": report.days[0].name,
        "to": report.days[-1].name,
        "today": _whole(report.caps.today),
        "month": _whole(report.caps.month),
        "total": _amounts(report.total),
        "byDay": [{"day": each.name, **_amounts(each)} for each in report.days],
        "byModel": [{"model": each.name, **_amounts(each)} for each in report.models],
        "byAgent": [{"agent": each.name, **_amounts(each)} for each in report.agents],
        "byTask": [{"id": each.name, "title": report.titles.get(each.name), **_amounts(each)} for each in report.tasks],
        "performance": [_whole(each) for each in report.performance],
        "rateLimits": [_window(each) for each in report.windows],
    }


def _amounts(total: Total) -> Document:
    names = ("calls", "unpriced_calls", "cost", "input_tokens", "cache_read_tokens", "output_tokens", "cache_hit_rate")
    return {camel(name): getattr(total, name) for name in names}


def _window(window: RateWindow) -> Document:
    return {
        **{name: getattr(window, name) for name in ("provider", "model", "name", "used", "limit", "remaining")},
        "resetsAt": window.resets_at and timestamp(window.resets_at),
        "seenAt": timestamp(window.seen_at),
    }


def _whole(figures: object) -> Document:
    return {camel(name): value for name, value in vars(figures).items()}
