"""What the model hands in, and the engine's check of its evidence."""

from collections.abc import Callable
from functools import cache
from typing import Annotated, TypeVar

from pydantic import AfterValidator, Field

from fusion.errors import BadInput
from fusion.harness.tools import Arguments
from fusion.inputs import Words
from fusion.insights.models import Category, Impact, Insight
from fusion.insights.schemas import Plain
from fusion.repo.files import CommitFiles
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.text import counted, one_line

MOST_FINDINGS = 12
MOST_CITED = 8
SHORTEST_QUOTE = 12

Cited = TypeVar("Cited")
Line = Annotated[Words, AfterValidator(lambda text: one_line(text, 200))]
Path = Annotated[Plain, Field(max_length=4096), AfterValidator(lambda path: path.removeprefix("./"))]
TaskId = Annotated[Plain, Field(max_length=40), AfterValidator(str.upper)]
Quote = Annotated[Plain, Field(max_length=400), AfterValidator(lambda text: " ".join(text.split()))]


class Place(Arguments):
    path: Path
    line: int | None = Field(None, ge=1)


class Finding(Arguments):
    known: int | None = Field(None, ge=1, lt=2**31, description="The number of the known insight that this repeats")
    category: Category
    impact: Impact = Impact.NORMAL
    title: Line
    detail: Plain = Field(max_length=3000, description="What you found and why it matters, in Markdown")
    suggestion: Plain = Field("", max_length=3000, description="What to do, as a task for an agent")
    files: list[Place] = Field(default_factory=list, max_length=MOST_CITED)
    tasks: list[TaskId] = Field(default_factory=list, max_length=MOST_CITED, description="Such as FN-1")
    quotes: list[Quote] = Field(default_factory=list, max_length=3, description="From <memory>, word for word")

    @property
    def has_evidence(self) -> bool:
        return bool(self.files or self.tasks or self.quotes)


class SubmitInsights(Arguments):
    """Hand in the insights. There may be none."""

    summary: Plain = Field(max_length=1000, description="A sentence or two on what you looked at")
    insights: list[Finding] = Field(max_length=MOST_FINDINGS)

    def body(self) -> str:
        return "\n".join(each.title for each in self.insights)


class Checker:
    def __init__(self, project: Project, files: CommitFiles, memory: str) -> None:
        self.project, self.files, self.memory = project, files, " ".join(memory.split()).casefold()
        self.names = set(files.names)
        self.lines_in = cache(self._lines_in)
        self.has_warned = False

    def accept(self, submitted: SubmitInsights) -> str:
        """The model gets one chance to mend its evidence. After that, one bad citation must not lose the whole run."""
        problems: list[str] = []
        for finding in submitted.insights:
            self.sifted(finding, problems.append)
        if problems and not self.has_warned:
            self.has_warned = True
            raise BadInput("\n".join([*dict.fromkeys(problems), "Mend or drop these, and hand in all of them again."]))
        return "Received."

    def sifted(self, finding: Finding, complain: Callable[[str], None] = lambda problem: None) -> Finding:
        """With only what exists."""

        def sound(cited: list[Cited], problem_of: Callable[[Cited], str]) -> list[Cited]:
            kept = []
            for each in cited:
                if problem := problem_of(each):
                    complain(problem)
                elif each not in kept:
                    kept.append(each)
            return kept

        if not finding.has_evidence:
            complain(f"“{finding.title}” cites no file, task or quote.")
        checked = {
            "known": next(iter(sound([finding.known] if finding.known else [], self._insight_problem)), None),
            "files": sound(finding.files, self._place_problem),
            "tasks": sound(finding.tasks, self._task_problem),
            "quotes": sound(finding.quotes, self._quote_problem),
        }
        return finding.model_copy(update=checked)

    def _insight_problem(self, number: int) -> str:
        exists = Insight.select().where(Insight.id == number, Insight.project == self.project).exists()
        return "" if exists else f"There is no known insight {number}."

    def _place_problem(self, place: Place) -> str:
        if place.path not in self.names:
            return f"There is no file {one_line(place.path)}."
        if place.line and place.line > self.lines_in(place.path):
            return f"{place.path} has {counted(self.lines_in(place.path), 'line')}, and no line {place.line}."
        return ""

    def _task_problem(self, task_id: str) -> str:
        exists = Task.select().where(Task.id == task_id, Task.project == self.project, ~Task.deleted).exists()
        return "" if exists else f"There is no task {task_id} in this project."

    def _quote_problem(self, quote: str) -> str:
        if len(quote) < SHORTEST_QUOTE:
            return f"“{quote}” is too short to be evidence."
        return "" if quote.casefold() in self.memory else f"<memory> does not say “{one_line(quote)}”."

    def _lines_in(self, path: str) -> int:
        try:
            return len(self.files.read(path).splitlines())
        except BadInput:  # A submodule has a name and no lines.
            return 0
