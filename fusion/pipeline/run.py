"""What every primitive works with: one attempt at one task."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from fusion.engine.jobs import Attempt
from fusion.repo import sharing
from fusion.repo.branch import TaskBranch
from fusion.repo.repository import Repository
from fusion.repo.worktree import Worktree
from fusion.sandbox.policy import policy_for
from fusion.sandbox.shell import Shell
from fusion.store import events, settings
from fusion.store.projects import Project
from fusion.tasks.evidence import CHECKPOINT
from fusion.tasks.models import Task


class ProjectRun:
    """As much of it as needs no task."""

    def __init__(self, attempt: Attempt, project: Project) -> None:
        self.attempt, self.project = attempt, project
        self.settings = settings.of(project)
        self.repository = Repository(project)

    @cached_property
    def target_tip(self) -> str:
        """As first seen by this attempt."""
        sharing.refresh(self.repository, self.settings.target_branch)
        return self.repository.tip(self.settings.target_branch)

    def shell(self, worktree: Worktree, *, network: bool = False, readable: Sequence[Path] = ()) -> Shell:
        network = network or self.settings.allow_network
        chosen = replace(self.settings, readable_paths=(*self.settings.readable_paths, *map(str, readable)))
        policy = policy_for(self.project, chosen, worktree.path, worktree.public_config, network=network)
        return Shell(policy, self.attempt.stop, self.settings.allow_unsandboxed)


class Run(ProjectRun):
    def __init__(self, attempt: Attempt) -> None:
        self.task: Task = Task.get_by_id(attempt.job.subject)
        super().__init__(attempt, self.task.project)
        self.branch = TaskBranch(self.project, self.task.id, self.settings.target_branch)
        self.repository = self.branch.repository
        self.seen: sharing.Seen | None = None  # A shared project's remote, as this attempt's landing found it.

    @property
    def head(self) -> str:
        assert self.task.head, "the worktree is opened first"
        return self.task.head

    def current(self) -> Task:
        """The task as it is now. A person may have edited it since the attempt began."""
        return Task.get_by_id(self.attempt.job.subject)

    @contextmanager
    def editing(self) -> Iterator[Task]:
        """Store some of the task's work, provided that this attempt still counts."""
        with self.attempt.transaction():
            self.task = self.current()
            yield self.task
            self.task.save()
            self.attempt.announce_progress()

    def fetch(self, *tasks: Task) -> None:
        """In a shared project, have their work, which another node may have done."""
        sharing.refresh(self.repository, self.settings.target_branch, *(task.head for task in tasks))

    def publish(self, head: str | None) -> None:
        """Before it is stored, so that any node can go on from what is stored."""
        if head and head != self.task.head:
            sharing.publish(self.repository, {self.task.id: head})

    def note_head(self, head: str | None, label: str = "Work in progress", *, base: str | None = None) -> None:
        self.publish(head)
        self.store_head(head, label, base=base)

    def store_head(self, head: str | None, label: str, *, base: str | None = None) -> None:
        if head and head != self.task.head:
            with self.editing() as task:
                task.head, task.base = head, base or task.base
                events.record(CHECKPOINT, label, task.project_id, task.id, commit=head, base=task.base)
