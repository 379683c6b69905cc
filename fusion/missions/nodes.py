"""Where missions join a task's way. Every command loads this file, so each part imports its work only when it runs."""

from fusion.missions.models import MissionTask
from fusion.pipeline.visit import Visit
from fusion.tasks import transition
from fusion.tasks.models import Task
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Outcome


@node_kind("validate", Lane.AGENT, agent="reviewer", yields=("success", "failure", "outcome:error"), essential=True)
def validate(visit: Visit) -> Outcome:
    """Checks the assertions of a mission's part in a clean checkout. Only a task that a mission made has any."""
    from fusion.missions import validator

    return validator.validate(visit.run)


def _follow(task: Task, kind: str | None) -> None:
    """A revert is no task of the mission, but its landing is news to the one whose work it undoes."""
    about = task
    while about.reverts and task.commit:
        about = Task.get_by_id(about.reverts)
    if link := MissionTask.with_id(about.owner_id):
        from fusion.missions import autopilot

        autopilot.follow(link, task, kind)


transition.ON_TRANSITION.append(_follow)
