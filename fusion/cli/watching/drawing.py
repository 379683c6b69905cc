"""The view as lines of text. Everything passes through `_text`, so no words can act on the terminal."""

from functools import lru_cache

from rich.console import Console
from rich.text import Text

from fusion.cli.watching.view import Opened, View, offers
from fusion.harness.transcript import Said
from fusion.tasks.board import Card, Pile
from fusion.tasks.standing import Status
from fusion.text import counted, one_line, printable

NARROWEST_COLUMN = 24
LINES_OF_OUTPUT = 6

_STATES = {
    Status.RUNNING: ("● Running", "blue"),
    Status.WAITING: ("◆ Needs you", "yellow"),
    Status.FAILED: ("✗ Failed", "red"),
    Status.DONE: ("✓ Landed", "green"),
    Status.QUEUED: ("○ Queued", "dim"),
    Status.PAUSED: ("‖ Paused", "dim"),
}
_VOICES = {Said.USER: "cyan", Said.ERROR: "red", Said.NOTE: "yellow", Said.TEXT: ""}
_HELP = (
    ("← → h l", "Choose a column"),
    ("↑ ↓ k j", "Choose a card, or scroll"),
    ("PgUp PgDn", "Ten at a time"),
    ("g G", "The top, the end"),
    ("Enter", "Open the task"),
    ("Tab", "Its plan or its log"),
    ("Esc", "Back to the board"),
    ("p", "Pause or resume"),
    ("r", "Retry"),
    ("a", "Approve the plan, or land"),
    ("c", "Continue past a hold"),
    ("q", "Quit"),
)


def frame(view: View, console: Console) -> list[Text]:
    width, height = console.size
    room = max(height - 3, 1)
    if view.shows_help:
        body = [_text(f" {keys:<11}", "bold") + _text(effect) for keys, effect in _HELP]
    else:
        body = _task(view.opened, console, width, room) if view.opened else _board(view, console, width, room)
    top = _text(f" Fusion · {one_line(view.project.name)}", "bold")
    if not view.is_served:
        top += _text("  No server: tasks wait for `fusion serve`", "yellow")
    lines = [top, Text(), *body[:room], *[Text()] * (room - len(body)), _footer(view)]
    return [_fitted(line, width) for line in lines[-height:]]


def _board(view: View, console: Console, width: int, height: int) -> list[Text]:
    if not any(pile.total for pile in view.piles):
        return _wrapped('No tasks yet. Add one with `fusion task create "what to do"`.', "dim", console, width, " ")
    count = max(1, min(width // NARROWEST_COLUMN, len(view.piles)))
    first = max(0, min(view.column - count // 2, len(view.piles) - count))
    each = width // count
    columns = [_column(view, number, console, each, height) for number in range(first, first + count)]
    lines = [Text().join(_fitted(cell, each, pad=True) for cell in row) for row in zip(*columns, strict=True)]
    if count == len(view.piles):
        return lines
    left, right = (sum(pile.total for pile in side) for side in (view.piles[:first], view.piles[first + count :]))
    before, after = f" ← {left:,}" * bool(first), f"{right:,} → " * (first + count < len(view.piles))
    return [_text(before + after.rjust(width - len(before)), "dim"), *lines]


def _column(view: View, number: int, console: Console, width: int, height: int) -> list[Text]:
    pile, is_chosen = view.piles[number], number == view.column
    row, room = view.row_in(pile), height - 3
    cards = [_card(card, pile, is_chosen and place == row, console, width) for place, card in enumerate(pile.cards)]
    start = next((start for start in range(row) if sum(map(len, cards[start : row + 1])) <= room), row)
    lines = [_heading(pile, row, is_chosen), _text(" " + "─" * (width - 2), "blue" if is_chosen else "dim")]
    lines += [line for card in cards[start:] for line in card]
    return [*lines, *[Text()] * height][:height]


def _heading(pile: Pile, row: int, is_chosen: bool) -> Text:
    place = f"{pile.first + row:,} of " if is_chosen and pile.total > 1 else ""
    name = _text(f" {one_line(pile.column.name)} ", "bold blue" if is_chosen else "bold")
    return name + _text(f"{place}{pile.total:,}", "dim")


def _card(card: Card, pile: Pile, is_chosen: bool, console: Console, width: int) -> list[Text]:
    lines = [_state(card), *_at_most(2, card.headline, "bold" if is_chosen else "", console, width - 3)]
    for detail in filter(None, [card.whence(pile.workflow_id, pile.column), *_details(card)]):
        lines += _at_most(2, detail, "dim", console, width - 3)
    edge = _text("▌ " if is_chosen else "  ", "blue")
    return [*(edge + line for line in lines), Text()]


def _state(card: Card) -> Text:
    word, colour = ("✓ Closed", "dim") if card.outcome and not card.commit else _STATES[card.standing.status]
    if card.outcome and not card.uses_git:
        word, colour = "✓ Done", "green"
    return _text(f"{card.id} ", "bold") + _text(word, colour)


def _details(card: Card) -> list[str]:
    if card.standing.status is not Status.RUNNING:
        return [card.standing.reason] if card.standing.reason else []
    step = card.progress and f"Step {card.progress.step} of {card.progress.steps}: {card.progress.title}"
    parts = ", ".join(each.name for each in card.parts)
    return [each for each in (step or card.doing, card.standing.activity or parts) if each]


def _task(opened: Opened, console: Console, width: int, height: int) -> list[Text]:
    card = opened.card
    head = [_text(" ") + _state(card) + _text(f"  {one_line(card.headline, 300)}", "bold")]
    head += (
        _wrapped(" · ".join(_details(card))[:2000], "", console, width, " ")[: height // 3] if _details(card) else []
    )
    tabs = [
        _text(f" {name} ", "reverse" if opened.shows_plan == (name == "Plan") else "dim") for name in ("Plan", "Log")
    ]
    note = "" if opened.shows_plan else "  following" if opened.top is None else "  held: G follows again"
    head += [Text(), _text(" ") + Text().join(tabs) + _text(note, "dim"), _text(" " + "─" * (width - 2), "dim")]
    if opened.shows_plan:
        body = _plan(opened.plan, console, width)
    else:
        body = [line for e in opened.log for line in _entry(e.role, e.kind, e.title, e.text, console, width)]
    room = max(height - len(head), 1)
    opened.last_top = max(len(body) - room, 0)
    top = opened.last_top if opened.top is None else min(opened.top, opened.last_top)
    return head + (body[top : top + room] or [_text(" What the agents say and do appears here.", "dim")])


@lru_cache(1)
def _plan(plan: str, console: Console, width: int) -> list[Text]:
    lines = []
    for line in plan.split("\n")[2:]:  # The heading is on the screen already.
        is_heading = line.startswith("## ")
        words = line.removeprefix("## ").replace("**", "")
        lines += _wrapped(words, "bold" if is_heading else "", console, width, " ")
    return lines


@lru_cache(400)
def _entry(role: str, kind: str, title: str, text: str, console: Console, width: int) -> list[Text]:
    if kind == Said.PROMPT:
        return [Text(), _text(f" {one_line(role).capitalize()}", "bold") + _text(" was given a prompt", "dim")]
    lines = [_text(f" ▸ {one_line(title, 300)}", "blue")] if title and kind == Said.TOOL else []
    said = text.strip("\n").split("\n") if text.strip() else []
    if (style := _VOICES.get(Said(kind))) is not None:
        return lines + _wrapped("You: " * (kind == Said.USER) + "\n".join(said), style, console, width, " ")
    if (hidden := len(said) - LINES_OF_OUTPUT) > 1:
        said = [f"… {counted(hidden, 'line')} before", *said[-LINES_OF_OUTPUT:]]
    return lines + [_text(f"   {line[:width]}", "dim") for line in said]


def _footer(view: View) -> Text:
    if view.message or view.shows_help:
        return _text(f" {one_line(view.message, 300) or 'Any key goes back.'}", "bold")
    moves = {"Esc": "back", "Tab": "plan/log"} if view.opened else {"Enter": "open"} if view.card else {}
    keys = {"?": "keys", **(offers(view.card) if view.card else {}), **moves, "q": "quit"}
    return Text().join(_text(f" {key} ", "bold") + _text(f"{effect} ", "dim") for key, effect in keys.items())


def _at_most(count: int, words: str, style: str, console: Console, width: int) -> list[Text]:
    lines = _wrapped(one_line(words, 300), style, console, width)
    return lines if len(lines) <= count else [*lines[: count - 1], Text(" ").join(lines[count - 1 :])]


def _wrapped(words: str, style: str, console: Console, width: int, margin: str = "") -> list[Text]:
    lines = _text(words, style).wrap(console, max(width - 2 * len(margin), 2))
    for line in lines:
        line.rstrip()
    return [_text(margin) + line for line in lines]


def _fitted(line: Text, width: int, *, pad: bool = False) -> Text:
    line = line.copy()
    line.truncate(width, overflow="ellipsis", pad=pad)
    return line


def _text(words: str, style: str = "") -> Text:
    return Text().append(printable(words).expandtabs(4), style or None)
