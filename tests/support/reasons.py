"""Whether a card's reason is true. Each sentence that may stop a task is paired with the facts that it claims.

A sentence that is not listed counts as untrue, so an unexpected error cannot pass for a reason.
"""

import re
from datetime import datetime

from tests.support.cast import QUESTION, WRONG_KEY

LONGEST_RESTART = 30
_CLAIMS = {}


def is_true(task, facts):
    """`facts` is the Invariants that is looking at the board."""
    for pattern, holds in _CLAIMS.items():
        if said := re.fullmatch(pattern, task["reason"], re.DOTALL):
            return holds(task, facts, *said.groups())
    return False


def _claim(pattern):
    return lambda holds: _CLAIMS.setdefault(pattern, holds)


def _branch(task):
    return f"fusion/{task['id'].lower()}"


def _changes(task, facts):
    return facts.repo.git("diff", "--name-only", f"{facts.repo.branch}...{_branch(task)}").splitlines()


def _ran_out(ending, rounds):
    """`rounds` holds what was judged each time that the work was turned down, newest first."""
    if limit := re.fullmatch(r"It has been tried again (\d+) times?, the limit\.", ending):
        return len(rounds) > int(limit[1])
    return ending == "The agent handed in the same work twice." and bool(rounds) and rounds[0] in rounds[1:]


@_claim(r"The reviewer (asked for changes to|rejected the approach of) the work\. (.*)")
def _rejected(task, facts, how, ending):
    verdict = "REVISE" if how.startswith("asked") else "RETHINK"
    reviews = facts.api.ok("GET", f"/tasks/{task['id']}/reviews")
    trees = [
        facts.repo.git("rev-parse", f"{each['commit']}^{{tree}}") for each in reviews if each["verdict"] == verdict
    ]
    return reviews[0]["verdict"] == verdict and _ran_out(ending, trees)


@_claim(r"(?:The tests failed|Combined with .*?, it failed `.*?`) \(exit code \d\)\. (.*)")
def _red(task, facts, ending):
    failed = [each["tree"] for each in facts.api.ok("GET", f"/tasks/{task['id']}/checks") if not each["passed"]]
    return not facts.is_green(_branch(task)) and _ran_out(ending, failed)


@_claim(r"It conflicts with \S+ in (\S+)\. (.*)")
def _conflicts(task, facts, name, ending):
    merges = facts.repo.git("rev-list", "--merges", _branch(task), f"^{facts.repo.branch}").split()
    return "<<<<<<<" in facts.repo.show(name, _branch(task)) and _ran_out(ending, merges)


@_claim(r"The agent finished without changing any file\..*")
def _unchanged(task, facts):
    return not _changes(task, facts)


@_claim(r"There is nothing to land: .*")
def _nothing_to_land(task, facts):
    return _unchanged(task, facts)


@_claim(re.escape(QUESTION))
def _asked(task, facts):
    return facts.api.model.last_answer[task["id"]].calls == [("ask_user", {"question": QUESTION})]


@_claim(r".* refused the key: .*")
def _refused(task, facts):
    """Tasks share the key, so another's refusal counts if it had just come, perhaps before a kill."""
    cast, waits = facts.api.model, [each for each in facts.timeline(task["id"]) if each["kind"] == "task:waiting"]
    since = datetime.fromisoformat(waits[-1]["at"]).timestamp()
    just_refused = any(-0.001 < since - at < LONGEST_RESTART for at in cast.key_refused_at)
    return just_refused or cast.last_answer.get(task["id"]) is WRONG_KEY


@_claim(r"Waiting for (FN-\d+)(?:, which (needs you|has failed|is paused|is archived|is deleted))?\.")
def _behind(task, facts, other_id, how):
    if not (other := facts.tasks.get(other_id)):
        return how == "is deleted"
    words = {"waiting": "needs you", "failed": "has failed", "paused": "is paused", "queued": None}
    stands = "is archived" if other["column"] == "archived" else words.get(other["status"], "is not stopped")
    return other_id in task["dependencies"] and how == stands


@_claim(r"Your changes to (\S+) in .* are in the way\..*")
def _in_the_way(task, facts, name):
    return name in facts.drafts and name in _changes(task, facts)


@_claim(r"Paused by you\.")
def _paused(task, facts):
    return task["id"] in facts.paused


@_claim(r"Archived before it was finished\..*")
def _archived(task, facts):
    return task["id"] in facts.paused and task["column"] == "archived"


@_claim(r"The plan is ready for you to approve\.")
def _needs_approval(task, facts):
    return facts.api.ok("GET", "/settings")["requirePlanApproval"] and bool(facts.api.task(task["id"])["plan"])


@_claim(r"Reviewed and ready\. Automatic landing is off.*")
def _needs_merge(task, facts):
    approved = facts.api.ok("GET", f"/tasks/{task['id']}/reviews")[0]["verdict"] == "APPROVE"
    return approved and not facts.api.ok("GET", "/settings")["autoMerge"]
