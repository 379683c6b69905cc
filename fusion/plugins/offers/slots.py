"""What plugins draw in pages. A plugin draws all of its part of a page in one call, and cannot hold the page up."""

import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from markupsafe import Markup, escape

from fusion.plugins import context, running, views
from fusion.plugins.instance import Failed, Instance
from fusion.plugins.models import PluginValue
from fusion.store.prepared import Prepared
from fusion.tasks.board import Card, Pile
from fusion.tasks.models import Task

SECONDS = 1.0
REST = 60  # After a drawing that took too long, pages go without the plugin's for this many seconds.
STYLESHEET = "static/plugin.css"

_ON_THE_BOARD = ("header_action", "task_card_badge", "board_column_footer")
_NOT_DRAWN = Markup('<p class="empty">The plugin could not draw this. The settings page says why.</p>')


@dataclass
class OnTheBoard:
    header: Markup = field(default_factory=Markup)
    badges: dict[str, Markup] = field(default_factory=dict)  # By task.
    footers: dict[str, Markup] = field(default_factory=dict)  # By column.


def board(project_id: int, piles: Sequence[Pile]) -> OnTheBoard:
    whole = OnTheBoard()
    for instance in (each for each in running.of(project_id) if any(map(each.has, _ON_THE_BOARD))):
        data = _stored(instance, [card.id for pile in piles for card in pile.cards])
        if drawn := _drawn(instance, "Its part of the board", partial(_board, instance, piles, data)):
            whole.header += _stylesheet(instance) + drawn.header
            for ours, its in ((whole.badges, drawn.badges), (whole.footers, drawn.footers)):
                ours |= {key: ours[key] + html if key in ours else html for key, html in its.items() if html}
    return whole


def with_tabs(project_id: int) -> list[Instance]:
    return [each for each in running.of(project_id) if each.has("task_detail_tab")]


def tab(instance: Instance, task: Task) -> Markup:
    return _whole(instance, "task_detail_tab", task=context.seen(task))


def section(row_id: int) -> Markup:
    instance = running.with_id(row_id)
    return _whole(instance, "settings_section") if instance and instance.has("settings_section") else Markup()


def _whole(instance: Instance, slot: str, **arguments: Any) -> Markup:
    drawn = _drawn(instance, slot, partial(_slot, instance, slot, **arguments))
    return _NOT_DRAWN if drawn is None else _stylesheet(instance) + drawn


def _board(instance: Instance, piles: Sequence[Pile], data: Mapping[str, Mapping[str, Any]]) -> OnTheBoard:
    drawn = OnTheBoard(_slot(instance, "header_action"))
    for pile in piles:
        cards = [_card(card, data.get(card.id, {})) for card in pile.cards]
        if instance.has("task_card_badge"):
            drawn.badges |= {card.id: _slot(instance, "task_card_badge", card=card) for card in cards}
        column = views.Column(pile.column.id, pile.column.name, str(pile.column.role), pile.total, cards)
        drawn.footers[column.id] = _slot(instance, "board_column_footer", column=column)
    return drawn


def _card(card: Card, data: Mapping[str, Any]) -> views.Card:
    return views.Card(
        card.id, card.headline, card.priority, card.standing.status.value, card.outcome, card.commit, data
    )


def _slot(instance: Instance, name: str, **arguments: Any) -> Markup:
    """Text is escaped unless it is marked as HTML."""
    drawn = instance.hook(name)(ctx=instance.context, **arguments)
    return escape(drawn[0]) if drawn else _NOTHING


def _drawn(instance: Instance, what: str, draw: Callable[[], Any]) -> Any:
    if time.monotonic() < instance.draws_after:
        return None
    try:
        return instance.guarded(what, draw, SECONDS)
    except Failed as failure:
        instance.draws_after = time.monotonic() + REST * (failure.code == "PLUGIN_OVERDUE")
        return None


def _stylesheet(instance: Instance) -> Markup:
    if not _has_stylesheet(folder := instance.context.folder):
        return _NOTHING
    return views.html('<link rel="stylesheet" href="{}">', instance.context.url(f"/{STYLESHEET}", v=folder.name))


@lru_cache(128)
def _has_stylesheet(folder: Path) -> bool:
    return (folder / STYLESHEET).is_file()


def _stored(instance: Instance, task_ids: list[str]) -> dict[str, dict[str, Any]]:
    found: dict[str, dict[str, Any]] = defaultdict(dict)
    if task_ids and any(map(instance.has, _ON_THE_BOARD[1:])):
        for task_id, key, value in _STORED.run(instance.id, *task_ids):
            found[task_id][key] = PluginValue.value.python_value(value)
    return found


_NOTHING = Markup()
_STORED = Prepared(
    lambda plugin, *tasks: PluginValue.select(PluginValue.task_id, PluginValue.key, PluginValue.value).where(
        PluginValue.plugin == plugin, PluginValue.task_id.in_(list(tasks))
    )
)
