from fusion.pipeline.visit import Tested, Visit, Work
from fusion.text import listed
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Ask, Hold, Outcome


@node_kind("prepare", Lane.WORK, agent="executor", yields=("success", "outcome:race"))
def prepare(visit: Visit) -> Outcome:
    """Makes the task's worktree and runs the set-up command, or else starts its race."""
    if attempts := visit.do.start_race():
        return Outcome(True, f"{attempts} attempts were entered.", value="race")
    visit.do.prepare()
    return Outcome(True, "Its worktree is ready.")


@node_kind("execute", Lane.WORK, agent="executor")
def execute(visit: Visit) -> Outcome:
    """The executor builds the plan. Inside a foreach, it builds one step."""
    work = visit.do.execute(visit.feedback)
    if not work.changed and not visit.context.get("step"):
        reason = f"The agent finished without changing any file. It said: {work.summary}"
        raise Hold(Ask.DECISION, reason, patch={"feedback": visit.do.feedback("no_change")})
    return built(visit, work)


def built(visit: Visit, work: Work) -> Outcome:
    patch = {"feedback": "", "summary": work.summary, "asked_to_land": False, "disowned": False}
    patch |= {"subject": work.subject} if work.subject and not visit.context.get("step") else {}
    return Outcome(True, "The executor finished.", patch=patch)


@node_kind("inspect", Lane.SLOT, yields=("success", "failure"))
def inspect(visit: Visit) -> Outcome:
    """Runs the commit hooks, and flags weakened tests and files outside the plan's scope."""
    found = visit.do.inspect()
    if found.rejection:
        return rejected(visit, found.rejection)
    if found.outside_scope and visit.settings.strict_scope:
        patch = {"feedback": visit.do.feedback("outside_scope", files=found.outside_scope)}
        note = f"It changes {listed(found.outside_scope)}, outside the plan's file scope (strictScope)."
        return Outcome(False, note, patch=patch, judged=found.tree)
    return Outcome(True, " ".join(["Flagged.", *found.flags]) if found.flags else "")


@node_kind("test", Lane.SLOT, yields=("success", "failure"))
def test(visit: Visit) -> Outcome:
    """Runs the test command in the task's worktree."""
    if not visit.settings.test_command:
        return Outcome(True, "No tests ran: there is no test command.")
    tested = visit.do.test()
    if tested.passed:
        return Outcome(True, "The tests passed in its worktree.")
    # On a red target the executor still gets one look, since mending the tests may be the very task.
    if tested.red_target and (visit.context.get("disowned") or visit.context.get("failed_tree") == tested.tree):
        raise red_target(visit, disowned=True)
    note = f"{'Set-up' if tested.was_setup else 'The tests'} failed ({tested.ending})"
    note += f", as on {visit.settings.target_branch} by itself." if tested.red_target else "."
    patch = {"feedback": visit.do.feedback("tests_failed", check=tested, merged=False), "failed_tree": tested.tree}
    return Outcome(False, note, patch=patch, judged=tested.tree)


def rejected(visit: Visit, check: Tested) -> Outcome:
    """The same files with a new subject count as new work, since hooks judge the message too."""
    patch = {"feedback": visit.do.feedback("hooks_failed", check=check)}
    judged = check.tree + str(visit.context.get("subject", ""))
    return Outcome(False, f"`{check.command}` rejected it ({check.ending}).", patch=patch, judged=judged)


def red_target(visit: Visit, **patch: bool) -> Hold:
    branch, tip = visit.settings.target_branch, visit.do.target_tip()
    reason = f"{branch} fails its tests by itself, at {tip[:7]}, so this task is not to blame."
    return Hold(Ask.TARGET, f"{reason} It goes on when {branch} changes.", patch={"red_target": tip, **patch})
