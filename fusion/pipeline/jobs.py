"""The pipeline's kinds of job. The main one runs the node at a task's cursor."""

import time
from functools import partial

from fusion.engine import jobs
from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.errors import FusionError
from fusion.harness import prompts
from fusion.harness.failures import GoingInCircles, OutOfTurns, OverBudget, Postponed, ProviderRefused
from fusion.pipeline import (
    branching,
    browsing,
    execution,
    inspection,
    landing,
    planning,
    prompting,
    proving,
    pushing,
    racing,
    reviewing,
    scripting,
    telling,
    watching,
    workplaces,
    workspace,
)
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Primitives, Visit
from fusion.repo import sharing
from fusion.sandbox.shell import NoSandbox
from fusion.stop import Stopped
from fusion.store import events
from fusion.tasks import gate, transition
from fusion.tasks.models import Task
from fusion.text import clipped
from fusion.workflow.outcomes import Ask, Hold, Outcome, Wait

LONGEST_REASON = 2000
RETRY_REMOTE = 15.0

_GIVING_UP = (Ask.ERROR, Ask.DECISION, Ask.BUDGET, Ask.MODEL, Ask.TARGET)
ASKS: dict[type[Exception], Ask] = {
    ProviderRefused: Ask.MODEL,
    NoSandbox: Ask.SANDBOX,
    OutOfTurns: Ask.DECISION,
    GoingInCircles: Ask.DECISION,
    OverBudget: Ask.BUDGET,
}


def run_node(attempt: Attempt) -> Conclusion:
    run = Run(attempt)
    task = run.task
    where = (task.graph, task.node, task.fields, task.visit, task.arrived_at)
    visit = Visit(task.context, run.settings, _primitives(run), *where, run)
    try:
        scripting.require_approval(run)
        run.fetch(task)
        outcome = task.kind.run(visit)
    except Wait as waiting:
        return partial(_wait, run, waiting)
    except sharing.Unreachable as error:
        if run.current().committing:  # The push may have arrived, so nothing may be said until that is known.
            attempt.report(str(error))
            attempt.stop.sleep(RETRY_REMOTE / 3)
            raise Stopped from error
        return partial(_wait, run, Wait(f"{error} It goes on by itself once git can.", RETRY_REMOTE))
    except Hold as held:
        return partial(_hold, attempt.job, held)
    except tuple(ASKS) as error:
        return partial(_hold, attempt.job, Hold(ASKS[type(error)], str(error)))
    except Postponed as postponed:
        until = postponed.until
        return lambda: transition.postpone(run.current(), until)
    if outcome.patch.get("asked_to_land") or (outcome.landed and not task.kind.lands):
        raise FusionError(f"A node of the kind {task.node.kind} can neither land work nor waive your word on it.")
    return lambda: transition.advance(run.current(), outcome)


def tidy(attempt: Attempt) -> None:
    workspace.put_away(run := Run(attempt))
    workplaces.put_away(run)


def archive(attempt: Attempt) -> Conclusion:
    def conclude() -> None:
        task = Task.get_by_id(attempt.job.subject)
        if (due := transition.archive_time(task)) > time.time():  # The setting has changed.
            jobs.enqueue(transition.ARCHIVE_JOB, task.id, task.project_id, at=due)
        else:
            transition.archive(task)

    return conclude


def _primitives(run: Run) -> Primitives:
    return Primitives(
        plan=partial(planning.plan, run),
        review_plan=partial(reviewing.review_plan, run),
        start_race=partial(racing.start, run),
        judge_race=partial(racing.judge, run),
        prepare=partial(workspace.prepare, run),
        execute=partial(execution.execute, run),
        inspect=partial(inspection.inspect, run),
        test=partial(workspace.test, run),
        review_code=partial(reviewing.review_code, run),
        set_aside=partial(workspace.set_aside, run),
        land=partial(landing.land, run),
        target_tip=lambda: run.target_tip,
        feedback=lambda name, **values: prompts.render(f"feedback/{name}", **values),
        write=partial(prompting.write, run),
        check=partial(prompting.check, run),
        command=partial(scripting.command, run),
        run_file=partial(scripting.file, run),
        sort_files=partial(proving.sort_files, run),
        prove=partial(proving.prove, run),
        browse=partial(browsing.browse, run),
        notify=partial(telling.notify, run),
        flag=partial(telling.flag, run),
        last_message=partial(telling.last_message, run),
        read_document=partial(telling.read_document, run),
        write_document=partial(telling.write_document, run),
        steps=partial(branching.steps, run),
        set_steps=partial(branching.set_steps, run),
        begin_step=partial(branching.begin_step, run),
        reset_to=partial(branching.reset_to, run),
        start_strand=partial(branching.start, run),
        gather=partial(branching.gather, run),
    )


def _wait(run: Run, waiting: Wait) -> None:
    transition.wait(run.current(), waiting)


def _hold(job: Job, held: Hold) -> None:
    held.reason = clipped(held.reason, LONGEST_REASON)
    task = Task.get_by_id(job.subject)
    # A workflow may have a way on without a person, as an attempt in a race does. A question still waits.
    if held.ask in _GIVING_UP and task.graph.edge(task.cursor, "outcome:gave-up"):
        transition.advance(task, Outcome(False, held.reason, value="gave-up"))
    else:
        transition.hold(task, held)


def _node_failed(job: Job, reason: str) -> None:
    _hold(job, Hold(Ask.ERROR, reason))


def _tidy_failed(job: Job, reason: str) -> None:
    events.record("task:untidy", f"It could not be put away. {reason}", job.project_id, job.subject)


JOB_KINDS = (
    JobKind(transition.NODE_JOB, run_node, _node_failed, gate.admit),
    JobKind(transition.TIDY_JOB, tidy, _tidy_failed, timeout=1800, most_at_once=2),
    JobKind(transition.ARCHIVE_JOB, archive, _tidy_failed, most_at_once=1),
    JobKind(transition.WATCH_JOB, watching.watch, watching.failed, timeout=1800),
    JobKind(transition.PUSH_JOB, pushing.push, pushing.failed, timeout=1800),
)
