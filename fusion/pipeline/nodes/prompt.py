from dataclasses import dataclass
from typing import Annotated

from annotated_types import MaxLen

from fusion.pipeline.nodes import building, reviewing
from fusion.pipeline.visit import Assignment, Prose, Visit, Word
from fusion.workflow.graph import Id, Line
from fusion.workflow.kinds import Lane, Options, node_kind, option
from fusion.workflow.outcomes import Outcome


@dataclass(frozen=True)
class Prompt(Options):
    prompt: Prose = option("What the agent is to do. It is also given the task, its documents and earlier results.")
    coding: bool = option("It works in the task's worktree and may change files.", False)
    review: bool = option("It gives a verdict, and can ask for a revision.", False)
    skill: Line = option("A skill whose instructions it follows.", "")
    document: Id | None = option("The task document that its result is saved as.", None)
    choices: Annotated[tuple[Word, ...], MaxLen(20)] = option("It picks one, which edges match as outcome:CHOICE.", ())

    def __post_init__(self) -> None:
        if self.coding + self.review + bool(self.document or self.choices) > 1:
            raise ValueError("can have only one of: coding, review, or a document and choices")

    def needs(self) -> tuple[Lane, str]:
        return (Lane.WORK, "executor") if self.coding else (Lane.AGENT, "reviewer" if self.review else "planner")


@node_kind("prompt", Lane.AGENT, options=Prompt, yields=("success", "failure", *reviewing.VERDICTS))
def prompt(visit: Visit) -> Outcome:
    """An agent does what you write. Unless it is coding, it only reads."""
    options = visit.options(Prompt)
    assignment = Assignment(options.prompt, options.skill)
    if options.review:
        return reviewing.judged(visit, visit.do.check(assignment))
    if options.coding:
        return building.built(visit, visit.do.execute(visit.feedback, assignment))
    written = visit.do.write(assignment, visit.feedback, options.choices)
    if options.document:
        visit.do.write_document(options.document, written.text)
    kept = visit.keeping(written.choice or ("" if options.document else written.text))
    note = f"{visit.node.label}: {written.choice or 'finished'}."
    return Outcome(True, note, value=written.choice or None, patch={**kept, "feedback": ""})
