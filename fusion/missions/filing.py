"""Making the task that is due for a part: to build it, to validate it, or to fix what failed."""

from fusion.harness import prompts
from fusion.missions import findings
from fusion.missions.models import MissionTask, Purpose, Verdict
from fusion.missions.progress import Part
from fusion.missions.trees import Tree
from fusion.tasks import origins
from fusion.tasks.origins import Cause
from fusion.tasks.schemas import NewTask
from fusion.text import clipped, one_line

SOURCE = "mission"
VALIDATION = "builtin:validation"

_TITLES = {Purpose.BUILD: "{}", Purpose.FIX: "Fix: {}", Purpose.VALIDATE: "Validate: {}"}


def file(tree: Tree, part: Part) -> None:
    mission, purpose = tree.mission, part.due
    assert purpose, "only what is due is filed"
    judged = findings.of(part) if purpose is Purpose.FIX else []
    failures = [each for each in judged if each["verdict"] == Verdict.FAIL]
    facts = {"mission": mission, "part": part, "above": tree.above(part), "failures": failures, "clipped": clipped}
    validates = purpose is Purpose.VALIDATE
    new = NewTask(
        title=_TITLES[purpose].format(part.title),
        description=clipped(prompts.render(f"missions/{purpose}", **facts), 200_000),
        workflow_id=VALIDATION if validates else mission.workflow_id or None,
    )
    cause = Cause(SOURCE, f"{part.id}.{len(part.works) + 1}", f"the mission {one_line(mission.title, 80)}", part.path)
    task, _ = origins.file(mission.project, new, cause, trusted=True)
    about = {"basis": part.basis, "verdicts": dict.fromkeys(part.to_validate)} if validates else {}
    MissionTask.create(task=task, mission=mission, part=part.id, purpose=purpose, **about)
