"""Starting a race, and having a reviewer rank the attempts that passed the tests."""

from functools import partial
from string import ascii_uppercase
from typing import Any

from fusion.errors import BadInput
from fusion.harness import read_tools
from fusion.harness.tools import Arguments, Tool
from fusion.pipeline import agents
from fusion.pipeline.run import Run
from fusion.repo.files import CommitFiles
from fusion.tasks import changes, races
from fusion.tasks.models import Task

DIFFS_IN_PROMPT = 120_000


class SubmitRanking(Arguments):
    """Hand in every attempt's letter, best first, and why."""

    ranking: list[str]
    notes: str = ""

    def headline(self) -> str:
        return " ".join(self.ranking)

    def body(self) -> str:
        return self.notes


def start(run: Run) -> int:
    """Returns how many attempts there are. A task that is not a race, or already has work, has none."""
    if not run.task.race or run.task.head:
        return 0
    with run.editing() as task:
        if not any(each.result == "running" for each in races.attempts(task)):  # Or a crash came between.
            races.enter_attempts(task)
    return len(task.race)


def judge(run: Run) -> str | None:
    """Adopts the best attempt, and returns its id."""
    passed = [each.task for each in races.attempts(run.task) if each.result == races.PASSED]
    if not passed:
        return None
    ranked, notes = _rank(run, passed) if len(passed) > 1 else (passed, "It is the only one that passed.")
    with run.editing() as task:
        race = {**task.context["race"], "ranking": [each.id for each in ranked], "notes": notes}
        task.context = {**task.context, "race": race}
        races.adopt(task, ranked[0], f"{ranked[0].id} won the race")
    return ranked[0].id


def _rank(run: Run, passed: list[Task]) -> tuple[list[Task], str]:
    """The reviewer sees letters, so that it cannot favour a model by its name."""
    lettered = dict(zip(ascii_uppercase, passed, strict=False))

    def facts() -> dict[str, Any]:
        limit = DIFFS_IN_PROMPT // len(passed)
        diffs = {letter: found.patch(None, limit) for letter, each in lettered.items() if (found := changes.of(each))}
        return {"diffs": diffs, "attempts": lettered}

    submitted = agents.converse(
        run,
        "judge",
        at=run.target_tip,
        tools=read_tools.for_commit(CommitFiles(run.repository.git, run.target_tip)),
        finish=Tool("submit_ranking", SubmitRanking, partial(_check, list(lettered))),
        facts=facts,
    )
    key = ", ".join(f"{letter} is {each.id}" for letter, each in lettered.items())
    return [lettered[letter] for letter in submitted.ranking], f"{submitted.notes}\n\n({key}.)".strip()


def _check(letters: list[str], call: SubmitRanking) -> str:
    if sorted(call.ranking) != letters:
        raise BadInput(f"The ranking must hold each of {', '.join(letters)} exactly once.")
    return "Received."
