"""A workflow's own commands and script files. They run in the task's worktree, in the sandbox that its agents have."""

import io
import json
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

from fusion.errors import BadInput
from fusion.pipeline import commands, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Ran, Tested
from fusion.repo.branch import Leftovers
from fusion.repo.files import CommitFiles
from fusion.repo.worktree import delete
from fusion.sandbox.shell import Shell
from fusion.tasks.evidence import Purpose
from fusion.text import one_line
from fusion.workflow import approvals
from fusion.workflow.outcomes import Ask, Hold

LARGEST_OUTPUT = 100_000

_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".cjs": "node", ".sh": "bash", ".rb": "ruby"}


def require_approval(run: Run) -> None:
    if unapproved := approvals.pending(run.task.graph, run.task.node):
        asked = f"The workflow {run.task.graph.name} wants to run a command that you have not approved:"
        raise Hold(Ask.COMMAND, "\n\n".join([asked, *unapproved]))


def command(run: Run, text: str, timeout: int, keep: bool) -> Tested:
    """With `keep`, the files that it changes become part of the work."""
    if failed := workspace.prepare(run):
        return failed
    run.attempt.report(one_line(text))
    with _leaving(run, keep):
        done = _shell(run).run(text, timeout or run.settings.command_timeout)
    if keep:
        run.note_head(run.branch.checkpoint(run.task.node.label), run.task.node.label)
    return commands.record(run, Purpose.SCRIPT, run.repository.trees(run.head)[0], text, done)


def file(run: Run, path: str, given: Mapping[str, Any], timeout: int) -> Ran:
    """The file is the target's, where no agent can rewrite it. It reads JSON and prints JSON."""
    try:
        source = CommitFiles(run.repository.git, run.target_tip).read(path)
    except BadInput:
        raise Hold(Ask.ERROR, f"{run.settings.target_branch} has no file {path}. Commit it, and try again.") from None
    if failed := workspace.prepare(run):
        return Ran(failed, "")
    task, folder = run.task, run.project.folder / "scripts" / run.task.id.lower()
    about = {"id": task.id, "title": task.headline, "description": task.description, "head": task.head}
    words = _stage(folder, PurePosixPath(path), source, {"task": {**about, "base": task.base}, **given})
    run.attempt.report(one_line(path))
    seconds = timeout or run.settings.command_timeout
    try:
        with _leaving(run, keep=False), _shell(run, folder).attach(words, seconds) as it:
            printed = io.BufferedReader(it.stdout).read(LARGEST_OUTPUT + 1)  # type: ignore[type-var]
            if len(printed) > LARGEST_OUTPUT:
                raise Hold(Ask.ERROR, f"{path} printed over {LARGEST_OUTPUT:,} bytes, the limit.")
            done = it.finished.result()
    finally:
        delete(folder)
    text = printed.decode("utf-8-sig", "replace")
    done = replace(done, output=f"{done.output}{text}")
    return Ran(commands.record(run, Purpose.SCRIPT, run.repository.trees(run.head)[0], path, done), text)


def _stage(folder: Path, path: PurePosixPath, source: bytes, given: Mapping[str, Any]) -> list[str]:
    """Returns the command. The script's folder holds nothing else that it could import."""
    interpreter = [] if source.startswith(b"#!") and path.suffix not in _INTERPRETERS else _interpreter(path)
    delete(folder)
    folder.mkdir(parents=True)
    script, its_input = folder / f"script{path.suffix}", folder / "input"
    script.write_bytes(source)
    script.chmod(0o700)
    its_input.write_text(json.dumps(given))
    return ["sh", "-c", 'exec "$@" < "$0"', str(its_input), *interpreter, str(script)]


def _interpreter(path: PurePosixPath) -> list[str]:
    if path.suffix not in _INTERPRETERS:
        raise Hold(Ask.ERROR, f"{path} must start with #!, or end in one of {', '.join(_INTERPRETERS)}.")
    return [_INTERPRETERS[path.suffix]]


def _leaving(run: Run, keep: bool) -> AbstractContextManager[None]:
    return nullcontext() if keep else run.branch.lent(Leftovers.SET_ASIDE)


def _shell(run: Run, *readable: Path) -> Shell:
    """The task's words reach a command only as variables."""
    task, shell = run.task, run.shell(run.branch.worktree, readable=readable)
    fields = {f"FUSION_FIELD_{name.upper().replace('-', '_')}": str(value) for name, value in task.fields.items()}
    about = {"FUSION_TASK_ID": task.owner_id, "FUSION_TASK_TITLE": task.headline, "FUSION_BASE": task.base or ""}
    return replace(shell, policy=replace(shell.policy, env={**shell.policy.env, **about, **fields}))
