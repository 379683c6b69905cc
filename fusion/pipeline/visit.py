"""All that a node runner is given. Runners decide; primitives act."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Annotated, Any, TypeVar

from annotated_types import Interval, Len, Predicate

from fusion.store.settings import Settings
from fusion.workflow.graph import Graph, Node
from fusion.workflow.kinds import Options

LONGEST_VALUE = 4000


def _has_no_spaces(text: str) -> bool:
    return text.split() == [text]


def _has_no_hidden_characters(text: str) -> bool:
    return text.replace("\n", "").replace("\t", "").isprintable()


# For kinds' options.
Prose = Annotated[str, Len(1, 50_000)]
Command = Annotated[str, Len(1, 1500), Predicate(_has_no_hidden_characters)]  # A card can show all of it.
Word = Annotated[str, Len(1, 40), Predicate(_has_no_spaces)]
Seconds = Annotated[int, Interval(ge=0, le=14_400)]

Own = TypeVar("Own", bound=Options)


class Verdict(StrEnum):
    APPROVE = "APPROVE"
    REVISE = "REVISE"
    RETHINK = "RETHINK"
    UNAVAILABLE = "UNAVAILABLE"


@dataclass(frozen=True)
class Judgement:
    verdict: Verdict
    notes: str
    judged: str = ""


@dataclass(frozen=True)
class Work:
    summary: str
    subject: str
    changed: bool


@dataclass(frozen=True)
class Assignment:
    """A workflow's own words for an agent."""

    prompt: str = ""
    skill: str = ""


@dataclass(frozen=True)
class Written:
    text: str
    choice: str


@dataclass(frozen=True)
class Message:
    """From the user."""

    number: int = 0
    text: str = ""
    is_unread: bool = False


@dataclass(frozen=True)
class Step:
    title: str
    details: str = ""
    after: tuple[int, ...] | None = None  # The numbers of the steps that it needs. None: all before it.


@dataclass(frozen=True)
class Tested:
    passed: bool
    tree: str
    command: str
    ending: str
    output: str
    was_setup: bool = False
    red_target: str | None = None  # The target's tip, if it fails without the task's work too.

    @property
    def timed_out(self) -> bool:
        return self.ending.startswith("timed out")


@dataclass(frozen=True)
class Ran:
    check: Tested
    printed: str


@dataclass(frozen=True)
class Rejected:
    """By the commit hooks."""

    check: Tested


@dataclass(frozen=True)
class Inspected:
    rejection: Tested | None
    outside_scope: list[str]
    flags: list[str]
    tree: str


@dataclass(frozen=True)
class SortedFiles:
    """A change's files, by what they are for."""

    tests: tuple[str, ...] = ()  # Added or edited, as are the fixtures.
    fixtures: tuple[str, ...] = ()
    moved: tuple[str, ...] = ()  # Tests and fixtures that are gone, or only have another name.
    code: tuple[str, ...] = ()


@dataclass(frozen=True)
class Proof:
    old: Tested
    new: Tested | None = None  # Run only if the old code failed.
    base_is_red: bool = False  # Without the new tests.


@dataclass(frozen=True)
class Tour:
    """What a browser is to look at."""

    paths: Sequence[str]
    widths: Sequence[int]
    actions: Sequence[str] = ()
    ignore: Sequence[str] = ()
    prompt: str | None = None
    timeout: int = 0


@dataclass(frozen=True)
class Browsed:
    check: Tested
    problems: Sequence[str] = ()
    report: str = ""  # Without the server's log.
    screenshots: Sequence[str] = ()
    review: Judgement | None = None


@dataclass(frozen=True)
class Landed:
    commit: str
    where: str = ""  # In a workspace, a sentence that names each repository's commit.


@dataclass(frozen=True)
class Misplaced:
    """In a workspace: outside every repository, or in one where the task has landed already."""

    problem: str
    tree: str


@dataclass(frozen=True)
class Conflicted:
    files: list[str]
    report: str
    tree: str


class Missed(StrEnum):
    """Why a landing did not happen, when the work itself is not at fault."""

    TARGET_MOVED = "target-moved"
    NEW_MESSAGE = "new-message"
    TARGET_IS_RED = "target-is-red"
    ALREADY_THERE = "already-there"
    NOTHING_TO_LAND = "nothing-to-land"


@dataclass(frozen=True)
class Primitives:
    plan: Callable[[str], int]
    """Given feedback, has a plan made and stored. Returns how many steps it has."""
    review_plan: Callable[[], Judgement]
    start_race: Callable[[], int]
    judge_race: Callable[[], str | None]
    prepare: Callable[[], object]
    execute: Callable[..., Work]
    """Given feedback, and perhaps an Assignment."""
    inspect: Callable[[], Inspected]
    """Runs the commit hooks, and flags what looks wrong."""
    test: Callable[[], Tested]
    review_code: Callable[[], Judgement]
    """Of the step, where the task is in one."""
    set_aside: Callable[[], Mapping[str, Any]]
    """Keeps the work under a ref and empties the branch. Returns the context for a fresh start."""
    land: Callable[[], Landed | Conflicted | Misplaced | Rejected | Tested | Missed]
    target_tip: Callable[[], str]
    feedback: Callable[..., str]
    """Renders a prompt from config/prompts/feedback."""

    write: Callable[[Assignment, str, Sequence[str]], Written]
    """Given feedback, and the choices that it has."""
    check: Callable[[Assignment], Judgement]
    command: Callable[[str, int, bool], Tested]
    """Given a time limit, and whether to keep what it changes."""
    run_file: Callable[[str, Mapping[str, Any], int], Ran]
    sort_files: Callable[[Sequence[str], Sequence[str]], SortedFiles]
    """Given the globs of tests and of fixtures, or none for the usual ones."""
    prove: Callable[[SortedFiles, str | None], Proof]
    """Given perhaps a narrower command than the project's."""
    browse: Callable[[Tour], Browsed | str]
    """Text says why this machine cannot, and what to do about it."""

    notify: Callable[[str], None]
    flag: Callable[[str], None]
    last_message: Callable[[], Message]
    read_document: Callable[[str], str | None]
    write_document: Callable[[str, str], None]

    steps: Callable[[], list[Step]]
    set_steps: Callable[[Sequence[Step]], None]
    begin_step: Callable[[int], str]
    """Returns the commit that the step starts from."""
    reset_to: Callable[[str], None]
    start_strand: Callable[[str, str, str, Mapping[str, Any]], str]
    """Given a name, its first node, a title and context. Returns the id of the task that runs it."""
    gather: Callable[[str], bool]
    """Takes in the work of the strand with that name, unless it conflicts."""


@dataclass(frozen=True)
class Visit:
    context: Mapping[str, Any]
    settings: Settings
    do: Primitives
    graph: Graph
    node: Node
    fields: Mapping[str, Any] = field(default_factory=dict)
    number: int = 0  # The same for as long as the task stays at this node.
    arrived_at: float = 0
    run: Any = None  # The attempt's `Run`, for the node of a feature, which brings its own primitives.

    def options(self, declared: type[Own]) -> Own:
        return declared(**self.node.options)

    @property
    def values(self) -> Mapping[str, Any]:
        """What earlier nodes have left. It is apart from the rest of the context, which no workflow can write."""
        found: Mapping[str, Any] = self.context.get("values", {})
        return found

    def keeping(self, text: str) -> dict[str, Any]:
        """A patch that leaves a value under this node's id."""
        return {"values": {**self.values, self.node.id: text[-LONGEST_VALUE:]}}

    @property
    def feedback(self) -> str:
        """What the next agent has to deal with."""
        return str(self.context.get("feedback", ""))


def why_not_automatic(settings: Settings) -> str | None:
    if not settings.test_command:
        return "Reviewed, but untested: there is no test command. Landing it is your decision."
    return None if settings.auto_merge else "Reviewed and ready. Automatic landing is off, so it waits for you."
