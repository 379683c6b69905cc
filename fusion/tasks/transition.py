"""The only code that moves a task.

Each function changes where the task stands and ends in `_commit`, which stores that, replaces the task's job
and records the event. Callers hold the transaction.
"""

import time
from collections.abc import Callable, Mapping
from typing import Any

from fusion.engine import jobs
from fusion.engine.jobs import Job
from fusion.errors import WrongState
from fusion.store import events, nodes, settings
from fusion.store.changes import Change, announce
from fusion.store.database import postgres
from fusion.store.projects import Project
from fusion.tasks import dependencies, lanes, refusals
from fusion.tasks.models import Ending, Priority, Task, snapshot
from fusion.text import one_line
from fusion.workflow import walker
from fusion.workflow.graph import END, Graph, Role
from fusion.workflow.kinds import Lane
from fusion.workflow.outcomes import Ask, Hold, Outcome, Progress, Wait

NODE_JOB = "node"
TIDY_JOB = "tidy"
ARCHIVE_JOB = "archive"
WATCH_JOB = "watch"
PUSH_JOB = "push"

MOVES = (
    *("task:advanced", "task:approved", "task:archived", "task:edited", "task:landed", "task:moved"),
    *("task:restored", "task:retried", "task:rewound"),
)
"""The kinds of event whose data can have `columns`, the old and the new, and the task's new `outcome`."""

COMMITTING_RANK = -(1 << 60)  # Before every other job.
NEVER = 1e18
_OF_ANY_GRAPH = ("allowed", "passed_over", "handed_over")  # The parts of a context that belong to no node.

ON_LANDING: list[Callable[[Task], None]] = []  # What features store about a task, in the transaction that lands it.
ON_SETBACK: list[Callable[[Task, Outcome], None]] = []  # The same for a node that fails, before the cursor moves.
ON_TRANSITION: list[Callable[[Task, str | None], None]] = []  # After each, with the kind of its event if it has one.


# What the engine reports


def start(task: Task) -> None:
    """Its job has been claimed."""
    task.has_turn |= task.kind.lane is Lane.WORK and not task.entered_for
    task.reason = task.reason if task.ask else ""
    _store(task, active=True)
    announce(Change(task.project_id, task.id, chatter=True))


def advance(task: Task, outcome: Outcome) -> None:
    task.context = {**task.context, **outcome.patch, "passed": outcome.success}
    task.committing, task.fixing_conflicts = False, bool(outcome.patch.get("conflicts"))
    if outcome.landed:
        _note_landing(task, outcome.landed)
        for listener in ON_LANDING:
            listener(task)
    for learner in () if outcome.success else ON_SETBACK:
        learner(task, outcome)
    match walker.route(task.graph, task.cursor, outcome, task.spent):
        case walker.Go(target, spent):
            task.spent = spent
            _go(task, target, outcome)
        case walker.Exhausted(target, reason):
            hold(task, Hold(Ask.DECISION, f"{outcome.note} {reason}".strip()), retry_at=target)
        case walker.DeadEnd(reason):
            hold(task, Hold(Ask.ERROR, outcome.note if task.commit else f"{outcome.note} {reason}".strip()))


def hold(task: Task, held: Hold, *, retry_at: str | None = None) -> None:
    if task.commit:  # Nothing blocks a task that has landed.
        task.flags = [*task.flags, one_line(f"After landing: {held.reason}", 300)]
        _go(task, task.graph.after_a_setback(task.cursor), Outcome(False, held.reason))
        return
    is_news = (task.ask, task.reason) != (held.ask, held.reason)
    task.context = {**task.context, **held.patch}
    task.seen_tip = "" if is_news or held.ask is Ask.TARGET else task.seen_tip
    task.ask, task.reason, task.retry_at, task.committing = held.ask, held.reason, retry_at, False
    recheck = None if held.recheck_in is None else time.time() + held.recheck_in
    kind = "task:failed" if held.ask is Ask.ERROR else "task:waiting"
    _commit(task, kind if is_news else None, held.reason, at=recheck, ask=held.ask)


def wait(task: Task, waiting: Wait) -> None:
    """Unless its strands are at work, tasks with the same files need not wait with it."""
    task.context, task.ask, task.reason = {**task.context, **waiting.patch}, None, waiting.reason
    task.has_turn &= bool(task.context.get("strands"))
    _commit(task, None, "", active=True, at=NEVER if waiting.seconds is None else time.time() + waiting.seconds)


def wake(task: Task) -> None:
    """Its node runs again at once, even if it is running, since it may have just missed what it waits for."""
    if not (task.ask or task.is_put_away or task.committing):
        _commit(task, None, "", active=True)


def postpone(task: Task, until: float) -> None:
    _commit(task, None, "", active=True, at=until)


def begin_commit(task: Task, candidate: str) -> None:
    """From here until the landing reports, a person can no longer stop the task."""
    task.candidate = candidate
    _set_committing(task, True)


def call_off_commit(task: Task) -> None:
    _set_committing(task, False)


def landed_meanwhile(task: Task, commit: str, text: str) -> None:
    """The board was restored from before its landing."""
    _note_landing(task, commit)
    enter(task, task.graph.entry(Role.DONE), "task:landed", text)


def checked_against(task: Task, tip: str) -> None:
    task.seen_tip = tip
    task.save()


def is_due(task: Task) -> bool:
    """Whether its job could run now, for all that the task itself is concerned."""
    return not task.ask and Job.select().where(Job.subject == task.id, Job.lane != "", ~Job.blocked).exists()


def judging_node(task: Task) -> str:
    return next((edge.target for edge in task.graph.edges if edge.when == "outcome:race"), "")


def ask_for_push(project_id: int) -> None:
    jobs.ensure(PUSH_JOB, f"push-{project_id}", project_id)


def archive_time(task: Task) -> float:
    hours = settings.of(task.project).archive_after_hours
    return task.entered_at + 3600 * hours if hours else NEVER


# What people ask for


def enter(task: Task, node: str, kind: str, text: str, *, paused: bool = False, patch: Mapping[str, Any] = {}) -> None:
    """Put the cursor on a node, with every budget renewed."""
    region = task.graph.region_around(node)
    if node != task.cursor and task.graph.node(node).kind != END:
        if task.commit:
            raise refusals.already_landed(task)
        if task.is_strand and not (region and region.is_parallel and not task.outcome):
            raise refusals.a_part(task)
    leaves_step = not region and node != task.cursor
    task.context = {**task.context, **({"step": None} if leaves_step and task.context.get("step") else {}), **patch}
    task.spent, task.paused, task.archived = {}, paused, False
    way = _point(task, node)
    _commit(task, kind, text, to=task.cursor, **way)


def replace_graph(task: Task, graph: Graph) -> None:
    """It stands nowhere until `enter` places it, in the same transaction."""
    task.context = {key: task.context[key] for key in _OF_ANY_GRAPH if key in task.context}
    task.workflow, task.cursor, task.has_turn = snapshot(graph), "", False


def release(task: Task, text: str) -> None:
    """What it waited for has come. The same visit goes on."""
    task.ask, task.reason = None, ""
    _commit(task, "task:released", text)


def set_paused(task: Task, paused: bool) -> None:
    task.paused = paused
    _commit(task, *(("task:paused", "Paused.") if paused else ("task:resumed", "Resumed.")))


def archive(task: Task) -> None:
    task.archived = True
    _commit(task, "task:archived", "Archived.")


def restore(task: Task) -> None:
    """Unfinished work comes back paused, so that it does not start spending by surprise."""
    task.deleted, task.archived, task.paused = False, False, not task.outcome
    _commit(task, "task:restored", "Restored.")


def delete(task: Task) -> None:
    task.deleted = True
    _commit(task, "task:deleted", "Deleted.")


def edited(task: Task, text: str) -> None:
    """Its words, priority or dependencies changed. A running job is left to run."""
    job = Job.get_or_none(Job.subject == task.id, Job.kind == NODE_JOB)
    _store(task, active=bool(job and job.attempt))
    placing = {"rank": _rank(task), "need": lanes.need(task), "pin": lanes.pin(task)}
    Job.update(**placing).where(Job.subject == task.id, Job.lane != "").execute()
    dependencies.block_jobs(task)
    events.record("task:edited", text, task.project_id, task.id)


def _set_committing(task: Task, committing: bool) -> None:
    task.committing = committing
    task.save()
    Job.update(rank=_rank(task), pin=lanes.pin(task)).where(Job.subject == task.id).execute()


def _note_landing(task: Task, commit: str) -> None:
    """What depends on it goes on now, whatever its workflow still has to do."""
    task.commit, task.committing, task.has_turn = commit, False, False
    task.save()
    _release_others(task)
    if postgres() and task.project.is_shared:
        Project.update(pushed=commit).where(Project.id == task.project_id).execute()
        announce(Change(task.project_id))


def _go(task: Task, target: str, outcome: Outcome) -> None:
    was = task.cursor
    way = _point(task, target)
    if outcome.landed and not task.outcome:  # The nodes after landing see what has landed.
        task.head, task.base, task.start_anew = outcome.landed, outcome.landed, True
    kind = "task:landed" if outcome.landed else "task:advanced"
    said: dict[str, Any] = {"node": was, "to": task.cursor, "value": outcome.value, "success": outcome.success}
    said |= {"conflicts": files} if (files := outcome.patch.get("conflicts")) else {}
    _commit(task, kind, outcome.note, active=True, **said, **way)


def _point(task: Task, node: str) -> dict[str, Any]:
    """Move the cursor, past any nodes that the task skips. Returns those and a new outcome, for its event."""
    graph = task.graph
    region = graph.region_around(task.cursor or node) if task.is_strand else None
    ends = region.ends if region else ()
    *skipped, node = walker.past_skipped(
        graph, node, lambda each: each.id not in ends and walker.is_skipped(each, task.groups, task.fast)
    )
    if node in ends:
        passed = Progress.PASSED if task.context.get("passed") else Progress.FAILED
        task.context = {**task.context, "ended": passed if task.cursor else Progress.SKIPPED}
        node, task.archived = graph.entry(Role.DONE), True
    if node != task.cursor and task.context.get("strands"):
        task.context = {**task.context, "strands": {}}
    task.cursor, task.visit, task.arrived_at = node, task.visit + 1, time.time()
    task.ask, task.reason, task.retry_at = None, "", None
    ending = Ending.LANDED if task.commit else Ending.CLOSED
    way: dict[str, Any] = {"skipped": skipped} if skipped else {}
    if (outcome := ending if task.node.kind == END else None) != task.outcome:
        task.outcome, way = outcome, way | ({"outcome": outcome} if outcome else {})
        task.save()
        if not task.commit:
            _release_others(task)
    task.paused &= not task.outcome
    return way


def _release_others(task: Task) -> None:
    dependencies.block_jobs(task, of_dependents=True)
    if (task.commit or (task.outcome and task.merges)) and settings.of(task.project).push_after_landing:
        ask_for_push(task.project_id)


def _commit(
    task: Task, kind: str | None, text: str, *, active: bool = False, at: float | None = None, **data: Any
) -> None:
    if task.committing:
        raise WrongState(f"{task.id} is landing at this moment. Try again in a second.", "LANDING")
    put_away = task.is_put_away
    runs = not put_away and not task.paused and (task.ask is None or at is not None)
    task.has_turn &= runs and task.ask is None and task.role is not Role.INTAKE
    task.watched = bool(task.head and not put_away and (task.ask or (task.paused and task.role is Role.REVIEW)))
    left = task.column
    _store(task, active=active)
    data |= {"columns": [left, task.column]} if left not in ("", task.column) else {}
    had_job = jobs.cancel(task.id)
    if runs:
        jobs.enqueue(
            NODE_JOB,
            task.id,
            task.project_id,
            phase=task.cursor,
            lane=task.kind.lane,
            need=lanes.need(task),
            # While it stood still, a person may have changed its worktree.
            pin=lanes.pin(task) if active else nodes.rather(task.holder, lanes.pin(task)),
            node=task.holder,
            rank=_rank(task),
            at=at or 0,
        )
        dependencies.block_jobs(task)
    elif put_away and (task.head or had_job):
        for machine in task.machines or [""]:
            jobs.enqueue(TIDY_JOB, task.id, task.project_id, pin=machine)
    if task.outcome and not (task.archived or task.deleted):
        jobs.enqueue(ARCHIVE_JOB, task.id, task.project_id, at=archive_time(task))
    if task.watched and kind:
        jobs.ensure(WATCH_JOB, f"watch-{task.project_id}", task.project_id)
    if kind:
        events.record(kind, text, task.project_id, task.id, **data)
    else:
        announce(Change(task.project_id, task.id))
    if task.race:
        _lead_attempts(task)
    if "strands" in task.context:
        _lead_strands(task, is_news=bool(kind))
    if put_away and task.is_strand:
        _report_to_owner(task)
    for follower in ON_TRANSITION:
        follower(task, kind)


def _lead_attempts(task: Task) -> None:
    """Attempts pause and resume with their task, and are put away once it no longer waits for them."""
    is_racing = task.cursor == judging_node(task) and not (task.archived or task.deleted)
    for attempt in _entered_for(task, Task.workflow != task.workflow):
        if not is_racing and not attempt.outcome:
            enter(attempt, attempt.graph.entry(Role.DONE), "task:moved", f"The race of {task.id} is over.")
        if not is_racing:
            archive(attempt)
        elif not attempt.outcome and attempt.paused != task.paused:
            set_paused(attempt, task.paused)


def _lead_strands(task: Task, *, is_news: bool) -> None:
    """They pause and resume with their task too. One that is stopped unfinished starts anew if it is needed again."""
    known = task.context["strands"]
    if task.is_put_away:
        known = {name: each for name, each in known.items() if each["state"] != Progress.RUNNING}
        task.context = {**task.context, "strands": known}
        task.save()
    for strand in _entered_for(task, Task.workflow == task.workflow):
        if strand.id not in (each["id"] for each in known.values()):
            enter(strand, strand.graph.entry(Role.DONE), "task:moved", f"{task.id} no longer waits for it.")
            archive(strand)
        elif is_news and not strand.outcome and strand.paused != task.paused:
            set_paused(strand, task.paused)


def _report_to_owner(strand: Task) -> None:
    """One that a person has closed, archived or deleted has failed."""
    owner = Task.get_by_id(strand.entered_for)
    for name, each in owner.context["strands"].items():
        if (each["id"], each["state"]) == (strand.id, Progress.RUNNING):
            said = {key: strand.context.get(key) or "" for key in ("feedback", "summary")}
            ended = {**each, **said, "state": strand.context.get("ended", Progress.FAILED)}
            owner.context = {**owner.context, "strands": {**owner.context["strands"], name: ended}}
            owner.save()
            wake(owner)


def _entered_for(task: Task, condition: object) -> list[Task]:
    return list(Task.select().where(Task.entered_for == task.id, condition, ~Task.archived, ~Task.deleted))


def _store(task: Task, *, active: bool) -> None:
    column = task.graph.column_for(Role.ARCHIVE).id if task.archived else task.node.column
    task.updated_at = time.time()
    if column != task.column:
        task.column, task.entered_at = column, task.updated_at
    # Cards that need a person come first in their column, then those at work, then the rest by priority.
    lift = 0 if task.paused else 2 if task.ask else int(active)
    task.weight = 0 if task.outcome or task.archived else 10 * lift + Priority(task.priority).level
    task.save()


def _rank(task: Task) -> int:
    """By priority, and then by age."""
    return COMMITTING_RANK if task.committing else task.number - (Priority(task.priority).level << 40)
