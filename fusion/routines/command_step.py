"""A command in the sandbox. The commands of one run share one new checkout of the target's tip."""

from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from fusion.inputs import Words
from fusion.pipeline import commands
from fusion.pipeline.run import ProjectRun
from fusion.repo.worktree import Worktree
from fusion.routines.models import RoutineRun
from fusion.routines.steps import Result, Step, StepKind, Work, register
from fusion.sandbox import process
from fusion.sandbox.shell import Shell, require_sandbox
from fusion.text import one_line


class CommandStep(Step):
    type: Literal["command"]
    command: Words = Field(max_length=20_000, title="Command")
    network: bool = Field(False, title="May use the network")
    repeatable: bool = Field(False, title="Safe to run again after a restart")


def run(step: CommandStep, work: Work) -> Result:
    place, checkout = work.place, _checkout(work.place)
    if work.row.launched and not step.repeatable:
        return Result(
            work.row.output, "Fusion stopped during the command. It may have had effect, so it was not repeated."
        )
    require_sandbox(place.settings.allow_unsandboxed)
    if not (checkout.is_whole and checkout.noted("ready")) and (failure := _prepare(work, checkout)):
        return failure
    payload = _payload_file(checkout)
    payload.write_bytes(work.run.payload)
    shell = place.shell(checkout, network=step.network, readable=[payload])
    facts = {"FUSION_PAYLOAD": str(payload), "FUSION_ROUTINE_RUN": str(work.run.id), "FUSION_TRIGGER": work.run.trigger}
    shell = replace(shell, policy=replace(shell.policy, env={**shell.policy.env, **facts}))
    place.attempt.report(one_line(step.command))
    work.store(launched=True, output="")
    done = _watched(work, shell, f'exec <"$FUSION_PAYLOAD"; {step.command}', step.timeout)
    return Result(done.output, "" if done.ok else f"The command failed ({done.ending}).")


def put_away(place: ProjectRun) -> None:
    checkout = _checkout(place)
    _payload_file(checkout).unlink(missing_ok=True)
    checkout.remove()


def _prepare(work: Work, checkout: Worktree) -> Result | None:
    place = work.place
    place.attempt.report("Making a checkout")
    commit = work.run.commit or place.target_tip
    with place.attempt.transaction():
        RoutineRun.update(commit=commit, node=place.attempt.job.node).where(RoutineRun.id == work.run.id).execute()
    checkout.create(commit)
    commands.furnish(place, checkout)
    if setup := place.settings.setup_command:
        place.attempt.report(one_line(f"Setting up: {setup}"))
        done = _watched(work, place.shell(checkout, network=True), setup, place.settings.command_timeout)
        if not done.ok:
            return Result(done.output, f"The set-up command failed ({done.ending}).")
    checkout.note("ready").write_text(commit)
    return None


def _watched(work: Work, shell: Shell, script: str, timeout: int) -> process.Finished:
    def show(output: str) -> None:
        work.store(output=output)

    return process.run(shell.launch(script), folder=shell.policy.worktree, timeout=timeout, stop=shell.stop, watch=show)


def _checkout(place: ProjectRun) -> Worktree:
    return Worktree(place.repository, place.project.folder / "worktrees" / place.attempt.job.subject)


def _payload_file(checkout: Worktree) -> Path:
    """Beside the checkout, where no command can put a link in its place."""
    return checkout.path.with_suffix(".payload")


register(StepKind("command", "Run a command", CommandStep, run, keeps_time=True))
