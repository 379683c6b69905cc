"""Reviewers read a commit, in a conversation of their own, and can change nothing."""

import hashlib
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Literal

from fusion.errors import BadInput, NotFound
from fusion.harness import read_tools
from fusion.harness.failures import NoResult
from fusion.harness.tools import Arguments, Tool
from fusion.pipeline import agents, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Judgement, Verdict
from fusion.repo.files import CommitFiles
from fusion.tasks import evidence
from fusion.tasks.changes import Changes
from fusion.tasks.evidence import Purpose, Review

DIFF_IN_PROMPT = 60_000


class SubmitReview(Arguments):
    """Hand in the verdict."""

    verdict: Literal["APPROVE", "REVISE", "RETHINK"]
    notes: str = ""

    def headline(self) -> str:
        return self.verdict

    def body(self) -> str:
        return self.notes


class Diff(Arguments):
    """Show the change to one file."""

    path: str

    def headline(self) -> str:
        return self.path


def review_plan(run: Run) -> Judgement:
    tools = read_tools.for_commit(CommitFiles(run.repository.git, run.target_tip))
    return _review(run, "plan reviewer", tools, dict, None, hashlib.sha256(repr(run.task.plan).encode()).hexdigest())


def review_code(run: Run) -> Judgement:
    head = workspace.latest(run)
    changes = Changes(run.repository.git, run.branch.base(head), head)
    diff, (tree,) = changes.patch(None, DIFF_IN_PROMPT), run.repository.trees(head)
    tools = read_tools.for_commit(CommitFiles(run.repository.git, head))
    if diff.cut:
        tools.append(Tool("diff", Diff, partial(_diff, changes)))

    def facts() -> dict[str, Any]:
        last = next((each for each in evidence.reviews(run.task) if each.verdict != Verdict.UNAVAILABLE), None)
        return {
            "diff": diff.text,
            "files": read_tools.overview([file.path for file in changes.files], 500) if diff.cut else "",
            "summary": run.task.context.get("summary"),
            "conflicts": run.task.context.get("conflicts"),
            "earlier": last.notes if last and last.commit and last.verdict == Verdict.REVISE else "",
            "flags": run.task.flags,
            "tests": _tests(run, tree),
        }

    return _review(run, "reviewer", tools, facts, head, tree)


def _review(
    run: Run, role: str, tools: Sequence[Tool[Any]], facts: Callable[[], dict[str, Any]], head: str | None, judged: str
) -> Judgement:
    finish = Tool("submit_review", SubmitReview, agents.accept)
    try:
        submitted = agents.converse(run, role, at=head or run.target_tip, tools=tools, finish=finish, facts=facts)
        verdict, notes = Verdict(submitted.verdict), submitted.notes
    except NoResult as error:
        verdict, notes = Verdict.UNAVAILABLE, str(error)
    with run.attempt.transaction():
        row = Review.insert(task=run.task, visit=run.task.visit, commit=head, verdict=verdict, notes=notes)
        row.on_conflict_ignore().execute()  # A resumed visit finds its verdict already given.
    return Judgement(verdict, notes, judged)


def _tests(run: Run, tree: str) -> str:
    check = next(
        (each for each in evidence.checks(run.task) if (each.purpose, each.tree) == (Purpose.TEST, tree)), None
    )
    if not check:
        return "No tests have run on this change."
    return f"Fusion ran `{check.command}` on this change: it {'passed' if check.passed else 'failed'}."


def _diff(changes: Changes, call: Diff) -> str:
    try:
        diff = changes.patch(call.path, DIFF_IN_PROMPT)
    except NotFound as error:
        raise BadInput(str(error)) from None
    return diff.text + ("\n[Cut short. Read the file for the rest.]" if diff.cut else "")
