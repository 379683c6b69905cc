"""What is on the screen, and what each key does to it."""

from dataclasses import dataclass, field

from fusion.cli.watching.terminal import RESIZED
from fusion.engine.presence import engine_is_up
from fusion.errors import FusionError, NotFound
from fusion.harness import transcript
from fusion.harness.transcript import Entry
from fusion.store.projects import Project
from fusion.tasks import board, layouts, plans
from fusion.tasks.board import PAGE, Card, Pile
from fusion.tasks.models import find
from fusion.tasks.standing import Action, Status

LOG_ENTRIES = 200
LEAP = 10
FAR = 10**9

_STEPS = {"up": -1, "down": 1, "page up": -LEAP, "page down": LEAP, "home": -FAR, "end": FAR}
_STEERING = {"p": "pause", "r": "retry", "a": "approve", "c": "continue"}
_SIDEWAYS = {"left": -1, "right": 1}


@dataclass
class Opened:
    card: Card
    plan: str = ""
    log: list[Entry] = field(default_factory=list)
    shows_plan: bool = False
    top: int | None = None  # The first line shown. None follows the end of the log.
    last_top: int = 0  # As far as it can scroll, when it was last drawn.

    def scroll(self, lines: int) -> None:
        top = max(0, (self.last_top if self.top is None else self.top) + lines)
        self.top = top if top < self.last_top else self.last_top if self.shows_plan else None


class View:
    def __init__(self, project: Project, workflow: str = "") -> None:
        self.project, self.workflow = project, workflow
        self.piles: list[Pile] = []
        self.column = 0
        self.rows: dict[str, int] = {}  # The chosen place in each column.
        self.opened: Opened | None = None
        self.shows_help = self.is_served = False
        self.message = ""

    @property
    def card(self) -> Card | None:
        if self.opened:
            return self.opened.card
        pile = self.piles[self.column]
        return pile.cards[self.row_in(pile)] if pile.cards else None

    def row_in(self, pile: Pile) -> int:
        """Within the page that is loaded."""
        return max(0, min(self.rows.get(pile.column.id, 0) - pile.first + 1, len(pile.cards) - 1))

    def read(self) -> None:
        """The choice stays on its card as that moves, so that a key never hits the one that took its place."""
        self.is_served = engine_is_up()
        if self.opened:
            self._read_task(self.opened)
            return
        chosen = self.card if self.piles else None
        self._read_piles()
        places = [(n, row, card) for n, pile in enumerate(self.piles) for row, card in enumerate(pile.cards)]
        for number, row, card in places:
            if not chosen or card.id == chosen.id:
                self.column, pile = number, self.piles[number]
                self.rows[pile.column.id] = pile.first - 1 + row
                break

    def press(self, key: str) -> bool:
        """Returns whether to go on."""
        if key == RESIZED:
            return True
        self.message = ""
        if self.shows_help or key == "?":
            self.shows_help = not self.shows_help
        elif key == "q":
            return False
        elif key in _STEERING and self.card:
            self._steer(key, self.card)
        elif self.opened:
            self._press_in_task(key, self.opened)
        else:
            self._press_on_board(key)
        return True

    def _press_on_board(self, key: str) -> None:
        pile = self.piles[self.column]
        if key in _SIDEWAYS:
            self.column = max(0, min(self.column + _SIDEWAYS[key], len(self.piles) - 1))
        elif key in _STEPS and pile.cards:
            row = max(0, min(pile.first - 1 + self.row_in(pile) + _STEPS[key], pile.total - 1))
            self.rows[pile.column.id] = row
            if row // PAGE + 1 != pile.page:
                self._read_piles()
        elif key == "enter" and (card := self.card):
            self.opened = Opened(card)
            self.read()
            if self.opened and (Action.APPROVE_PLAN in card.standing.actions or not self.opened.log):
                self.opened.shows_plan, self.opened.top = True, 0

    def _press_in_task(self, key: str, opened: Opened) -> None:
        if key in _STEPS:
            opened.scroll(_STEPS[key])
        elif key == "\t" or key in _SIDEWAYS:
            opened.shows_plan = not opened.shows_plan
            opened.top = 0 if opened.shows_plan else None
        elif key == "escape":
            self.opened = None
            self.read()

    def _steer(self, key: str, card: Card) -> None:
        from fusion.tasks import steering  # It brings in pydantic, which watching does not need.

        verbs = {
            "pause": (steering.pause, "Paused"),
            "resume": (steering.unpause, "Resumed"),
            "retry": (steering.retry, "Retried"),
            "approve": (steering.approve_plan, "Approved the plan of"),
            "continue": (steering.go_on, "Continued"),
            "land": (steering.merge, "Asked to land"),
        }
        if not (offered := offers(card).get(key)):
            self.message = f"{card.id} has nothing to {_STEERING[key]}."
            return
        verb, done = verbs[offered]
        try:
            verb(card.id)
            self.message = f"{done} {card.id}."
        except FusionError as error:
            self.message = str(error)
        self.read()

    def _read_piles(self) -> None:
        pages = {name: row // PAGE + 1 for name, row in self.rows.items()}
        self.piles = board.piles(layouts.of(self.project, self.workflow), pages=pages)
        self.column = min(self.column, len(self.piles) - 1)  # The workflow may have lost columns.

    def _read_task(self, opened: Opened) -> None:
        try:
            task = find(opened.card.id)
        except NotFound as error:
            self.opened, self.message = None, str(error)
            self.read()
            return
        opened.card, opened.plan = board.cards(self.project, [task])[0], plans.prompt_md(task)
        if opened.top is None or opened.shows_plan:  # A log that is being read stands still.
            opened.log = transcript.latest(task.id, LOG_ENTRIES)


def offers(card: Card) -> dict[str, str]:
    """By key."""
    actions = card.standing.actions
    possible = (
        ("a", "approve", Action.APPROVE_PLAN in actions),
        ("a", "land", Action.MERGE in actions),
        ("c", "continue", Action.CONTINUE in actions),
        ("r", "retry", Action.RETRY in actions),
        ("p", "resume", Action.UNPAUSE in actions),
        ("p", "pause", card.standing.status not in (Status.DONE, Status.PAUSED)),
    )
    return {key: name for key, name, applies in possible if applies}
