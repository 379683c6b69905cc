"""What a person can decide about one part. Each only stores the decision, and `autopilot` makes what is then due."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from fusion.errors import BadInput, WrongState
from fusion.missions import parts, trees
from fusion.missions.autopilot import record
from fusion.missions.missions import editable
from fusion.missions.models import MOST_FIXES, Level, Mission, MissionPart, MissionTask, Purpose
from fusion.missions.progress import Part, Remedy, State
from fusion.missions.schemas import tidy
from fusion.text import listed, one_line


def start(mission_id: int, part_id: int) -> Mission:
    """Out of turn, with all below it."""
    with _deciding(mission_id, part_id) as (mission, part, row):
        if not part.features:
            raise WrongState(f"{part.title} has no feature to build. Add one first.", "NOTHING_TO_START")
        if not row.started:
            row.started = True
            record(mission, "started", f"Started {part.title}.")
    return mission


def retry(mission_id: int, part_id: int) -> Mission:
    """A new task for work that was lost, or one more fix for a part that has had its three."""
    with _deciding(mission_id, part_id) as (mission, part, row):
        if Remedy.RETRY not in part.remedies:
            raise WrongState(f"{part.title} has lost no task and has not run out of fixes.", "NOTHING_TO_RETRY")
        if Purpose.BUILD in _excuse(part) and not part.is_built:
            row.built_elsewhere, row.accepted, row.most_fixes = False, [], part.fixes + MOST_FIXES
        else:
            row.most_fixes = max(row.most_fixes, part.fixes + 1)
        record(mission, "retried", f"Tried {part.title} again.")
    return mission


def validate(mission_id: int, part_id: int) -> Mission:
    """Against the target branch as it is now. Earlier verdicts, and what was accepted, no longer count."""
    with _deciding(mission_id, part_id) as (mission, part, row):
        if working := [work.task_id for work in part.works if work.is_open and work.purpose != Purpose.VALIDATE]:
            raise WrongState(f"{listed(working)} is still at work on it. It is validated when that lands.", "AT_WORK")
        if part.level != Level.FEATURE and not part.children_are_complete:
            raise WrongState(f"{part.title} is validated once all its parts are complete.", "NOT_READY")
        if not part.assertions and not part.reason:
            raise WrongState(f"{part.title} has no acceptance criteria to validate.", "NO_ASSERTIONS")
        _excuse(part)
        row.round, row.accepted, row.built_elsewhere = row.round + 1, [], not part.is_built
        record(mission, "retried", f"Asked for {part.title} to be validated.")
    return mission


def accept(mission_id: int, part_id: int, assertion: str = "") -> Mission:
    """On a person's word. It never reads as a pass."""
    with _deciding(mission_id, part_id) as (mission, part, row):
        if part.state not in (State.FAILED, State.BLOCKED, State.ERROR):
            raise WrongState(f"{part.title} has no verdict that waits for you.", "NOTHING_TO_ACCEPT")
        if not (chosen := [text for text in part.unmet if tidy(assertion) in ("", text)]):
            raise BadInput(f"“{one_line(assertion, 60)}” is not among its assertions that have not passed.")
        row.accepted = [*row.accepted, *chosen]
        record(mission, "accepted", f"Accepted with no pass, in {part.title}: {listed(chosen)}")
    return mission


PART_VERBS: dict[str, Callable[[int, int], Mission]] = {
    verb.__name__: verb for verb in (start, retry, validate, parts.remove, parts.restore)
}
"""Those that need nothing but the part, by the name that every door gives them."""


@contextmanager
def _deciding(mission_id: int, part_id: int) -> Iterator[tuple[Mission, Part, MissionPart]]:
    with editable(mission_id) as mission:
        part, row = trees.of(mission).part(part_id), MissionPart.get_by_id(part_id)
        yield mission, part, row
        row.save()


def _excuse(part: Part) -> list[str]:
    """Returns the purposes of the tasks that had been lost."""
    lost = [work for work in part.works if work.purpose != Purpose.VALIDATE and work.trouble not in ("", work.excused)]
    for work in lost:
        MissionTask.update(excused=work.trouble).where(MissionTask.task == work.task_id).execute()
    return [work.purpose for work in lost]
