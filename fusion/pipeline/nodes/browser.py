import re
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval, Len, MaxLen, Predicate

from fusion.pipeline.chromium import actions as lines
from fusion.pipeline.nodes import reviewing
from fusion.pipeline.visit import Prose, Tour, Visit
from fusion.text import counted, listed, one_line
from fusion.workflow.kinds import Lane, Options, node_kind, option
from fusion.workflow.outcomes import Ask, Hold, Outcome

MOST_PATHS = 10


def _starts_with_a_slash_and_has_no_spaces(path: str) -> bool:
    return bool(re.fullmatch(r"/\S*", path))


Text = Annotated[str, Len(1, 500)]
Paths = Annotated[tuple[Annotated[Text, Predicate(_starts_with_a_slash_and_has_no_spaces)], ...], Len(1, MOST_PATHS)]
Widths = Annotated[tuple[Annotated[int, Interval(ge=320, le=2560)], ...], Len(1, 4)]
Lines = Annotated[tuple[Text, ...], MaxLen(50)]


@dataclass(frozen=True)
class Browser(Options):
    paths: Paths = option("The pages to open. A task's field named paths adds to them.", ("/",))
    widths: Widths = option("In pixels. Up to 600 it is a phone.", (1440, 390))
    actions: Lines = option(f"Done on the first page, before its screenshot. Each is {lines.FORMS}.", ())
    ignore: Lines = option("An error that holds one of these texts does not count.", ())
    prompt: Prose | None = option("If given, a reviewer then uses the app to check this, and gives a verdict.", None)
    timeout: Annotated[int, Interval(ge=1, le=3600)] = option("Seconds that the server has to start listening.", 120)

    def __post_init__(self) -> None:
        for line in self.actions:
            lines.parse(line)

    def needs(self) -> tuple[Lane, str] | None:
        return (Lane.AGENT, "reviewer") if self.prompt else None


@node_kind("browser", Lane.SLOT, options=Browser, yields=("success", "failure", *reviewing.VERDICTS))
def browser(visit: Visit) -> Outcome:
    """Starts the app with the preview command, opens it in Chromium, and attaches screenshots to the card."""
    options = visit.options(Browser)
    if not visit.settings.preview_command:
        raise _stuck(visit, "There is no preview command to start the app with. Set previewCommand in Settings.")
    tour = Tour(
        _paths(visit, options), options.widths, options.actions, options.ignore, options.prompt, options.timeout
    )
    seen = visit.do.browse(tour)
    if isinstance(seen, str):
        raise _stuck(visit, seen)
    kept = visit.keeping(seen.report)
    if seen.problems:
        note = f"{counted(len(seen.problems), 'problem')} in the browser. {one_line(seen.problems[0], 200)}"
        visit.do.flag(note)
        patch = {**kept, "feedback": visit.do.feedback("browser", check=seen.check, screenshots=seen.screenshots)}
        return Outcome(False, note, patch=patch, judged=seen.check.tree)
    if seen.review:
        outcome = reviewing.judged(visit, seen.review)
        if not outcome.success:
            visit.do.flag(outcome.note)
        return outcome
    return Outcome(True, f"The browser found no problem on {listed(tour.paths)}.", patch=kept)


def _paths(visit: Visit, options: Browser) -> list[str]:
    typed = (each.rstrip(",") for each in str(visit.fields.get("paths", "")).split())
    own = (f"/{re.sub(r'^https?://[^/]*', '', each).lstrip('/')}" for each in typed if each)
    if len(paths := list(dict.fromkeys([*options.paths, *own]))) > MOST_PATHS:
        raise _stuck(visit, f"The browser opens at most {MOST_PATHS} pages. Take some out of the task's paths.")
    return paths


def _stuck(visit: Visit, why: str) -> Hold:
    group = next((each for each in visit.graph.groups if each.id == visit.node.group), None)
    return Hold(Ask.ERROR, f"{why} Then try again." + (f" Or turn off “{group.name}” for this task." if group else ""))
