"""Agents that a workflow gives words of its own, and that change no file: an author, and a checker."""

import hashlib
from collections.abc import Sequence
from functools import partial
from typing import Any

from pydantic import Field

from fusion.errors import BadInput
from fusion.harness import read_tools
from fusion.harness.tools import Arguments, Tool
from fusion.inputs import Words
from fusion.pipeline import agents, reviewing, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Assignment, Judgement, Written
from fusion.repo.files import CommitFiles
from fusion.tasks import changes, writings


class SubmitResult(Arguments):
    """Hand in the result."""

    text: Words = Field(max_length=writings.LONGEST, description="In Markdown")
    choice: str = ""

    def body(self) -> str:
        return self.text


def write(run: Run, assignment: Assignment, feedback: str, choices: Sequence[str]) -> Written:
    commit = workspace.readable(run)
    files = CommitFiles(run.repository.git, commit)

    def facts() -> dict[str, Any]:
        found = changes.of(run.task)
        diff = found.patch(None, reviewing.DIFF_IN_PROMPT).text if found else ""
        return {"choices": choices, "diff": diff, "reviews": reviewing.history(run.task)}

    result = agents.converse(
        run,
        "author",
        at=commit,
        tools=[*read_tools.for_commit(files), *([] if run.task.commit else [agents.ASK_USER])],
        finish=Tool("submit_result", SubmitResult, partial(_check_choice, choices)),
        facts=facts,
        feedback=feedback,
        assignment=assignment,
    )
    return Written(result.text.strip(), result.choice if choices else "")


def check(run: Run, assignment: Assignment) -> Judgement:
    """Of the change if there is one, and of the task's documents."""
    documents = hashlib.sha256(repr([(each.key, each.number) for each in writings.of(run.task)]).encode()).hexdigest()
    if run.task.head:
        return reviewing.review_code(run, assignment, judged_too=documents)
    tools = read_tools.for_commit(CommitFiles(run.repository.git, run.target_tip))
    return reviewing.review(run, "checker", tools, dict, None, documents, assignment)


def _check_choice(choices: Sequence[str], result: SubmitResult) -> str:
    if choices and result.choice not in choices:
        raise BadInput(f"The choice must be one of: {', '.join(choices)}.")
    return agents.accept(result)
