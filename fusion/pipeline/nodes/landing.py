from fusion.pipeline.nodes.building import red_target, rejected
from fusion.pipeline.visit import Conflicted, Landed, Misplaced, Missed, Rejected, Tested, Visit, why_not_automatic
from fusion.text import listed
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Ask, Hold, Outcome

_ENDINGS = ("success", "failure", f"outcome:{Missed.TARGET_MOVED}", f"outcome:{Missed.NEW_MESSAGE}")


@node_kind("merge-gate", Lane.SLOT, essential=True, asks=True)
def merge_gate(visit: Visit) -> Outcome:
    """Waits for you if automatic landing is off, nothing tests the work, or an agent has handed it over."""
    if reason := visit.context.get("handed_over") or why_not_automatic(visit.settings):
        raise Hold(Ask.MERGE, reason)
    return Outcome(True)


@node_kind("land", Lane.LANDING, yields=_ENDINGS, essential=True, lands=True)
def land(visit: Visit) -> Outcome:
    """Tests the work on top of the target branch, in a clean checkout, and only then moves that branch."""
    return outcome_of(visit, visit.do.land())


def outcome_of(visit: Visit, result: Landed | Conflicted | Misplaced | Rejected | Tested | Missed) -> Outcome:
    target = visit.settings.target_branch
    match result:
        case Landed(commit, where):
            return Outcome(True, where or f"Landed on {target} as {commit[:7]}.", landed=commit)
        case Misplaced(problem, tree):
            feedback = visit.do.feedback("misplaced", problem=problem)
            return Outcome(False, problem, patch={"feedback": feedback}, judged=tree)
        case Conflicted(files, report, tree):
            patch = {"feedback": visit.do.feedback("conflicts", files=files, report=report), "conflicts": files}
            return Outcome(False, f"It conflicts with {target} in {listed(files)}.", patch=patch, judged=tree)
        case Tested() as failed:
            patch = {"feedback": visit.do.feedback("tests_failed", check=failed, merged=True)}
            note = f"Combined with {target}, it failed `{failed.command}` ({failed.ending})."
            return Outcome(False, note, patch=patch, judged=failed.tree)
        case Missed.TARGET_MOVED:
            return Outcome(False, f"{target} moved while the tests ran.", value=Missed.TARGET_MOVED)
        case Rejected(check):
            return rejected(visit, check)
        case Missed.NEW_MESSAGE:
            note = "Your message came after the review, so it goes back to the executor."
            return Outcome(False, note, value=Missed.NEW_MESSAGE)
        case Missed.TARGET_IS_RED:
            raise red_target(visit)
        case Missed.ALREADY_THERE:
            return Outcome(True, f"Closed: {target} already has all of its changes.")
        case Missed.NOTHING_TO_LAND:
            raise Hold(Ask.DECISION, "There is nothing to land: it changes no file.")
