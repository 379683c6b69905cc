from fusion.pipeline.visit import Visit
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Outcome


@node_kind("judge", Lane.AGENT, agent="reviewer", yields=("success", "failure"), essential=True)
def judge(visit: Visit) -> Outcome:
    """A reviewer ranks the attempts of a race, and the best becomes the task's work."""
    if winner := visit.do.judge_race():
        return Outcome(True, f"{winner} won the race.")
    return Outcome(False, "No attempt passed the tests.")
