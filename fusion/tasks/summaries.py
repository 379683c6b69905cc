"""The evidence for a task's work in brief, and whether it still speaks of the work as it is."""

from dataclasses import dataclass
from enum import StrEnum

from fusion.harness import transcript
from fusion.repo.diffs import FileChange
from fusion.repo.git import GitError
from fusion.tasks import changes, evidence
from fusion.tasks.evidence import Check, Purpose, Review
from fusion.tasks.models import Task


class Bearing(StrEnum):
    """What a tested tree is to the task."""

    CURRENT = "current"
    COMBINED = "combined"  # The current work, on top of the target or with others of the merge queue.
    EARLIER = "earlier"


@dataclass(frozen=True)
class Summary:
    task: Task
    files: list[FileChange]
    tree: str | None
    changed_at: float
    checks: list[Check]
    reviews: list[Review]
    usage: transcript.Usage

    @property
    def test(self) -> Check | None:
        """The latest run of the tests on the current work, or else on any."""
        tests = [each for each in self.checks if each.purpose == Purpose.TEST]
        return min(tests, key=lambda each: self.bearing(each) is Bearing.EARLIER, default=None)

    @property
    def review(self) -> Review | None:
        return next((each for each in self.reviews if each.commit), None)

    def bearing(self, check: Check) -> Bearing:
        if check.tree == self.tree:
            return Bearing.CURRENT
        return Bearing.COMBINED if self.tree and check.clean and check.at >= self.changed_at else Bearing.EARLIER


def of(task: Task) -> Summary:
    """What the database knows is given even if the repository cannot be read."""
    try:
        files, tree = (found.files, found.tree) if (found := changes.of(task)) else ([], None)
    except GitError:
        files, tree = [], None
    checks, reviews = evidence.checks(task), evidence.reviews(task)
    return Summary(task, files, tree, evidence.changed_at(task), checks, reviews, task.usage)
