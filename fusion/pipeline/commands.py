"""The commands that the engine itself runs in a checkout, and the evidence that they leave."""

from collections.abc import Sequence

from fusion.pipeline.run import ProjectRun, Run
from fusion.pipeline.visit import Tested
from fusion.repo import copies, submodules
from fusion.repo.worktree import Worktree
from fusion.sandbox.process import Finished
from fusion.tasks import evidence
from fusion.tasks.evidence import Check, Purpose
from fusion.text import listed, one_line
from fusion.workflow.outcomes import Ask, Hold


def furnish(run: ProjectRun, worktree: Worktree) -> None:
    """Give a checkout what it needs and git does not put there."""
    submodules.fill(worktree, run.repository.ref(run.settings.target_branch), run.project.folder / "submodules")
    copies.copy_in(worktree, run.settings.copy_files)


def check(run: Run, worktree: Worktree, purpose: Purpose, tree: str, *, batch: Sequence[str] = ()) -> Tested:
    """Run the test or set-up command. `batch` names the tasks that a clean checkout is being tested for."""
    is_setup = purpose is Purpose.SETUP
    command = run.settings.setup_command if is_setup else run.settings.test_command
    together = f"{listed(batch)} together: " if len(batch) > 1 else ""
    run.attempt.report(
        one_line(f"{run.settings.target_branch} by itself: " * (purpose is Purpose.TARGET) + together + command)
    )
    done = run.shell(worktree, network=is_setup).run(command, run.settings.command_timeout)
    return record(run, purpose, tree, command, done, batch)


def record(run: Run, purpose: Purpose, tree: str, command: str, done: Finished, batch: Sequence[str] = ()) -> Tested:
    result = {"passed": done.ok, "tree": tree, "command": command, "ending": done.ending, "output": done.output}
    facts = {"purpose": purpose, "clean": bool(batch), "seconds": done.seconds, "recipe": evidence.recipe(run.settings)}
    with run.attempt.transaction():
        for task_id in batch or [run.task.id]:
            others = [each for each in batch if each != task_id]
            row = Check.create(task=task_id, together_with=others, **result, **facts)
    return as_tested(row)


def failed_setup(result: Tested) -> Hold:
    """The card quotes its last line. That of npm only names a log file."""
    lines = [line for line in result.output.strip().split("\n") if "A complete log of this run" not in line]
    return Hold(Ask.SETUP, f"The set-up command failed ({result.ending}). {one_line(''.join(lines[-1:]), 200)}".strip())


def as_tested(row: Check) -> Tested:
    return Tested(row.passed, row.tree, row.command, row.ending, row.output, was_setup=row.purpose == Purpose.SETUP)
