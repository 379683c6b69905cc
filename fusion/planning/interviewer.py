"""The model's side of an interview: the next question, the draft, or the subtasks."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from fusion.engine.engine import Conclusion
from fusion.harness import prompts
from fusion.harness.tools import Arguments, Tool
from fusion.inputs import Words
from fusion.pipeline import agents, consulting
from fusion.pipeline.consulting import Consulting
from fusion.planning import breakdowns, interviews
from fusion.planning.models import SUBJECT, Interview, Stage
from fusion.planning.schemas import MOST_SUBTASKS, Subtask
from fusion.tasks import attachments, authoring, loose_files, plans
from fusion.text import counted, one_line

Line = Annotated[Words, AfterValidator(lambda text: one_line(text, 300))]
Text = Annotated[Words, Field(max_length=50_000)]


class Question(Arguments):
    question: Line
    why: str = Field("", max_length=2000, description="What you found in the repository that makes this matter")
    options: list[Line] = Field(default_factory=list, max_length=8, description="None for an answer in free text")
    multiple: bool = Field(False, description="Whether several options may be chosen")


class Draft(Arguments):
    title: Line
    description: Text


class SubmitStep(Arguments):
    """Hand in either your next question or the draft of the task."""

    question: Question | None = None
    draft: Draft | None = None

    @model_validator(mode="after")
    def _is_one_thing(self) -> Self:
        if bool(self.question) == bool(self.draft):
            raise ValueError("needs either a question or a draft")
        return self


class SubmitLastStep(Arguments):
    """Hand in the draft of the task. No question is left."""

    draft: Draft


class Part(Draft):
    depends_on: list[Annotated[int, Field(ge=1, le=MOST_SUBTASKS)]] = Field(
        default_factory=list, max_length=MOST_SUBTASKS, description="Places in this list, counted from 1"
    )


class SubmitSubtasks(Arguments):
    """Hand in the subtasks."""

    subtasks: list[Part] = Field(min_length=1, max_length=MOST_SUBTASKS)

    def numbered(self) -> list[Subtask]:
        return [
            Subtask(id=place, title=each.title, description=each.description, dependencies=each.depends_on)
            for place, each in enumerate(self.subtasks, 1)
        ]


@dataclass(frozen=True)
class Aim:
    """What an interview is to end in. The two steps differ from those of a task only in their `draft`."""

    role: str
    step: type[SubmitStep]
    last_step: type[SubmitLastStep]
    drafted: Callable[[Interview, Any], None]


def take_turn(run: Consulting) -> Conclusion:
    interview = interviews.find(int(run.subject.removeprefix(SUBJECT)))
    return _split(run, interview) if interview.stage == Stage.SPLITTING else _interview(run, interview)


def _interview(run: Consulting, interview: Interview) -> Conclusion:
    left = 0 if interview.enough else interview.most_questions - len(interview.questions)
    facts, aim = {"interview": interview, "left": left}, AIMS[interview.aim]
    ask = partial(
        run.ask,
        aim.role,
        lambda: prompts.render("interviewer_opening", files=run.overview(), **facts),
        files=loose_files.of(run.subject),
        key=str(interview.round),
        follow_up=prompts.render("_answers", **facts),
    )
    if left <= 0:
        return partial(aim.drafted, interview, ask(finish=Tool("submit_step", aim.last_step, agents.accept)).draft)
    step = ask(finish=Tool("submit_step", aim.step, agents.accept))
    if step.draft:
        return partial(aim.drafted, interview, step.draft)
    assert step.question, "a step is one or the other"
    return partial(_asked, interview, step.question)


def _split(run: Consulting, interview: Interview) -> Conclusion:
    task = interview.original

    def opening() -> str:
        notes = [each.text for each in authoring.messages_after(task, 0)] if task else []
        plan = task and plans.of(task)
        return prompts.render("splitter_opening", work=task or interview, plan=plan, notes=notes, files=run.overview())

    files = attachments.of(task) if task else loose_files.of(run.subject)
    proposed = run.ask("splitter", opening, files=files, finish=Tool("submit_subtasks", SubmitSubtasks, _check))
    return partial(_proposed, interview, proposed.numbered())


def _check(proposed: SubmitSubtasks) -> str:
    breakdowns.check(proposed.numbered())
    return agents.accept(proposed)


def _asked(interview: Interview, question: Question) -> None:
    interview.asked += 1
    asked = {**question.model_dump(), "options": list(dict.fromkeys(question.options))}
    interview.questions = [*interview.questions, {"id": interview.asked, **asked, "answer": None}]
    interviews.enter(interview, Stage.QUESTION, "asked", question.question)


def _drafted(interview: Interview, draft: Draft) -> None:
    interview.title, interview.description = draft.title, draft.description
    interviews.enter(interview, Stage.DRAFT, "drafted", f"Drafted: {draft.title}")


def _proposed(interview: Interview, subtasks: list[Subtask]) -> None:
    interview.subtasks = [each.model_dump() for each in subtasks]
    interviews.enter(interview, Stage.SUBTASKS, "proposed", f"Proposed {counted(len(subtasks), 'subtask')}.")


AIMS = {"task": Aim("interviewer", SubmitStep, SubmitLastStep, _drafted)}
JOB_KIND = consulting.job_kind(interviews.JOB, take_turn)
