"""A workspace's task, repository by repository: what it changes there, the verdict on that, and whether it landed."""

from collections.abc import Sequence
from dataclasses import dataclass

from fusion.repo import trees
from fusion.repo.diffs import FileChange
from fusion.repo.repository import Repository
from fusion.tasks import evidence, shares
from fusion.tasks.models import Task
from fusion.tasks.shares import RepositoryCommit


@dataclass(frozen=True)
class Section:
    repository: str
    files: list[FileChange]
    verdict: str | None
    is_stale: bool  # The verdict is on earlier work in this repository.
    landing: RepositoryCommit | None

    def holds(self, file: FileChange) -> bool:
        return file.path.startswith(f"{self.repository}/")

    @property
    def has_files_of_its_own(self) -> bool:
        return any(map(self.holds, self.files))


def of(task: Task, files: Sequence[FileChange]) -> list[Section]:
    """A file that has moved from one repository to another counts in both."""
    if not task.project.is_workspace or not task.head:
        return []
    git, reviews, sections = Repository(task.project).git, evidence.reviews(task), []
    landings = {each.repository: each for each in shares.commits(task.project, [task.id])[task.id]}
    for name in sorted({*(each.path for each in task.project.members), *landings}):
        own = [file for file in files if any(path.startswith(f"{name}/") for path in (file.path, file.old_path))]
        review = next((each for each in reviews if name in each.by_repository), None)
        landing = landings.get(name)
        if own or landing:
            is_open = not (landing and landing.commit)
            is_stale = bool(review and is_open and trees.changed(git, review.commit or "", task.head, [name]))
            sections.append(Section(name, own, review.by_repository[name] if review else None, is_stale, landing))
    return sections
