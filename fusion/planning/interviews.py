"""The verbs of an interview: from a rough idea, through one question at a time, to a draft and a task."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from fusion.errors import BadInput, NotFound, WrongState
from fusion.planning.models import MODELS_TURN, Interview, Stage, Todo
from fusion.planning.schemas import Answer, DraftChanges, NewInterview
from fusion.store import events
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import authoring, consultations, loose_files, transition
from fusion.tasks.attachments import Upload
from fusion.tasks.models import Task
from fusion.tasks.schemas import NewTask
from fusion.text import listed, one_line

JOB = "interview"

_STANDS = {
    Stage.THINKING: "is waiting for the model",
    Stage.QUESTION: "has a question open",
    Stage.DRAFT: "has reached its draft",
    Stage.SPLITTING: "is being broken down",
    Stage.SUBTASKS: "has subtasks to look over",
    Stage.DONE: "has already ended in tasks",
}


def find(interview_id: int) -> Interview:
    if not (interview := Interview.get_or_none(Interview.id == min(interview_id, 2**31))):
        raise NotFound(f"There is no interview {one_line(str(interview_id), 20)}.", "INTERVIEW_NOT_FOUND")
    return interview


def start(project: Project, new: NewInterview, files: Sequence[Upload] = ()) -> Interview:
    authoring.check(project, new)
    with transaction():
        wanted = {"idea": new.description, "priority": new.priority, "within": new.within}
        interview = Interview.create(project=project, stage="", most_questions=new.max_questions, **wanted)
        loose_files.keep(interview.subject, files)
        enter(interview, Stage.THINKING, "started", f"Began to plan: {interview.headline}")
    return interview


def answer(interview_id: int, given: Answer) -> Interview:
    """Changing an earlier answer drops all that followed from it. Giving the same answer again changes nothing."""
    with at(interview_id, *(stage for stage in Stage if stage != Stage.DONE)) as interview:
        wanted = given.question or (interview.asked if interview.stage == Stage.QUESTION else None)
        index = next((index for index, each in enumerate(interview.questions) if each["id"] == wanted), None)
        if index is None:
            raise WrongState("That question is not open any more.", "NO_SUCH_QUESTION")
        question = interview.questions[index]
        if (reply := _reply(question, given)) == question["answer"]:
            return interview
        if question["answer"]:
            interview.round, interview.enough = interview.round + 1, False
            interview.title, interview.description, interview.subtasks = "", "", []
        interview.questions = [*interview.questions[:index], {**question, "answer": reply}]
        enter(interview, Stage.THINKING, "answered", f"Answered: {one_line(question['question'])}")
    return interview


def enough(interview_id: int) -> Interview:
    with at(interview_id, Stage.THINKING, Stage.QUESTION, Stage.DRAFT) as interview:
        if not interview.enough and interview.stage != Stage.DRAFT:
            interview.enough, interview.questions = True, [each for each in interview.questions if each["answer"]]
            enter(interview, Stage.THINKING, "answered", "Asked for the draft.")
    return interview


def edit_draft(interview_id: int, changes: DraftChanges) -> Interview:
    with at(interview_id, Stage.DRAFT) as interview:
        for name, value in changes.model_dump(exclude_none=True).items():
            setattr(interview, name, value)
        save(interview)
    return interview


def create_task(interview_id: int, changes: DraftChanges) -> Interview:
    """Once, however often it is asked for."""
    with at(interview_id, Stage.DRAFT, Stage.DONE) as interview:
        if interview.stage == Stage.DRAFT:
            interview = edit_draft(interview_id, changes)
            new = {"title": interview.title, "description": interview.description, "priority": interview.priority}
            end_in(interview, [authoring.create(interview.project, NewTask.parse(new | interview.within))])
    return interview


def retry(interview_id: int) -> Interview:
    with at(interview_id, *MODELS_TURN) as interview:
        consultations.retry(interview.subject)
    return interview


def discard(interview_id: int) -> Interview:
    """A task that was stopped to be broken down goes on."""
    with transaction():
        interview = find(interview_id)
        if not interview.discarded:
            consultations.cancel(interview.subject)
            task = interview.original
            if task and interview.is_open and interview.paused_original and task.paused and not task.is_put_away:
                transition.set_paused(task, False)
            interview.discarded = True
            interview.save()
            events.record("interview:discarded", "Discarded.", interview.project_id, interview.subject)
    return interview


def restore(interview_id: int) -> Interview:
    with transaction():
        interview = find(interview_id)
        if interview.discarded:
            if (task := interview.original) and interview.stage != Stage.DONE:
                if other := breakdown_of(task):
                    raise WrongState(f"{task.id} has a newer breakdown, number {other.id}. Discard that one first.")
                stop_original(interview, task)
            interview.discarded = False
            enter(interview, Stage(interview.stage), "restored", "Restored.")
    return interview


def breakdown_of(task: Task) -> Interview | None:
    return Interview.get_or_none(Interview.original == task, ~Interview.discarded, Interview.stage != Stage.DONE)


def stop_original(interview: Interview, task: Task) -> None:
    if task.is_put_away:
        raise WrongState(f"{task.id} is finished or put away, so it cannot be broken down.", "TASK_FINISHED")
    interview.paused_original = not task.paused
    if not task.paused:
        transition.set_paused(task, True)


@contextmanager
def at(interview_id: int, *stages: Stage) -> Iterator[Interview]:
    """A transaction on an interview that is at one of these stages."""
    with transaction():
        interview = find(interview_id)
        if interview.discarded or interview.stage not in stages:
            stands = "has been discarded" if interview.discarded else _STANDS[Stage(interview.stage)]
            raise WrongState(f"That cannot be done now: interview {interview.id} {stands}.", "WRONG_STAGE")
        yield interview


def enter(interview: Interview, stage: Stage, what: str, text: str) -> None:
    """The one way from stage to stage. The change, its event and the model's job commit together."""
    interview.stage, interview.since = stage, time.time()
    interview.save()
    if stage in MODELS_TURN:
        consultations.begin(JOB, interview.subject, interview.project_id)
    else:
        consultations.cancel(interview.subject)
    events.record(f"interview:{what}", text, interview.project_id, interview.subject)


def end_in(interview: Interview, tasks: Sequence[Task]) -> None:
    interview.tasks = [task.id for task in tasks]
    loose_files.move(interview.subject, tasks)
    Todo.update(task=tasks[-1]).where(Todo.interview == interview, Todo.task.is_null()).execute()
    enter(interview, Stage.DONE, "ended", f"Became {listed(interview.tasks)}.")


def save(interview: Interview) -> None:
    """For an edit, which is saved too often to be an event."""
    interview.save()
    announce(Change(interview.project_id, interview.subject))


def _reply(question: dict[str, Any], given: Answer) -> dict[str, Any]:
    if given.you_decide:
        return {"chosen": [], "text": "", "youDecide": True}
    if unknown := [each for each in given.chosen if each not in question["options"]]:
        raise BadInput(f"“{one_line(unknown[0], 60)}” is not one of the options. Give it as text.")
    chosen = [each for each in question["options"] if each in given.chosen]
    if len(chosen) > 1 and not question["multiple"]:
        raise BadInput("This question takes one option.")
    if not chosen and not given.text.strip():
        raise BadInput("Choose an option, write an answer, or let the model decide.")
    return {"chosen": chosen, "text": given.text.strip(), "youDecide": False}
