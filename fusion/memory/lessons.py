"""What a task was sent back for, and what its workflow wrote down, noted for the tasks after it. No model is asked."""

import re
from contextlib import suppress

from fusion.errors import BadInput
from fusion.memory import notes, passages
from fusion.pipeline import telling
from fusion.pipeline.run import Run
from fusion.store import settings
from fusion.tasks import evidence, line_comments, transition
from fusion.tasks.evidence import Review
from fusion.tasks.models import Task
from fusion.text import listed, one_line
from fusion.workflow.kinds import Lane
from fusion.workflow.outcomes import Outcome

DOCUMENT = "lessons"

_TELLING = re.compile(r"fail|error|assert|panic|not ok", re.IGNORECASE)
_DURATION = re.compile(r"\d[\d.]* ?m?s\b")  # It would make each run's output a new lesson.


def learn(task: Task, outcome: Outcome) -> None:
    if not outcome.judged or not notes.are_taken(task.project, settings.of(task.project)):
        return
    if review := Review.get_or_none(Review.task == task, Review.visit == task.visit):
        label, text = f"lesson from the review of its {'code' if review.commit else 'plan'}", _asked_for(review)
    elif task.kind.lane is Lane.LANDING:
        label, text = "lesson from a failed landing", _what_failed(task, outcome)
    else:
        return
    if text.strip():
        with suppress(BadInput):  # It has left as many as a task may.
            notes.take(task, label, text)


def take_in(run: Run, key: str, text: str) -> None:
    """Each point is a note of its own, so that a task is shown only those that concern it."""
    if key == DOCUMENT and notes.are_taken(run.project, run.settings):
        with suppress(BadInput):
            for point in passages.of(key, text):
                if words := passages.unmarked(point.text):
                    notes.take(run.task, "lesson that it wrote down", words, role="author")


def _asked_for(review: Review) -> str:
    return " ".join([review.notes, *(f"{each.path}: {each.text}" for each in line_comments.findings(review))])


def _what_failed(task: Task, outcome: Outcome) -> str:
    if files := outcome.patch.get("conflicts"):
        return f"Other work changed {listed(files)} at the same time, which caused a conflict. Keep edits there narrow."
    failed = next((each for each in evidence.checks(task) if not each.passed), None)
    lines = failed.output.strip().splitlines() if failed else []
    telling = [line for line in lines if _TELLING.search(line)] or lines
    said = " / ".join(_DURATION.sub("…", one_line(line, 140)) for line in telling[-3:])
    return f"{outcome.note} {said}"


transition.ON_SETBACK.append(learn)
telling.ON_DOCUMENT.append(take_in)
