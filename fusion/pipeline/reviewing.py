"""Reviewers read a commit, in a conversation of their own, and can change nothing."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

from fusion.errors import missing_is_a_mistake
from fusion.harness import read_tools
from fusion.harness.failures import NoResult
from fusion.harness.tools import Arguments, Tool
from fusion.pipeline import agents, spreading, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Assignment, Judgement, Verdict
from fusion.repo import diffs, trees
from fusion.repo.files import CommitFiles
from fusion.tasks import evidence, line_comments
from fusion.tasks.changes import Changes
from fusion.tasks.evidence import Check, Purpose, Review
from fusion.tasks.line_comments import LineComment, Placed
from fusion.tasks.models import Task
from fusion.text import clipped, printable

DIFF_IN_PROMPT = 60_000
MOST_FINDINGS = 50

_GRAVEST_FIRST = (Verdict.RETHINK, Verdict.REVISE, Verdict.UNAVAILABLE, Verdict.APPROVE)

ForAPerson = Annotated[str, Field(description="Only if a person must review it before it lands: why")]


class SubmitReview(Arguments):
    """Hand in the verdict."""

    verdict: Literal["APPROVE", "REVISE", "RETHINK"]
    notes: str = ""

    def headline(self) -> str:
        return self.verdict

    def body(self) -> str:
        return self.notes


class Finding(BaseModel):
    path: str
    line: int = 0
    text: str


class SubmitCodeReview(SubmitReview):
    """Hand in the verdict."""

    findings: list[Finding] = Field(default_factory=list)
    hand_over: ForAPerson = ""


class Diff(Arguments):
    """Show the change to one file."""

    path: str

    def headline(self) -> str:
        return self.path


def review_plan(run: Run) -> Judgement:
    tools = read_tools.for_commit(CommitFiles(run.repository.git, run.target_tip))
    return review(run, "plan reviewer", tools, dict, None, hashlib.sha256(repr(run.task.plan).encode()).hexdigest())


def review_code(run: Run, assignment: Assignment | None = None, judged_too: str = "") -> Judgement:
    head, step = workspace.readable(run) if run.task.commit else workspace.latest(run), run.task.context.get("step")
    base = f"{head}^" if run.task.commit else step["start"] if step else run.branch.base(head)
    changes = Changes(run.repository.git, base, head)
    parts, (tree,) = _by_repository(run, changes) or {"": changes}, run.repository.trees(head)
    patches = {name: part.patch(None, DIFF_IN_PROMPT) for name, part in parts.items()}
    tools = read_tools.for_commit(CommitFiles(run.repository.git, head))
    if len(parts) > 1 or any(each.cut for each in patches.values()):
        tools.append(Tool("diff", Diff, partial(_diff, changes)))

    def facts(repository: str = "") -> dict[str, Any]:
        diff, files = patches[repository], parts[repository].files if patches[repository].cut else []
        elsewhere = [file.path for name, part in parts.items() if name != repository for file in part.files]
        own = (each for each in evidence.reviews(run.task) if each.label == _label(run))
        last = next((each for each in own if each.verdict != Verdict.UNAVAILABLE), None)
        asked = last if last and last.commit and last.verdict == Verdict.REVISE else None
        return {
            "diff": diff.text,
            "files": read_tools.overview([file.path for file in files], 500) if files else "",
            "repository": repository,
            "elsewhere": read_tools.overview(elsewhere, 200) if elsewhere else "",
            "summary": run.task.context.get("summary"),
            "conflicts": run.task.context.get("conflicts"),
            "earlier": _with_findings(asked.notes, line_comments.findings(asked)) if asked else "",
            "flags": run.task.flags,
            "tests": _tests(run, tree),
        }

    return review(run, "reviewer", tools, facts, head, tree + judged_too, assignment, list(parts))


def history(task: Task) -> list[str]:
    """What reviewers have asked for, the oldest first."""
    objections = (each for each in reversed(evidence.reviews(task)) if each.verdict in ("REVISE", "RETHINK"))
    return [clipped(_with_findings(each.notes, line_comments.findings(each)), 2000) for each in objections][-10:]


def hand_over(run: Run, role: str, reason: str) -> None:
    """From here on the task lands only on a person's word, whatever any agent says later."""
    if reason.strip():
        with run.editing() as task:
            task.context = {**task.context, "handed_over": f"The {role} asks for your review: {reason.strip()}"}


def review(
    run: Run,
    role: str,
    tools: Sequence[Tool[Any]],
    facts: Callable[..., dict[str, Any]],
    head: str | None,
    judged: str,
    assignment: Assignment | None = None,
    repositories: Sequence[str] = ("",),
) -> Judgement:
    """Each of a workspace's `repositories` has a conversation of its own, and is given to `facts`."""
    finish = Tool("submit_review", SubmitCodeReview if head else SubmitReview, agents.accept)
    ask = partial(agents.converse, run, role, at=head or run.target_tip, tools=tools, assignment=assignment)
    findings, given = [], {}
    for name in repositories:
        try:
            own = partial(facts, name) if name else facts
            submitted = ask(finish=finish, facts=own, key=name and f"{run.task.visit} {name}")
            given[name] = Judgement(Verdict(submitted.verdict), submitted.notes)
            if head and isinstance(submitted, SubmitCodeReview):
                findings += [_pinned(run, head, each) for each in submitted.findings[:MOST_FINDINGS]]
                hand_over(run, role, submitted.hand_over)
        except NoResult as error:
            given[name] = Judgement(Verdict.UNAVAILABLE, str(error))
    verdict, notes = _together(given)
    by_repository = {name: each.verdict for name, each in given.items() if name}
    with run.attempt.transaction():
        # A resumed visit finds its verdict already given.
        if not Review.select().where(Review.task == run.task, Review.visit == run.task.visit).exists():
            said = {"commit": head, "verdict": verdict, "notes": notes, "label": _label(run)}
            stored = Review.create(task=run.task, visit=run.task.visit, by_repository=by_repository, **said)
            for finding in findings:
                finding.review = stored
                finding.save()
    return Judgement(verdict, _with_findings(notes, findings), judged)


def _by_repository(run: Run, changes: Changes) -> dict[str, Changes]:
    """In a workspace, the change to each repository by itself."""
    if not run.project.is_workspace:
        return {}
    git, (base,) = changes.git, run.repository.trees(changes.base)
    names = [each.path for each in spreading.touched(run, base, changes.head)]
    theirs = trees.subtrees(git, changes.head, names)
    return {name: Changes(git, base, trees.grafted(git, base, {name: theirs[name]})) for name in names}


def _together(given: Mapping[str, Judgement]) -> tuple[Verdict, str]:
    notes = (f"In {name} ({each.verdict}): {each.notes}" if name else each.notes for name, each in given.items())
    return min((each.verdict for each in given.values()), key=_GRAVEST_FIRST.index), "\n\n".join(notes)


def _label(run: Run) -> str:
    node, step = run.task.node, run.task.context.get("step")
    if step:
        return f"{node.label}, step {step['number']}"
    return "" if node.kind in ("plan-review", "code-review") else node.label


def _pinned(run: Run, head: str, finding: Finding) -> LineComment:
    """One that names no real line is kept, as a word on its file."""
    git, path = run.repository.git, printable(finding.path).removeprefix("./")[:4096]
    blob, text = diffs.blob(git, head, path), clipped(printable(finding.text), line_comments.LONGEST_TEXT)
    code = line_comments.quote(git, blob, finding.line) if blob and 0 < finding.line < 2**31 else None
    if code is None:
        return LineComment(task=run.task, path=path, text=text, blob="", line=0, code="")
    return LineComment(task=run.task, path=path, text=text, blob=blob, line=finding.line, code=code)


def _with_findings(notes: str, findings: Sequence[LineComment]) -> str:
    return line_comments.for_agent(notes, [Placed(each, (each.side, each.line)) for each in findings])


def _tests(run: Run, tree: str) -> str:
    ours = Check.select().where(Check.task.in_([run.task.id, run.task.owner_id]), Check.purpose == Purpose.TEST)
    check = ours.where(Check.tree == tree).order_by(Check.id.desc()).get_or_none()
    if not check:
        return "No tests have run on this change."
    return f"Fusion ran `{check.command}` on this change: it {'passed' if check.passed else 'failed'}."


def _diff(changes: Changes, call: Diff) -> str:
    with missing_is_a_mistake():
        diff = changes.patch(call.path, DIFF_IN_PROMPT)
    return diff.text + ("\n[Cut short. Read the file for the rest.]" if diff.cut else "")
