from dataclasses import dataclass
from typing import Annotated

from annotated_types import Len, MaxLen

from fusion.pipeline.visit import Command, Proof, SortedFiles, Visit
from fusion.text import clipped, listed
from fusion.workflow.kinds import Lane, Options, node_kind, option
from fusion.workflow.outcomes import Outcome

EXCERPT = 2500

Globs = Annotated[tuple[Annotated[str, Len(1, 200)], ...], MaxLen(100)]

_VALUES = ("proved", "passes-on-old", "no-tests", "no-code", "inconclusive")
_NARROWER = 'In place of the test command. It gets the changed test files as "$@".'


@dataclass(frozen=True)
class Prove(Options):
    command: Command | None = option(_NARROWER, None, is_command=True)
    tests: Globs = option("Globs for test files, in place of the usual ones.", ())
    fixtures: Globs = option("Globs for the fixtures and data of tests, in place of the usual ones.", ())


@node_kind("prove", Lane.SLOT, options=Prove, yields=("success", "failure", *(f"outcome:{each}" for each in _VALUES)))
def prove(visit: Visit) -> Outcome:
    """Runs the task's new tests against the old code, to show that they fail there and pass now."""
    options = visit.options(Prove)
    files = visit.do.sort_files(options.tests, options.fixtures)
    if not files.code:
        note = "Nothing to prove: it changes no code, only tests or docs."
        return Outcome(True, note, value="no-code", patch=visit.keeping(note))
    if not (files.tests or files.fixtures):
        return _unproven(visit, "no-tests", "it changes code, and adds or changes no test file.")
    command = options.command if files.tests else None  # It would have no file to run.
    if not (command or visit.settings.test_command):
        return _unproven(visit, "inconclusive", "there is no test command. Set testCommand in Settings.")
    return _judged(visit, files, visit.do.prove(files, command))


def _judged(visit: Visit, files: SortedFiles, proof: Proof) -> Outcome:
    old, new, names = proof.old, proof.new, listed(files.tests or files.fixtures)
    if not new:
        note = f"Not proven: the tests in {names} pass on the old code too."
        visit.do.flag(note)
        patch = {**visit.keeping(note), "feedback": visit.do.feedback("passes_on_old", check=old, files=files)}
        return Outcome(False, note, value="passes-on-old", patch=patch, judged=old.tree)
    if not new.passed:
        note = f"Not proven: {'set-up fails' if new.was_setup else 'the tests fail'} with the change ({new.ending})."
        visit.do.flag(note)
        patch = {**visit.keeping(note), "feedback": visit.do.feedback("fails_clean", check=new)}
        return Outcome(False, note, patch=patch, judged=new.tree)
    if proof.base_is_red:
        return _unproven(visit, "inconclusive", "the old code fails even without the new tests.")
    if old.was_setup or old.timed_out:
        what = f"set-up failed on the old code ({old.ending})" if old.was_setup else f"the old code {old.ending}"
        return _unproven(visit, "inconclusive", f"{what}, so no test was seen to fail.")
    note = f"With {names}, the tests fail on the old code ({old.ending}) and pass on the new."
    shown = f"{note} On the old code they printed:\n{clipped(old.output.strip(), EXCERPT)}"  # For reviewers to weigh.
    return Outcome(True, note, value="proved", patch=visit.keeping(shown))


def _unproven(visit: Visit, value: str, why: str) -> Outcome:
    """The task goes on with a flag, unless the workflow sends it back for that value."""
    visit.do.flag(note := f"Not proven: {why}")
    edge = visit.graph.edge(visit.node.id, f"outcome:{value}")
    told = {"feedback": visit.do.feedback("unproven", note=note)} if edge and edge.rework is not None else {}
    return Outcome(True, note, value=value, patch={**visit.keeping(note), **told})
