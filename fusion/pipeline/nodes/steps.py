import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fusion.pipeline.nodes import branches, reviewing
from fusion.pipeline.visit import Step, Verdict, Visit
from fusion.text import counted, listed
from fusion.workflow.graph import EACH_STEP, FOREACH, Id
from fusion.workflow.kinds import Lane, Options, node_kind, option
from fusion.workflow.outcomes import Ask, Hold, Outcome, Progress, Wait

MOST_STEPS = 100

_HEADING = re.compile(r"#{1,6}\s+step\s+\d+\W*\s(.+)", re.I)
_NUMBERED = re.compile(r"\d{1,3}[.)]\s+(.+)")
_TICK_BOX = re.compile(r"[-*+]\s+\[.\]\s+(.+)")
_AFTER = re.compile(r"\((?:after|depends on):?([\d\s,&]*(?:and[\d\s]+)?|\s*none)\)$", re.I)


@dataclass(frozen=True)
class Source(Options):
    document: Id | None = option("A task document that lists the steps. Left empty, they are the plan's.", None)


@dataclass(frozen=True)
class Foreach(Options):
    parallel: bool = option("Steps that do not depend on each other run at once, each in its own worktree.", False)


@node_kind("parse-steps", Lane.SLOT, options=Source, yields=("success", "failure"))
def parse_steps(visit: Visit) -> Outcome:
    """Finds the steps for a foreach, in the plan or in a document."""
    key = visit.options(Source).document
    steps = parse(visit.do.read_document(key) or "") if key else visit.do.steps()
    if problem := _problem(steps):
        note = f"{f'The document {key}' if key else 'The plan'} {problem}"
        return Outcome(False, note, patch={"feedback": note})
    visit.do.set_steps(steps)
    return Outcome(True, f"It has {counted(len(steps), 'step')}.", patch={"step": None, "steps_done": {}})


@node_kind(FOREACH, Lane.SLOT, options=Foreach, yields=("success", "failure", EACH_STEP))
def foreach(visit: Visit) -> Outcome:
    """Takes each step through the nodes behind its edge outcome:step, with a fresh conversation."""
    steps = dict(enumerate(visit.do.steps(), 1))
    if problem := _problem(list(steps.values())):
        raise Hold(Ask.DECISION, f"The plan {problem}")
    return _side_by_side(visit, steps) if visit.options(Foreach).parallel else _in_sequence(visit, steps)


@node_kind("step-review", Lane.AGENT, agent="reviewer", yields=("success", "failure", *reviewing.VERDICTS))
def step_review(visit: Visit) -> Outcome:
    """A reviewer judges one step's change. RETHINK puts the work back to where the step began."""
    review, step = visit.do.review_code(), visit.context.get("step")
    region = visit.graph.region_around(visit.node.id)
    if review.verdict is not Verdict.RETHINK or not step or not region or region.opener.kind != FOREACH:
        return reviewing.judged(visit, review)
    visit.do.reset_to(step["start"])
    patch = {"step": {**step, "visit": visit.number}, "feedback": visit.do.feedback("step_rethink", notes=review.notes)}
    note = f"The reviewer rejected the approach of step {step['number']}, so its work was set aside."
    return Outcome(False, note, value=review.verdict, patch=patch)


def parse(text: str) -> list[Step]:
    """Headings such as "Step 2: …", or else a numbered list, or else tick boxes. A title may end in "(after 1, 3)"."""
    lines = text.removeprefix("\ufeff").splitlines()
    in_code, prose = False, []
    for line in lines:
        in_code ^= line.lstrip().startswith(("```", "~~~"))
        prose.append("" if in_code else line.rstrip())
    for pattern in (_HEADING, _NUMBERED, _TICK_BOX):
        if heads := {at: found[1] for at, line in enumerate(prose) if (found := pattern.fullmatch(line[:2000]))}:
            ends = [*list(heads)[1:], len(lines)]
            return [_step(title, lines[at + 1 : end]) for (at, title), end in zip(heads.items(), ends, strict=True)]
    return []


def _step(title: str, lines: Sequence[str]) -> Step:
    found = _AFTER.search(title := title.replace("**", ""))
    after = tuple(int(each) for each in re.findall(r"\d+", found[1])) if found else None
    return Step(title[: found.start()].strip() if found else title, "\n".join(lines).strip(), after)


def _problem(steps: Sequence[Step]) -> str:
    if not 0 < len(steps) <= MOST_STEPS:
        return f"must list from 1 to {MOST_STEPS} steps, and has {len(steps)}."
    for number, step in enumerate(steps, 1):
        if wrong := [each for each in step.after or () if not 0 < each < number]:
            return f"has step {number} wait for step {wrong[0]}. A step can wait only for earlier ones."
    return ""


def _in_sequence(visit: Visit, steps: Mapping[int, Step]) -> Outcome:
    done = dict(visit.context.get("steps_done") or {})
    if ended := visit.context.get("step"):
        if not visit.context["passed"]:
            return Outcome(False, f"Step {ended['number']} failed.", patch={"step": None})
        done[str(ended["number"])] = visit.context.get("summary", "")
    if not (number := next((each for each in steps if str(each) not in done), None)):
        return _finished(list(done.values()))
    step = {"number": number, "visit": visit.number, "start": visit.do.begin_step(number)}
    note = f"Step {number} of {len(steps)}: {steps[number].title}"
    return Outcome(True, note, value="step", patch={"step": step, "steps_done": done, "summary": ""})


def _side_by_side(visit: Visit, steps: Mapping[int, Step]) -> Outcome:
    strands = branches.strands(visit)
    for name in branches.named(strands, Progress.PASSED):
        strands[name]["state"] = Progress.GATHERED if visit.do.gather(name) else Progress.CLASHED
    if failed := branches.named(strands, Progress.FAILED):
        rest = {name: each for name, each in strands.items() if name not in failed}
        patch = {"strands": rest, "feedback": branches.feedback(strands)}
        return Outcome(False, f"Step {listed(failed)} failed.", patch=patch)
    done = set(map(int, branches.named(strands, Progress.GATHERED, Progress.SKIPPED)))
    if len(done) >= len(steps):
        return _finished([strands[str(number)]["summary"] for number in steps])
    running = [strands[name]["id"] for name in branches.named(strands, Progress.RUNNING)]
    for number in _ready(steps, strands, done):
        step, start = {"number": number, "visit": visit.number}, visit.graph.regions[visit.node.id].starts["step"]
        title = f"step {number}, {steps[number].title}"
        running.append(visit.do.start_strand(str(number), start, title, {"step": step, "summary": ""}))
    raise Wait(f"{len(done)} of {len(steps)} steps are done. Waiting for {listed(running)}.")


def _ready(steps: Mapping[int, Step], strands: Mapping[str, Mapping[str, Any]], done: set[int]) -> list[int]:
    """A step that conflicted goes again once the others are in, and no new one starts before it."""
    if clashed := branches.named(strands, Progress.CLASHED):
        return [] if branches.named(strands, Progress.RUNNING) else [int(clashed[0])]
    waits_for = {number: range(1, number) if step.after is None else step.after for number, step in steps.items()}
    return [number for number in steps if str(number) not in strands and done.issuperset(waits_for[number])]


def _finished(summaries: Sequence[str]) -> Outcome:
    patch: dict[str, Any] = {"step": None, "steps_done": {}, "summary": branches.together(summaries)}
    return Outcome(True, f"{counted(len(summaries), 'step')} done.", patch=patch)
