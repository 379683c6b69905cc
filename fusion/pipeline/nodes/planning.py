from fusion.pipeline.visit import Visit
from fusion.text import counted
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Ask, Hold, Outcome


@node_kind("plan", Lane.AGENT, agent="planner")
def plan(visit: Visit) -> Outcome:
    """The planner reads the repository and writes the plan."""
    steps = visit.do.plan(visit.feedback)
    return Outcome(True, f"Planned in {counted(steps, 'step')}.", patch={"feedback": ""})


@node_kind("plan-approval", Lane.SLOT, essential=True, asks=True)
def plan_approval(visit: Visit) -> Outcome:
    """Waits for you if requirePlanApproval is on."""
    if visit.settings.require_plan_approval:
        raise Hold(Ask.APPROVAL, "The plan is ready for you to approve.")
    return Outcome(True)


@node_kind("start-over", Lane.SLOT)
def start_over(visit: Visit) -> Outcome:
    """Sets the work aside under a ref, so that the task can be planned again."""
    fresh = visit.do.set_aside()
    return Outcome(True, "The work was set aside, to be planned again.", patch={**fresh, "feedback": visit.feedback})
