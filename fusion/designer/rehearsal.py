"""A dry run: the real walker, with outcomes that are chosen. Nothing runs and nothing is stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Annotated, Any, Literal, cast

from pydantic import Field

from fusion.designer import trail, yields
from fusion.designer.trail import Trail
from fusion.errors import BadInput
from fusion.inputs import Input
from fusion.pipeline.visit import Visit
from fusion.store.settings import Settings
from fusion.text import listed, one_line
from fusion.workflow import answers, validation, walker
from fusion.workflow.graph import END, EXHAUSTED, FOREACH, JOIN, SPLIT, Graph, Node, Region
from fusion.workflow.kinds import kind_of
from fusion.workflow.outcomes import Outcome, Progress, Wait

LONGEST = 500
ALWAYS = "*"

Ending = Literal["landed", "closed", "exhausted", "dead-end", "too-long"]


class Choices(Input):
    outcomes: dict[str, Annotated[list[str], Field(max_length=LONGEST)]] = Field(
        {},
        max_length=200,
        description="For a node, the outcome of each visit: success, failure or a value. One that ends in * "
        "holds from then on. Where none is given, all goes well.",
    )
    groups: list[str] | None = Field(None, max_length=100, description="Left out, the workflow's defaults.")
    fast: bool = False
    steps: int = Field(2, ge=1, le=20, description="How many steps each foreach has.")


@dataclass
class Stop:
    node: Node
    within: str  # The branch or the step.
    visit: int = 0  # Counted from 1. Nothing, if it was skipped.
    outcome: str = ""
    choices: Sequence[str] = ()  # Empty, if its outcome follows from others.
    holds_on: bool = False  # Its outcome is that of every later visit.
    budget: tuple[int, int] | None = None
    note: str = ""


@dataclass
class Rehearsal:
    groups: list[str]
    stops: list[Stop] = field(default_factory=list)
    trail: Trail = field(default_factory=Trail)
    ending: Ending = "closed"
    reason: str = ""


class _Held(Exception):
    def __init__(self, ending: Ending, node: Node, reason: str) -> None:
        self.ending, self.node, self.reason = ending, node, reason


def run(graph: Graph, chosen: Choices) -> Rehearsal:
    validation.validate(graph)
    for name, given in chosen.outcomes.items():
        _check(graph, name, given)
    walk = _Walk(graph, chosen)
    done = walk.rehearsal
    try:
        walk.go(str(graph.columns[0].entry), "", None)
        end = done.stops[-1].node
        done.ending = "landed" if walk.has_landed else "closed"
        done.reason = f"It {'lands, and ends' if walk.has_landed else 'ends with no commit'} at {end.label}."
        done.trail.here[end.id] = "done"
    except _Held as held:
        done.ending, done.reason = held.ending, held.reason
        done.trail.here[held.node.id] = "failed" if held.ending == "dead-end" else "waiting"
    return done


def _check(graph: Graph, name: str, given: Sequence[str]) -> None:
    node = next((each for each in graph.nodes if each.id == name), None)
    if not node:
        raise BadInput(f"{graph.name} has no node {one_line(name, 40)}.", "UNKNOWN_NODE")
    if node.kind in (END, SPLIT, JOIN, FOREACH):
        raise BadInput(f"The outcome of {name} follows from other nodes. Choose theirs.", "BAD_OUTCOME")
    possible = yields.possible(graph, node)
    for word in filter(None, given):
        if yields.full(word.removesuffix(ALWAYS)) not in possible:
            known = listed([yields.short(each) for each in possible], 30)
            raise BadInput(f"{name} cannot yield {one_line(word, 40)}. It yields {known}.", "BAD_OUTCOME")


class _Walk:
    """Moves as `tasks.transition` does. Branches take turns, each to its end."""

    def __init__(self, graph: Graph, chosen: Choices) -> None:
        self.graph, self.chosen, self.has_landed = graph, chosen, False
        self.rehearsal = Rehearsal(answers.groups(graph, chosen.groups))
        self.trail = self.rehearsal.trail

    def go(self, at: str, within: str, region: Region | None) -> Progress:
        """To the end of the workflow, or to that of a strand's region."""
        ends = region.ends if region else ()
        spent: walker.Spent = {}
        progress, step, outer = Progress.SKIPPED, 0, within
        while (at := self._past_skipped(at, within, ends)) not in ends:
            node = self.graph.node(at)
            stop = self._arrive(node, outer if node.kind == FOREACH else within)
            if node.kind == END:
                break
            if node.kind == FOREACH and not self.graph.regions[at].is_parallel:
                outcome, step = self._next_step(stop, step, progress)
                within = f"step {step}" if step else outer
            elif node.kind == FOREACH:
                outcome = self._side_by_side(stop)
            elif node.kind == SPLIT:
                stop.note = "Its branches run at the same time."
                outcome, stop = self._branches(node, within)
            else:
                outcome = self._chosen(stop)
            stop.outcome = stop.outcome or outcome.value or ("success" if outcome.success else "failure")
            progress = Progress.PASSED if outcome.success else Progress.FAILED
            at, spent = self._leave(stop, outcome, spent)
        return progress

    def _past_skipped(self, at: str, within: str, ends: Sequence[str]) -> str:
        groups, fast = self.rehearsal.groups, self.chosen.fast
        *skipped, at = walker.past_skipped(
            self.graph, at, lambda each: each.id not in ends and walker.is_skipped(each, groups, fast)
        )
        self.trail.skip(self.graph, skipped)
        for node in map(self.graph.node, skipped):
            why = "its group is not chosen" if node.group and node.group not in groups else "fast mode"
            self.rehearsal.stops.append(Stop(node, within, note=f"Skipped: {why}."))
        return at

    def _arrive(self, node: Node, within: str) -> Stop:
        if len(self.rehearsal.stops) >= LONGEST:
            raise _Held("too-long", node, f"The dry run stops after {LONGEST} visits. A task would go on.")
        self.trail.visits[node.id] += 1
        self.rehearsal.stops.append(stop := Stop(node, within, self.trail.visits[node.id]))
        return stop

    def _chosen(self, stop: Stop) -> Outcome:
        possible = yields.possible(self.graph, stop.node)
        given = self.chosen.outcomes.get(stop.node.id, [])[: stop.visit]
        lasting = next((number for number, each in enumerate(given, 1) if each.endswith(ALWAYS)), 0)
        word = given[lasting - 1].removesuffix(ALWAYS) if lasting else "".join(given[stop.visit - 1 :])
        when = yields.full(word) if word else possible[0]
        stop.outcome, stop.holds_on = yields.short(when), bool(lasting)
        stop.choices = [] if 0 < lasting < stop.visit else [yields.short(each) for each in possible]
        outcome = yields.outcome(stop.node, when)
        self.has_landed |= outcome.success and kind_of(stop.node).lands
        return outcome

    def _next_step(self, stop: Stop, step: int, progress: Progress) -> tuple[Outcome, int]:
        if step and progress is Progress.FAILED:
            stop.note = f"Step {step} failed."
            return Outcome(False), 0
        return (Outcome(True, value="step"), step + 1) if step < self.chosen.steps else (Outcome(True), 0)

    def _side_by_side(self, stop: Stop) -> Outcome:
        region = self.graph.regions[stop.node.id]
        for step in range(1, self.chosen.steps + 1):
            self.trail.take(self.graph.edge(stop.node.id, "outcome:step"))
            if self.go(region.starts["step"], f"step {step}", region) is Progress.FAILED:
                stop.note = f"Step {step} failed."
                return Outcome(False)
        return Outcome(True)

    def _branches(self, split: Node, within: str) -> tuple[Outcome, Stop]:
        """The real join judges them. A branch that waits for a person counts as still running."""
        region, strands, held = self.graph.regions[split.id], {}, []
        for name, start in region.starts.items():
            self.trail.take(self.graph.edge(split.id, f"outcome:{name}"))
            try:
                state = self.go(start, ", ".join(filter(None, (within, f"branch {name}"))), region)
            except _Held as error:
                state = Progress.RUNNING
                held.append(error)
            strands[name] = {"id": name, "state": state, "summary": "", "feedback": ""}
        join = self.graph.node(region.ends[0])
        try:
            outcome = kind_of(join).run(_at_join(self.graph, join, strands))
        except Wait:
            raise held[0] from None
        stop = self._arrive(join, within)
        stop.note = outcome.note
        return outcome, stop

    def _leave(self, stop: Stop, outcome: Outcome, spent: walker.Spent) -> tuple[str, walker.Spent]:
        at = stop.node.id
        way, edge = walker.route(self.graph, at, outcome, spent), trail.matched(self.graph, at, outcome)
        if edge and edge.rework is not None:
            used = len(spent.get(edge.key, ()))
            stop.budget = (min(used + 1, edge.rework), edge.rework)
            self.trail.spent[edge.key] = stop.budget[0]
            if used >= edge.rework:
                stop.note, edge = "The budget is spent.", self.graph.edge(at, EXHAUSTED)
        if isinstance(way, walker.Go):
            self.trail.take(edge)
            return way.target, way.spent
        if self.has_landed:
            stop.note = "It has landed, so this only flags the card."
            return self.graph.after_a_setback(at), spent
        if isinstance(way, walker.DeadEnd):
            raise _Held("dead-end", stop.node, f"{way.reason} The task fails there.")
        raise _Held("exhausted", stop.node, f"It waits for your decision at {stop.node.label}. {way.reason}".strip())


def _at_join(graph: Graph, join: Node, strands: Mapping[str, Any]) -> Visit:
    return Visit({"strands": strands}, Settings(), cast(Any, SimpleNamespace(gather=lambda name: True)), graph, join)
