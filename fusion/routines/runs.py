"""A run's life: queued until its turn, then one job for each step, then a job that tidies up and passes the turn on.

Apart from `find` and `cancel`, the caller holds the transaction.
"""

import time
from collections.abc import Sequence

from fusion.engine import jobs
from fusion.errors import NotFound, WrongState
from fusion.routines.models import (
    LISTED_FIELDS,
    UNFINISHED,
    Overlap,
    Progress,
    Routine,
    RoutineRun,
    RoutineStep,
    Trigger,
)
from fusion.routines.steps import KINDS, Result
from fusion.store import events, nodes
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.tasks import consultations
from fusion.text import clipped, one_line, printable

STEP_JOB = "routine-step"
PROMPT_JOB = "routine-prompt"
TIDY_JOB = "routine-tidy"

MOST_TOGETHER = 4
MOST_WAITING = {Trigger.CRON: 10, Trigger.MANUAL: 10, Trigger.WEBHOOK: 100}
RUNS_KEPT = 100
LONGEST_OUTPUT = 32_000
PAYLOAD_KEPT = 32_000


def find(routine: Routine, run_id: int) -> RoutineRun:
    run = RoutineRun.with_id(min(run_id, 2**31))
    if not run or run.routine_id != routine.id:
        name = one_line(str(run_id), 20)
        raise NotFound(f"“{routine.name}” has no run {name}. The last {RUNS_KEPT} are kept.", "RUN_NOT_FOUND")
    run.routine = routine
    return run


def start(
    routine: Routine, trigger: Trigger, times: Sequence[float | None] = (None,), payload: bytes = b""
) -> RoutineRun:
    """One run for each of the times, and returns the last. They never skip or replace one another."""
    if routine.overlap == Overlap.SKIP and _unfinished(routine):
        return skip(routine, trigger, "An earlier run had not ended.", len(times))
    if routine.overlap == Overlap.REPLACE:
        cancel_all(routine, "A newer run replaced it.")
    for at in times:
        if is_full(routine, trigger):
            run = skip(routine, trigger, "Too many runs were waiting already.")
            continue
        run = RoutineRun.create(
            routine=routine, trigger=trigger, status=Progress.QUEUED, scheduled_for=at, payload=payload
        )
        rows = [{"run": run, "number": number, "definition": each} for number, each in enumerate(routine.steps, 1)]
        RoutineStep.insert_many(rows).execute()
        _record(run, "triggered", "was triggered.")
        give_turns(routine)
    return find(routine, run.id)


def skip(routine: Routine, trigger: Trigger, reason: str, times: int = 1) -> RoutineRun:
    last = RoutineRun.select(*LISTED_FIELDS).where(RoutineRun.routine == routine).order_by(-RoutineRun.id).first()
    if last and (last.status, last.trigger, last.reason) == (Progress.SKIPPED, trigger, reason):
        last.times, last.ended_at = last.times + times, time.time()
        last.save()
        announce(Change(routine.project_id, last.subject))
        return find(routine, last.id)
    run: RoutineRun = RoutineRun.create(routine=routine, trigger=trigger, status=Progress.SKIPPED, times=times)
    _end(run, Progress.SKIPPED, reason)
    return run


def is_full(routine: Routine, trigger: Trigger) -> bool:
    return len(_unfinished(routine, (Progress.QUEUED,))) >= MOST_WAITING[trigger]


def give_turns(routine: Routine) -> None:
    taken = RoutineRun.select().where(RoutineRun.routine == routine, RoutineRun.has_turn).count()
    free = (MOST_TOGETHER if routine.overlap == Overlap.ALLOW else 1) - taken
    for run in _unfinished(routine, (Progress.QUEUED,))[: max(free, 0)]:
        run.routine, run.status, run.has_turn = routine, Progress.RUNNING, True
        run.save()
        _go_on(run)


def current_step(run: RoutineRun) -> RoutineStep:
    return RoutineStep.get(RoutineStep.run == run, RoutineStep.status == Progress.RUNNING)


def finish_step(run: RoutineRun, result: Result) -> None:
    row = current_step(run)
    row.status, row.ended_at = Progress.FAILED if result.problem else Progress.SUCCEEDED, time.time()
    row.reason, row.task_id = clipped(result.problem, 2000), result.task_id
    row.output = printable(clipped(result.output, LONGEST_OUTPUT))
    row.save()
    consultations.cancel(run.subject)  # Or a changed setting would bring a failed prompt back to life.
    _go_on(run)


def cancel(routine: Routine, run_id: int) -> RoutineRun:
    with transaction():
        run = find(routine, run_id)
        if run.status not in UNFINISHED:
            raise WrongState(f"Run {run.id} has ended already.", "RUN_ENDED")
        _end(run, Progress.CANCELLED, "You cancelled it.")
    return find(routine, run_id)


def cancel_all(routine: Routine, reason: str) -> None:
    for run in _unfinished(routine):
        _end(run, Progress.CANCELLED, reason)


def _unfinished(routine: Routine, statuses: Sequence[Progress] = UNFINISHED) -> list[RoutineRun]:
    ours = RoutineRun.select(*LISTED_FIELDS).where(RoutineRun.routine == routine, RoutineRun.status.in_(statuses))
    return list(ours.order_by(RoutineRun.id))


def _go_on(run: RoutineRun) -> None:
    """Queue the next step that is to run, or end the run."""
    rows = run.steps()
    failed = [row for row in rows if row.status == Progress.FAILED]
    fatal = [row for row in failed if not row.definition["continueOnFailure"]]
    for row in (row for row in rows if row.status == Progress.QUEUED):
        is_wanted = bool(failed) if row.definition["onlyAfterFailure"] else not fatal
        row.status = Progress.RUNNING if is_wanted else Progress.SKIPPED
        row.save()
        if is_wanted:
            _queue(run, row)
            return
    if fatal:
        _end(run, Progress.FAILED, f"Step {fatal[0].number}: {fatal[0].reason}")
    else:
        _end(run, Progress.SUCCEEDED, f"It went on after step {failed[0].number} had failed." if failed else "")


def _queue(run: RoutineRun, row: RoutineStep) -> None:
    project_id, kind = run.routine.project_id, KINDS.get(row.definition["type"])
    if kind and kind.consults:
        consultations.begin(PROMPT_JOB, run.subject, project_id)
    else:
        jobs.enqueue(STEP_JOB, run.subject, project_id, pin=nodes.rather(_node(run)))
    announce(Change(project_id, run.subject))


def _end(run: RoutineRun, status: Progress, reason: str) -> None:
    routine, payload = run.routine, RoutineRun.select(RoutineRun.payload).where(RoutineRun.id == run.id).scalar()
    run.status, run.reason, run.ended_at, run.payload = status, reason, time.time(), bytes(payload[:PAYLOAD_KEPT])
    run.save()
    ours = RoutineStep.run == run
    cut_short = RoutineStep.update(status=Progress.CANCELLED, ended_at=run.ended_at)
    cut_short.where(ours, RoutineStep.status == Progress.RUNNING).execute()
    RoutineStep.update(status=Progress.SKIPPED).where(ours, RoutineStep.status == Progress.QUEUED).execute()
    if run.has_turn:
        consultations.cancel(run.subject)
        # It starts once the step's thread has ended.
        jobs.enqueue(TIDY_JOB, run.subject, routine.project_id, pin=_node(run))
    text = f"{'was ' * (status in (Progress.CANCELLED, Progress.SKIPPED))}{status}. {reason}".strip()
    _record(run, status, text)
    if status == Progress.FAILED and not Routine.get_by_id(routine.id).failed_run_id:
        _record(run, "failing", text)  # Once until it succeeds or is dismissed, however often it runs.
    if status in (Progress.SUCCEEDED, Progress.FAILED):
        failed_run_id = run.id if status == Progress.FAILED else None
        Routine.update(failed_run_id=failed_run_id).where(Routine.id == routine.id).execute()
    _forget_old(routine)


def _forget_old(routine: Routine) -> None:
    """The run that the inbox shows stays, however many were skipped or cancelled after it."""
    ended = RoutineRun.select(RoutineRun.id).where(RoutineRun.routine == routine, RoutineRun.ended_at.is_null(False))
    old = ended.where(~RoutineRun.has_turn).order_by(-RoutineRun.id).offset(RUNS_KEPT)
    for run in list(old):
        if not Routine.select().where(Routine.failed_run_id == run.id).exists():
            consultations.forget(run.subject)
            run.delete_instance()


def _record(run: RoutineRun, what: str, text: str) -> None:
    routine = run.routine
    text = f"A run of “{routine.name}” {text}"
    facts = {"run": run.id, "path": run.path, "title": routine.name}
    events.record(f"routine:{what}", text, routine.project_id, routine.subject, **facts)


def _node(run: RoutineRun) -> str:
    """A step may have set it since the run was read."""
    return str(RoutineRun.select(RoutineRun.node).where(RoutineRun.id == run.id).scalar())
