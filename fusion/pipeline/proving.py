"""Running a task's tests in the clean checkout without the rest of its work, and then with it."""

import re
import shlex
import tomllib
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import cache

from fusion.pipeline import clean_checkout, commands, workspace
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Proof, SortedFiles, Tested
from fusion.repo import diffs, grafting
from fusion.resources import CONFIG
from fusion.sandbox.shell import require_sandbox
from fusion.tasks import evidence
from fusion.tasks.evidence import Check, Purpose
from fusion.tasks.models import Task

_TAKES_NAMES = re.compile(r"\$\{?[@*1-9]")


def sort_files(run: Run, tests: Sequence[str], fixtures: Sequence[str]) -> SortedFiles:
    if not (run.task.head or run.task.commit):
        return SortedFiles()
    (base, head), git, usual = _span(run), run.repository.git, _usual()

    def matching(globs: Sequence[str]) -> set[str]:
        return grafting.matching(git, base, head, globs)

    never_run = matching(fixtures or usual["never_run"])
    cases = matching(tests) if tests else matching(usual["tests"]) - never_run
    for_tests = cases | never_run | matching(() if fixtures else usual["fixtures"])
    files = diffs.changed_files(git, base, head)
    every = {path for file in files for path in (file.old_path, file.path)}
    written = {file.path for file in files if file.status != "D" and file.old_blob != file.new_blob}
    code = every - for_tests - matching(usual["docs"])
    parts = (cases & written, (for_tests - cases) & written, for_tests - written, code)
    return SortedFiles(*(tuple(sorted(part)) for part in parts))


def prove(run: Run, files: SortedFiles, command: str | None) -> Proof:
    require_sandbox(run.settings.allow_unsandboxed)
    base, head = _span(run)
    narrowed = _narrowed(run, command, files.tests) if command else run
    grafted = grafting.graft(run.repository, base, head, {*files.tests, *files.fixtures, *files.moved})
    old = _tested(narrowed, grafted, Purpose.OLD_CODE)
    if old.passed:
        return Proof(old)
    new = _tested(narrowed, head, Purpose.NEW_CODE) if command else _tested_for_landing(run, head)
    if not new.passed:
        return Proof(old, new)
    if command:  # The base is tried with the same command, on those of the files that it has.
        had = [path for path in files.tests if diffs.blob(run.repository.git, base, path)]
        if not had and _TAKES_NAMES.search(command):
            return Proof(old, new)
        run = _narrowed(run, command, had)
    return Proof(old, new, clean_checkout.target_is_red(run, base))


def _span(run: Run) -> tuple[str, str]:
    head = workspace.readable(run)
    return f"{head}^" if run.task.commit else run.branch.base(head), head


def _narrowed(run: Run, command: str, names: Sequence[str]) -> Run:
    """With that for its test command, so that no result is taken for one of the project's own.

    Each name starts with ./, or one could pass for an option.
    """
    narrowed, arguments = copy(run), shlex.join(["set", "--", *(f"./{name}" for name in names)])
    narrowed.settings = replace(run.settings, test_command=f"{arguments}\n{command}")
    return narrowed


def _tested(run: Run, commit: str, purpose: Purpose) -> Tested:
    """The result that was hoped for holds for good, so a round that changes only the code does not repeat the old."""
    (tree,) = run.repository.trees(commit)
    known = _latest(run, tree, purpose)
    if known and (known.passed or (purpose is Purpose.OLD_CODE and not commands.as_tested(known).timed_out)):
        return _cited(run, known, purpose)
    return clean_checkout.test(run, commit, tree, [run.task.shown_on], purpose)


def _tested_for_landing(run: Run, head: str) -> Tested:
    """The project's command on the task's own tree, which is the very run that a landing of this tree needs."""
    (tree,) = run.repository.trees(head)
    result = clean_checkout.known(run, tree, run.task.arrived_at) or clean_checkout.test(run, head, tree, [run.task.id])
    known = evidence.latest_clean(run.project, tree, evidence.recipe(run.settings))
    return _cited(run, known, Purpose.NEW_CODE) if known and not result.was_setup else result


def _latest(run: Run, tree: str, purpose: Purpose) -> Check | None:
    same = Check.select().join(Task).where(Check.tree == tree, Check.recipe == evidence.recipe(run.settings))
    return same.where(Check.purpose == purpose, Task.project + 0 == run.project.id).order_by(-Check.id).get_or_none()


def _cited(run: Run, known: Check, purpose: Purpose) -> Tested:
    """Among the task's evidence, even if it was run for another."""
    own = {"task": run.task.shown_on, "purpose": purpose, "together_with": []}
    if not Check.select().where(Check.task == own["task"], Check.tree == known.tree, Check.at == known.at).exists():
        with run.attempt.transaction():
            Check.create(**{**known.__data__, "id": None, **own})
    return commands.as_tested(known)


@cache
def _usual() -> dict[str, list[str]]:
    return tomllib.loads((CONFIG / "test_files.toml").read_text())
