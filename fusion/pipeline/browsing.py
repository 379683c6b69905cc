"""Opening a task's work in a browser: its pages at each width, their screenshots, and what went wrong on them."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from fusion.pipeline import browser_checker, commands, workspace
from fusion.pipeline.chromium import actions, stage
from fusion.pipeline.chromium.actions import Action
from fusion.pipeline.chromium.devtools import DevTools, Ended, Trouble
from fusion.pipeline.chromium.findings import Findings
from fusion.pipeline.chromium.tab import Tab
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Browsed, Tested, Tour
from fusion.repo.branch import Leftovers
from fusion.tasks import attachments, evidence
from fusion.tasks.attachments import Upload
from fusion.tasks.evidence import Check, Purpose
from fusion.text import clipped, counted, one_line

LOG = 4000


def browse(run: Run, tour: Tour) -> Browsed | str:
    try:
        return _browse(run, tour)
    except stage.NoBrowser as lack:
        return str(lack)


def _browse(run: Run, tour: Tour) -> Browsed:
    chromium, findings, review, began = stage.find_chromium(), Findings(tour.ignore), None, time.monotonic()
    if failed := workspace.prepare(run):
        _attach(run, [])
        return Browsed(failed, [f"Set-up failed ({failed.ending})."])
    run.attempt.report(one_line(command := run.settings.preview_command))
    shell, shots, names = run.shell(run.branch.worktree), list[Upload](), None
    with run.branch.lent(Leftovers.SET_ASIDE), stage.opened(shell, chromium, command) as it:
        try:
            with _noting(findings):
                findings.origin = it.origin(tour.timeout)
                for width in tour.widths:
                    _look(run, it.devtools, findings, tour, width, shots.append)
            if tour.prompt and not findings.problems:
                names = _attach(run, shots)
                review = browser_checker.check(run, it.devtools, findings, tour, _report(findings, names))
            end = it.close()
        except Ended as why:
            run.attempt.stop.check()
            if said := (end := it.close()).last_words:
                failure = f"{chromium} failed in the sandbox. {str(why) or said}"
                raise stage.NoBrowser(f"{failure} If that keeps happening, put another build on the PATH.") from None
            findings.problems[f"The preview command ended ({end.server})."] = ""
    names = _attach(run, shots) if names is None else names
    check = _record(run, findings, names, end.log, time.monotonic() - began)
    return Browsed(check, list(findings.problems), _report(findings, names), names, review)


def _look(
    run: Run, devtools: DevTools, findings: Findings, tour: Tour, width: int, keep: Callable[[Upload], None]
) -> None:
    """A page on which an action failed is shown as it then stood."""
    tab = Tab(devtools, findings, width)
    for number, path in enumerate(tour.paths):
        run.attempt.report(one_line(f"{path} at {width} px"))
        with _noting(findings):
            tab.do(Action("open", path))
            for line in () if number else tour.actions:
                tab.do(actions.parse(line))
        name = "-".join(re.findall(r"\w+", path))[:60] or "home"
        keep(attachments.upload(f"{name}-{width}.png", tab.screenshot()))
    tab.close()


@contextmanager
def _noting(findings: Findings) -> Iterator[None]:
    """No `ignore` hides these, since they mean that something was not looked at."""
    try:
        yield
    except Trouble as trouble:
        findings.problems.setdefault(str(trouble), findings.place)


def _attach(run: Run, shots: list[Upload]) -> list[str]:
    """Even none replace the earlier ones, which a reviewer would take for this round's."""
    with run.attempt.transaction():
        return [each.name for each in attachments.replace(run.task, run.task.node.id, shots)]


def _report(findings: Findings, names: list[str], log: str = "") -> str:
    def placed(found: Mapping[str, str]) -> list[str]:
        return [f"{place}: {text}" if place else text for text, place in found.items()]

    parts = {"Problems": placed(findings.problems), "Remarks": placed(findings.remarks), "Screenshots": names}
    sections = ["\n- ".join([f"{title}:", *lines]) for title, lines in parts.items() if lines]
    return "\n\n".join([*sections, *([f"The server's log:\n{clipped(log, LOG)}"] if log else [])])


def _record(run: Run, findings: Findings, names: list[str], log: str, seconds: float) -> Tested:
    output = _report(findings, names, log)
    ending = counted(len(findings.problems), "problem") if findings.problems else "no problems"
    result = {"passed": not findings.problems, "command": run.settings.preview_command, "ending": ending}
    facts = {"tree": run.repository.trees(run.head)[0], "clean": False, "recipe": evidence.recipe(run.settings)}
    with run.attempt.transaction():
        own = {"task": run.task.shown_on, "purpose": Purpose.BROWSER, "together_with": []}
        return commands.as_tested(Check.create(output=output, seconds=seconds, **own, **result, **facts))
