"""Events as one message for a person."""

import re
from dataclasses import dataclass

from fusion.notices.catalogue import TELLINGS, Telling
from fusion.store import projects, settings
from fusion.store.events import Event
from fusion.tasks.models import Task
from fusion.text import counted, one_line, printable

TEST = "notice:test"
# Escaping can double a text, and with these it still fits in the 2,000 characters of a Discord message.
LONGEST_TEXT = 600
LONGEST_DIGEST = 800
MOST_LINES = 8

_OTHERS = {TEST: Telling("", "Notices work", "/notices")}
_REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")


@dataclass(frozen=True)
class Message:
    title: str
    body: str
    link: str  # Empty without a public address.


Tasks = dict[str, Task]


def tasks_of(news: list[Event]) -> Tasks:
    return {task.id: task for task in Task.select().where(Task.id.in_(list({event.subject for event in news})))}


def still_news(news: list[Event]) -> list[Event]:
    """Of a card's asks only the last, and only if it has not been dealt with meanwhile. Nothing is said twice."""
    news = sorted({(each.subject, each.text): each for each in news}.values(), key=lambda each: each.id)
    asks = [event for event in news if _telling(event).is_an_ask]
    waiting = {task.id for task in tasks_of(asks).values() if task.ask and not (task.paused or task.is_put_away)}
    last = {event.subject: event.id for event in asks if event.subject in waiting}
    return [event for event in news if not _telling(event).is_an_ask or last.get(event.subject) == event.id]


def message(news: list[Event]) -> Message:
    if len(news) > 1:
        return _digest(news)
    (event,), tasks = news, tasks_of(news)
    text = printable(event.text[: LONGEST_TEXT * 4]).strip()
    body = text if len(text) <= LONGEST_TEXT else f"{text[: LONGEST_TEXT - 1]}…"
    names = {each.id: each.name for each in projects.every()}
    where = f"Project: {one_line(names[event.project_id], 60)}" if len(names) > 1 and event.project_id in names else ""
    return Message(_headline(event, tasks, 80), f"{body}\n{where}".strip() or event.kind, link(event, tasks))


def link(event: Event, tasks: Tasks) -> str:
    if event.subject in tasks:
        return _address(f"/tasks/{event.subject}")
    usual = _telling(event).path.format(id=event.subject.rpartition("-")[2], project=event.project_id)
    return _address(event.data.get("path", usual) if event.kind in TELLINGS else usual)


def inert(text: str) -> str:
    """It mentions nobody, and holds no address that a service would link to or fetch for a preview."""
    return re.sub(r"[@<](?=\S)", "\\g<0>\N{ZERO WIDTH SPACE}", _REORDERING.sub("", text)).replace("://", "[:]//")


def _digest(news: list[Event]) -> Message:
    """What needs a person comes first, so that it is not among the lines left out."""
    shown = sorted(news, key=lambda event: not _telling(event).is_an_ask)[:MOST_LINES]
    tasks = tasks_of(shown)
    lines = [one_line(_line(event, tasks), LONGEST_DIGEST // len(shown)) for event in shown]
    if len(news) > len(shown):
        lines.append(f"and {len(news) - len(shown):,} more")
    asks = sum(_telling(event).is_an_ask for event in news)
    title = counted(len(news), "update") + (f", {asks:,} for you to act on" if asks else "")
    one_card = shown[0].subject in tasks and len({event.subject for event in news}) == 1
    return Message(title, "\n".join(lines), link(shown[0], tasks) if one_card else _address("/inbox"))


def _line(event: Event, tasks: Tasks) -> str:
    return f"{_headline(event, tasks, 40)} · {' '.join(event.text[:LONGEST_DIGEST].split())}"


def _headline(event: Event, tasks: Tasks, limit: int) -> str:
    words = _telling(event).headline
    if task := tasks.get(event.subject):
        return f"{task.id} {words}: {one_line(task.headline, limit)}"
    return f"{words}: {one_line(title, limit)}" if (title := event.data.get("title")) else words


def _telling(event: Event) -> Telling:
    return TELLINGS.get(event.kind) or _OTHERS.get(event.kind) or Telling("", event.kind)


def _address(path: str) -> str:
    public = settings.of(None).public_url.strip().rstrip("/")
    return public and public + path
