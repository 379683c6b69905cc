"""A race: one plan, built by several models. Each attempt is a task of its own, which the racing task depends on."""

from dataclasses import dataclass

from fusion.errors import BadInput, WrongState
from fusion.harness import transcript
from fusion.harness.transcript import Usage
from fusion.store import events
from fusion.store.database import transaction
from fusion.tasks import dependencies, plans, transition
from fusion.tasks.evidence import CHECKPOINT
from fusion.tasks.models import Task, find
from fusion.text import one_line

WORKFLOW = "builtin:race-attempt"
PASSED = "passed"


@dataclass(frozen=True)
class Attempt:
    task: Task
    model: str
    result: str  # running, passed or eliminated.
    rank: int | None
    is_chosen: bool
    usage: Usage


def attempts(task: Task) -> list[Attempt]:
    """Of its latest race."""
    race = task.context.get("race", {})
    ranking = race.get("ranking", [])
    return [
        Attempt(
            task=each,
            model=each.choices.get("executorModel", ""),
            result="running" if not each.outcome else PASSED if each.cursor == PASSED else "eliminated",
            rank=ranking.index(each.id) + 1 if each.id in ranking else None,
            is_chosen=each.id == race.get("chosen"),
            usage=transcript.usage(each.id),
        )
        for each in Task.select().where(Task.id.in_(race.get("attempts", []))).order_by(Task.number)
    ]


def enter_attempts(task: Task) -> None:
    """The caller holds the transaction, and saves the task."""
    from fusion.tasks import authoring, schemas  # They bring in pydantic, which reading does not need.

    ids = []
    for number, model in enumerate(task.race, 1):
        title = f"Attempt {number} at {task.id}, by {one_line(model, 200)}"
        same = {"description": task.description, "priority": task.priority, "workflowId": WORKFLOW}
        new = schemas.NewTask.parse({**same, "title": title, "executorModel": model})
        entered = authoring.create(task.project, new, entered_for=task)
        plans.attach(entered, plans.of(task))
        entered.save()
        ids.append(entered.id)
    task.context = {**task.context, "race": {"attempts": ids}}
    dependencies.add(task, ids)


def adopt(task: Task, winner: Task, why: str) -> None:
    """Make the winner's work the task's own. Its model goes on to deal with reviews. The caller saves the task."""
    task.head, task.base, task.start_anew, task.step = winner.head, winner.base, True, winner.step
    task.size = winner.size
    task.choices = {**task.choices, "executorModel": winner.choices["executorModel"]}
    race = {**task.context["race"], "chosen": winner.id}
    task.context = {**task.context, "race": race, "round": winner.id, "summary": winner.context.get("summary", "")}
    task.context["handed_over"] = winner.context.get("handed_over") or task.context.get("handed_over")
    events.record(CHECKPOINT, why, task.project_id, task.id, commit=winner.head, base=winner.base)


def choose(task_id: str, attempt_id: str) -> Task:
    """Overrule the reviewer, or end the race early. The choice is still tested and reviewed."""
    with transaction():
        task, winner = find(task_id), find(attempt_id)
        if task.outcome or task.archived:
            raise WrongState(f"{task.id} is finished, so its race cannot be decided again.", "TASK_FINISHED")
        if winner.id not in task.context.get("race", {}).get("attempts", []):
            raise BadInput(f"{winner.id} is not an attempt in the race of {task.id}.", "UNKNOWN_ATTEMPT")
        if not winner.outcome or winner.head in (None, winner.base):
            raise WrongState(f"{winner.id} has no finished work to choose.", "ATTEMPT_NOT_READY")
        adopt(task, winner, f"You chose {winner.id}")
        judging = transition.judging_node(task)
        after = task.graph.edge(judging, "success")
        assert after, "a judge has a way on"
        transition.enter(task, after.target, "task:approved", f"You chose {winner.id}.", patch={"feedback": ""})
    return task
