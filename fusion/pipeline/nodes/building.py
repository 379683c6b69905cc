from fusion.pipeline.visit import Visit
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Ask, Hold, Outcome


@node_kind("prepare", Lane.WORK)
def prepare(visit: Visit) -> Outcome:
    visit.do.prepare()
    return Outcome(True, "Its worktree is ready.")


@node_kind("execute", Lane.WORK)
def execute(visit: Visit) -> Outcome:
    work = visit.do.execute(visit.feedback)
    if not work.changed:
        reason = f"The agent finished without changing any file. It said: {work.summary}"
        raise Hold(Ask.DECISION, reason, patch={"feedback": visit.do.feedback("no_change")})
    patch = {"feedback": "", "summary": work.summary, "land_untested": False}
    return Outcome(True, "The executor finished.", patch=patch)


@node_kind("test", Lane.SLOT)
def test(visit: Visit) -> Outcome:
    if not visit.settings.test_command:
        return Outcome(True, "No tests ran: there is no test command.")
    tested = visit.do.test()
    if tested.passed:
        return Outcome(True, "The tests passed in its worktree.")
    feedback = visit.do.feedback("tests_failed", check=tested, merged=False)
    return Outcome(False, f"The tests failed ({tested.ending}).", patch={"feedback": feedback}, judged=tested.tree)
