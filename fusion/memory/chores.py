"""Starting and following the three jobs that tend a memory. `tending` does their work."""

from dataclasses import dataclass
from functools import partial

from fusion.cron import Cron
from fusion.engine import schedules
from fusion.engine.jobs import Job
from fusion.engine.schedules import Firing
from fusion.errors import NotFound, WrongState
from fusion.memory import memory, names
from fusion.memory.models import MemoryChore
from fusion.store import events, settings
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import consultations
from fusion.tasks.standing import Standing
from fusion.text import listed, one_line

JOB = "memory"


@dataclass(frozen=True)
class Chore:
    name: str
    label: str
    about: str
    setting: str
    role: str

    def subject(self, project_id: int) -> str:
        return f"{JOB}-{self.name}-{project_id}"


COMPACT = Chore(
    "compact", "Compaction", "Rewrites MEMORY.md more briefly.", "memoryCompactSchedule", "memory compactor"
)
EXTRACT = Chore(
    "extract",
    "Insight extraction",
    "Draws out patterns, prunes MEMORY.md and writes an audit report.",
    "memoryExtractSchedule",
    "memory auditor",
)
DREAM = Chore("dream", "Dreams", "Distils daily notes into what should last.", "memoryDreamSchedule", "memory dreamer")
CHORES = {each.name: each for each in (COMPACT, EXTRACT, DREAM)}


@dataclass(frozen=True)
class State:
    chore: Chore
    standing: Standing | None  # While it is queued, running or failed.
    cron: Cron | None
    due_at: float | None
    done_at: float | None
    outcome: str


def states(project: Project) -> dict[str, State]:
    subjects = {each.subject(project.id): each for each in CHORES.values()}
    standings, chosen = consultations.standings(project, list(subjects)), settings.resolve(project)
    facts = MemoryChore.select(MemoryChore.subject, MemoryChore.done_at, MemoryChore.outcome)
    done = {row.subject: (row.done_at, row.outcome) for row in facts.where(MemoryChore.subject.in_(list(subjects)))}
    return {
        chore.name: State(
            chore,
            standings.get(subject),
            Cron(expression) if (expression := chosen[chore.setting].value) else None,
            schedules.due_at(chore.setting, str(project.id)),
            *done.get(subject, (None, "")),
        )
        for subject, chore in subjects.items()
    }


def named(name: str) -> Chore:
    if name not in CHORES:
        raise NotFound(f"There is no job {one_line(name, 40)}. There are {listed(list(CHORES))}.", "JOB_NOT_FOUND")
    return CHORES[name]


def start(project: Project, chore: Chore) -> None:
    """Now, whatever its schedule and the file's size. One that is under way goes on."""
    found = memory.of(project)
    found.require_writable()
    if not sources(chore, found.files()):
        raise WrongState(f"{chore.label}: the memory has nothing for it to work on yet.", "MEMORY_EMPTY")
    with transaction():
        _begin(chore, project.id, scheduled=False)


def cancel(project: Project, chore: Chore) -> None:
    with transaction():
        consultations.cancel(chore.subject(project.id))
        events.record("memory:cancelled", f"{chore.label} of the memory was cancelled.", project.id)


def sources(chore: Chore, every: list[str]) -> list[str]:
    """The files that it learns from, the most important first."""
    long_term = [name for name in every if name == names.LONG_TERM]
    return {COMPACT: long_term, EXTRACT: [*long_term, *names.daily(every)], DREAM: names.daily(every)}[chore]


def _begin(chore: Chore, project_id: int, *, scheduled: bool) -> None:
    subject = chore.subject(project_id)
    if not Job.select().where(Job.subject == subject).exists():
        MemoryChore.insert(subject=subject).on_conflict_ignore().execute()
        MemoryChore.update(scheduled=scheduled, given={}).where(MemoryChore.subject == subject).execute()
        consultations.begin(JOB, subject, project_id, model_lane="summariser", new_budget=True)


def _fire(chore: Chore, firing: Firing) -> None:
    if firing.times and firing.project_id:
        _begin(chore, firing.project_id, scheduled=True)


schedules.ACTIONS.update({each.setting: partial(_fire, each) for each in CHORES.values()})
