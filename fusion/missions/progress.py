"""How each part stands, and what is due for it, as a function of its tasks. It reads and stores nothing."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum

from fusion.missions.costs import NOTHING, Spend
from fusion.missions.models import Level, Purpose, Verdict
from fusion.text import counted, one_line
from fusion.workflow.outcomes import Ask

MET = (Verdict.PASS, Verdict.ACCEPTED)
_BROKEN = (Ask.ERROR, Ask.DECISION, Ask.SETUP)


class State(StrEnum):
    PENDING = "pending"
    BUILDING = "building"
    VALIDATING = "validating"
    FIXING = "fixing"
    FAILED = "failed"  # It has had its fixes.
    BLOCKED = "blocked"
    ERROR = "error"
    STOPPED = "stopped"  # One of its tasks was closed, archived, deleted or reverted.
    COMPLETE = "complete"


class Remedy(StrEnum):
    """What a person can do about an obstacle. Each is a verb of its part, or of the mission if it has none."""

    START = "start"
    RETRY = "retry"
    VALIDATE = "validate"
    ACCEPT = "accept"
    ADD = "add"
    EDIT = "edit"


@dataclass(slots=True)
class Work:
    """One of a part's tasks."""

    task_id: str
    purpose: str
    excused: str
    withdrawn: bool
    basis: str
    commit: str | None
    outcome: str | None
    archived: bool
    deleted: bool
    ask: str | None
    paused: bool
    verdicts: dict[str, str | None]
    reverts: tuple[str, ...] = ()  # The landed reverts of it, and of those.
    reverted_by: str = ""
    spend: Spend = NOTHING

    @property
    def is_open(self) -> bool:
        return not (self.commit or self.outcome or self.archived or self.deleted)

    @property
    def trouble(self) -> str:
        """A task that has landed may be archived or deleted: its commit stays."""
        if self.commit:
            return self.reverted_by and f"was reverted by {self.reverted_by}"
        how = "closed" if self.outcome else "deleted" if self.deleted else "archived" if self.archived else ""
        return how and f"was {how} {'with no verdict' if self.purpose == Purpose.VALIDATE else 'without landing'}"


@dataclass(slots=True, eq=False)
class Part:
    id: int
    mission_id: int
    parent_id: int | None
    level: str
    started: bool
    built_elsewhere: bool
    round: int
    most_fixes: int
    title: str
    description: str
    criteria: list[str]
    accepted: list[str]
    children: list["Part"] = field(default_factory=list)
    works: list[Work] = field(default_factory=list)  # The oldest first.

    # `settle` fills in the rest.
    state: State = State.PENDING
    reason: str = ""  # Set while it waits for a person, and no card of its own says so.
    remedies: tuple[Remedy, ...] = ()
    culprit: Work | None = None
    due: Purpose | None = None
    stale: tuple[Work, ...] = ()  # Validations under way whose answer would no longer count.
    basis: str = ""
    verdicts: dict[str, str | None] = field(default_factory=dict)
    judges: dict[str, str] = field(default_factory=dict)  # The task that gave each verdict.
    spend: Spend = NOTHING
    features: int = 0
    features_complete: int = 0

    @property
    def path(self) -> str:
        return f"/missions/{self.mission_id}/parts/{self.id}"

    @property
    def assertions(self) -> list[str]:
        """A feature with no criteria is held to its own words, so that it cannot pass by default."""
        if self.criteria or self.level != Level.FEATURE:
            return self.criteria
        return [f"The feature works as described: {self.title}"]

    @property
    def to_validate(self) -> list[str]:
        return [text for text in self.assertions if text not in self.accepted]

    @property
    def unmet(self) -> list[str]:
        return [text for text, verdict in self.verdicts.items() if verdict not in MET]

    @property
    def fixes(self) -> int:
        return sum(work.purpose == Purpose.FIX for work in self.works)

    @property
    def is_built(self) -> bool:
        return any(work.purpose == Purpose.BUILD and work.commit and not work.reverted_by for work in self.works)

    @property
    def children_are_complete(self) -> bool:
        return bool(self.children) and all(child.state is State.COMPLETE for child in self.children)

    def walk(self) -> Iterator["Part"]:
        yield self
        for child in self.children:
            yield from child.walk()


def settle(part: Part, started: bool = False) -> list[str]:
    """Fills in the part and all below it. Returns what has landed there."""
    part.started = part.started or started or (part.level == Level.FEATURE and bool(part.works))
    landings = [each for work in part.works if work.commit for each in (work.task_id, *work.reverts)]
    for child in part.children:
        landings += settle(child, part.started)
    held_to = "" if part.criteria else part.description
    part.basis = hashlib.sha256(f"{part.round} {sorted(landings)} {held_to}".encode()).hexdigest()[:16]
    validations = [work for work in part.works if work.purpose == Purpose.VALIDATE]
    _gather_verdicts(part, validations)
    is_ready = _follow_building(part)
    if under_way := [work for work in validations if work.is_open]:
        wanted = (True, part.basis, set(part.to_validate))
        part.stale = tuple(work for work in under_way if (is_ready, work.basis, set(work.verdicts)) != wanted)
    if is_ready:
        _follow_validation(part, [work for work in validations if work.basis == part.basis and work not in part.stale])
    part.spend = Spend.total([work.spend for work in part.works] + [child.spend for child in part.children])
    if part.level == Level.FEATURE:
        part.features, part.features_complete = 1, int(part.state is State.COMPLETE)
    else:
        part.features = sum(child.features for child in part.children)
        part.features_complete = sum(child.features_complete for child in part.children)
    return landings


def _gather_verdicts(part: Part, validations: list[Work]) -> None:
    part.verdicts = dict.fromkeys(part.assertions)
    for work in validations:
        if work.basis != part.basis:
            continue
        is_broken = work.is_open and work.ask in _BROKEN
        is_answered = work.ask != Ask.ANSWER if work.is_open else work.withdrawn
        for text, given in work.verdicts.items():
            verdict = None if given == Verdict.BLOCKED and is_answered else given
            verdict = verdict or (Verdict.ERROR if is_broken else None)
            if verdict and text in part.verdicts:
                part.verdicts[text], part.judges[text] = verdict, work.task_id
    for text in part.accepted:
        if text in part.verdicts:
            part.verdicts[text] = Verdict.ACCEPTED


def _follow_building(part: Part) -> bool:
    """Whether all its work is there, so that it can be validated."""
    making = [work for work in part.works if work.purpose != Purpose.VALIDATE]
    if running := next((work for work in making if work.is_open), None):
        part.state = State.FIXING if running.purpose == Purpose.FIX else State.BUILDING
    elif lost := next((work for work in making if work.trouble not in ("", work.excused)), None):
        _stop(part, State.STOPPED, f"{lost.task_id} {lost.trouble}.", Remedy.RETRY, Remedy.VALIDATE, culprit=lost)
    elif part.level != Level.FEATURE:
        if part.children_are_complete:
            return True
        part.state = State.BUILDING if any(each.state is not State.PENDING for each in part.children) else State.PENDING
    elif part.built_elsewhere or part.is_built:
        return True
    elif part.started:
        part.state, part.due = State.BUILDING, Purpose.BUILD
    return False


def _follow_validation(part: Part, validations: list[Work]) -> None:
    unmet = {verdict: text for text, verdict in reversed(part.verdicts.items()) if verdict not in MET}
    if running := next((work for work in validations if work.is_open), None):
        part.state = State.BLOCKED if running.ask == Ask.ANSWER else State.VALIDATING
        part.state = State.ERROR if running.ask in _BROKEN else part.state
    elif not unmet:
        part.state = State.COMPLETE
    elif None in unmet:
        last = validations[-1] if validations else None
        if last and not last.withdrawn and unmet[None] in last.verdicts:
            _stop(part, State.STOPPED, f"{last.task_id} {last.trouble}.", Remedy.VALIDATE, culprit=last)
        else:
            part.state, part.due = State.VALIDATING, Purpose.VALIDATE
    elif Verdict.FAIL not in unmet:
        reason = f"The validator could not tell whether “{one_line(unmet[Verdict.BLOCKED])}” holds."
        _stop(part, State.BLOCKED, reason, Remedy.VALIDATE, Remedy.ACCEPT, Remedy.EDIT)
    elif part.fixes < part.most_fixes:
        part.state, part.due = State.FIXING, Purpose.FIX
    else:
        reason = f"“{one_line(unmet[Verdict.FAIL])}” still fails after {counted(part.fixes, 'fix task')}."
        _stop(part, State.FAILED, reason, Remedy.RETRY, Remedy.VALIDATE, Remedy.ACCEPT, Remedy.EDIT)


def _stop(part: Part, state: State, reason: str, *remedies: Remedy, culprit: Work | None = None) -> None:
    part.state, part.reason, part.remedies, part.culprit = state, reason, remedies, culprit
