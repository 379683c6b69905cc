"""An agent that uses the running app, to see whether it does what the task says."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import Field

from fusion.errors import BadInput
from fusion.harness import exhibits, read_tools
from fusion.harness.tools import Arguments, Tool
from fusion.pipeline import reviewing
from fusion.pipeline.chromium import actions
from fusion.pipeline.chromium.devtools import DevTools, Ended, Trouble
from fusion.pipeline.chromium.findings import Findings
from fusion.pipeline.chromium.tab import Tab
from fusion.pipeline.run import Run
from fusion.pipeline.visit import Assignment, Judgement, Tour
from fusion.repo.files import CommitFiles
from fusion.tasks import attachments

MOST_SCREENSHOTS = 10


class Browse(Arguments):
    """Act on the page, and read it afterwards. A TARGET is a control's text or label, or a CSS selector."""

    actions: list[str] = Field(max_length=20, description=f"In order. Each is {actions.FORMS}")
    width: int = Field(0, ge=0, le=2560, description="Start again in a new browser this wide, with no cookies")

    def headline(self) -> str:
        return "; ".join(self.actions)


class Screenshot(Arguments):
    """Look at the page. The picture is kept on the task."""


def check(run: Run, devtools: DevTools, toured: Findings, tour: Tour, report: str) -> Judgement:
    """What goes wrong under its hands is for it to judge, since it tries wrong input on purpose."""
    driver = _Driver(run, devtools, toured.origin, tour)
    tools: list[Tool[Any]] = [
        Tool("browse", Browse, driver.browse, changes_things=True),
        Tool("screenshot", Screenshot, driver.screenshot),
        *read_tools.for_commit(CommitFiles(run.repository.git, run.head)),
    ]
    facts = {"summary": run.task.context.get("summary"), "report": report}
    (tree,), assignment = run.repository.trees(run.head), Assignment(tour.prompt or "")
    return reviewing.review(run, "browser checker", tools, lambda: facts, run.head, tree, assignment)


class _Driver:
    def __init__(self, run: Run, devtools: DevTools, origin: str, tour: Tour) -> None:
        self._run, self._devtools, self._findings, self._taken = run, devtools, Findings(tour.ignore), 0
        self._findings.origin = origin
        self._tab = Tab(devtools, self._findings, tour.widths[0])

    def browse(self, call: Browse) -> str:
        try:
            steps = [actions.parse(line) for line in call.actions]
        except ValueError as error:
            raise BadInput(f"The browser {error}.") from None
        with self._telling():
            if call.width:
                self._tab.close()
                self._tab = Tab(self._devtools, self._findings, max(call.width, 320))
            try:
                for step in steps:
                    self._tab.do(step)
            except Trouble as trouble:
                self._findings.problems[str(trouble)] = ""
            page = self._tab.outline()
        news = [*self._findings.problems, *self._findings.remarks]
        self._findings.problems, self._findings.remarks = {}, {}
        return "\n".join([*news, f"<page>\n{page}\n</page>"])

    def screenshot(self, call: Screenshot) -> str:
        if self._taken == MOST_SCREENSHOTS:
            raise BadInput(f"You have taken {MOST_SCREENSHOTS} screenshots, the limit.")
        self._taken += 1
        with self._telling():
            shot = attachments.upload(f"checked-{self._taken}.png", self._tab.screenshot())
        with self._run.attempt.transaction():
            return exhibits.mark(attachments.store(self._run.task, [shot], made_by=self._run.task.node.id)[0].name)

    @contextmanager
    def _telling(self) -> Iterator[None]:
        try:
            yield
        except Trouble as trouble:
            raise BadInput(f"{trouble} Give a width to start again.") from None
        except Ended:
            self._run.attempt.stop.check()
            raise
