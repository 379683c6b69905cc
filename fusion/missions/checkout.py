"""The validator's shell: a throw-away checkout in which every command starts from the commit, and is recorded."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from pydantic import Field

from fusion.harness.work_tools import LONGEST_TIMEOUT, Bash
from fusion.pipeline import commands, workplaces
from fusion.pipeline.run import Run
from fusion.repo.worktree import Worktree, delete
from fusion.sandbox.shell import require_sandbox
from fusion.tasks.evidence import Check, Purpose
from fusion.text import listed


class RunCommand(Bash):
    """Run a shell command in a clean checkout. Afterwards its processes end, and all that it wrote is undone
    except for files that git ignores. Only commands that are run with this tool can be cited."""

    timeout: int = Field(300, description=f"Seconds, at most {LONGEST_TIMEOUT}")


@dataclass(frozen=True)
class Checkout:
    run: Run
    worktree: Worktree
    tree: str

    def use(self, call: RunCommand) -> str:
        """A command that changed tracked files did not run on the commit's tree, and is recorded with none."""
        done = self.run.shell(self.worktree).run(call.command, min(max(call.timeout, 1), LONGEST_TIMEOUT))
        changed = self._put_back()
        commands.record(self.run, Purpose.SCRIPT, "" if changed else self.tree, call.command, done)
        spoiled = f" It changed {listed(changed)}, which is undone, so it is no evidence." if changed else ""
        return f"[Run {label(call.command)}: {done.ending}.{spoiled}]\n{done.output}".strip()

    def runs(self) -> dict[str, Check]:
        """By label. Of a command that was run again, only the last run counts."""
        ours = Check.select().where(Check.task == self.run.task.id, Check.purpose == Purpose.SCRIPT)
        return {label(each.command): each for each in ours.where(Check.tree.in_([self.tree, ""])).order_by(Check.id)}

    def _put_back(self) -> list[str]:
        self.worktree.recover()
        if changed := self.worktree.listed("--modified"):
            self.worktree.restore_tracked()
        for path in self.worktree.listed("--others", "--directory"):
            delete(self.worktree.path / os.fsdecode(path))
        return [path.decode(errors="replace") for path in changed]


def label(command: str) -> str:
    """The same for the same command, so that an agent which repeats itself is still seen to."""
    return hashlib.sha256(command.encode(errors="replace")).hexdigest()[:6]


@contextmanager
def opened(run: Run, commit: str) -> Iterator[Checkout]:
    require_sandbox(run.settings.allow_unsandboxed)
    checkout, (tree,) = workplaces.for_trying(run), run.repository.trees(commit)
    try:
        checkout.create(commit)
        commands.furnish(run, checkout)
        if run.settings.setup_command:
            if not (result := commands.check(run, checkout, Purpose.SETUP, tree)).passed:
                raise commands.failed_setup(result)
            checkout.restore_tracked()
            checkout.exclude(checkout.listed("--others", "--directory"))
        yield Checkout(run, checkout, tree)
    finally:
        checkout.remove()
