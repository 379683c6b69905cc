"""What went wrong in a project's latest tasks, worked out from their timelines and short enough for a prompt."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from peewee import SQL, ModelSelect, fn

from fusion.errors import BadInput
from fusion.harness import prompts
from fusion.harness.transcript import ModelCall
from fusion.store import events
from fusion.store.events import Event
from fusion.store.projects import Project
from fusion.tasks.evidence import Check, Purpose, Review
from fusion.tasks.models import Task
from fusion.text import clipped, dollars, listed, one_line
from fusion.workflow.graph import Role

MOST_TASKS = 300
MOST_EVENTS = 20_000
WORST = 8
NOTES_A_TASK = 3
SHORTEST_WAIT = 60

_HELD = ("task:waiting", "task:failed")
_PROGRESS = ("task:advanced", "task:landed", *_HELD)
_END_A_WAIT = ("task:released", "task:paused", "task:archived")  # As does any move.


@dataclass
class Story:
    task: Task
    failures: list[str] = field(default_factory=list)
    returns: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    waits: list[tuple[float, str]] = field(default_factory=list)
    cost: float = 0
    tokens: int = 0

    @property
    def waited(self) -> float:
        return sum(seconds for seconds, _ in self.waits)


@dataclass(frozen=True)
class History:
    text: str
    last_event: int
    """It is the same until a task makes progress or stops."""


def of(project: Project, now: float) -> History:
    latest = _worked_on(project).order_by(Task.arrived_at.desc()).limit(MOST_TASKS)
    stories = {task.id: Story(task) for task in latest}
    columns = (Event.id, Event.at, Event.subject, Event.kind, Event.data, Event.text)
    found = Event.select(*columns).where(
        Event.subject.in_(list(stories)), Event.area.concat("") == events.Area.DATABASE
    )
    timelines, last_event = defaultdict(list), 0
    for event in reversed(list(found.order_by(Event.id.desc()).limit(MOST_EVENTS))):
        if event.kind in (*_PROGRESS, *_END_A_WAIT) or "to" in event.data:
            timelines[event.subject].append(event)
            last_event = event.id if event.kind in _PROGRESS else last_event
    for task_id, timeline in timelines.items():
        _follow(stories[task_id], timeline, now)
    _add_costs(stories)
    return History(_told(list(stories.values())), last_event)


def of_task(project: Project, task_id: str) -> str:
    if not (task := _worked_on(project).where(Task.id == task_id.strip().upper()).get_or_none()):
        raise BadInput(f"No agent has worked on a task {one_line(task_id, 40)} in this project.")
    reviews = Review.select().where(Review.task == task, Review.verdict != "APPROVE").order_by(Review.id.desc())
    failed = Check.select().where(Check.task == task, ~Check.passed, Check.purpose != Purpose.OLD_CODE)
    checks = failed.order_by(Check.id.desc())
    return prompts.render(
        "insight_story",
        task=task,
        timeline=[one_line(each.text, 300) for each in reversed(events.latest(task.id, 60)) if each.text],
        reviews=reviews.limit(4),
        checks=checks.limit(2),
        clipped=clipped,
    )


def _worked_on(project: Project) -> "ModelSelect[Task]":
    """This leaves out a task from outside that nobody has started, which no agent may see."""
    called = fn.EXISTS(ModelCall.select(SQL("1")).where(ModelCall.subject == Task.id))
    ours = Task.project + 0 == project.id  # Or the planner would sort them all, and not walk the index of arrivals.
    return Task.select().where(ours, ~Task.deleted, called)


def _follow(story: Story, timeline: Sequence[Event], now: float) -> None:
    graph, stage = story.task.graph, 0
    ways_back = {(it.source, it.target) for it in graph.edges if it.rework is not None and it.source != it.target}
    stages = {node.id: list(Role).index(graph.column_of(node.id).role) for node in graph.nodes}
    for event, following in zip_longest(timeline, timeline[1:]):
        before, stage = stage, stages.get(event.data.get("to"), stage)
        if files := event.data.get("conflicts"):
            story.conflicts.append(f"In {listed(files)}.")
        elif event.kind == "task:failed" or event.data.get("ask") == "decision":
            story.failures.append(event.text)
        elif (event.data.get("node"), event.data.get("to")) in ways_back or (
            event.kind == "task:moved" and stage < before
        ):
            story.returns.append(event.text)
        if event.kind in _HELD and (seconds := (following.at if following else now) - event.at) >= SHORTEST_WAIT:
            story.waits.append((seconds, event.text))


def _add_costs(stories: dict[str, Story]) -> None:
    tokens = fn.SUM(ModelCall.input_tokens + ModelCall.output_tokens)
    query = ModelCall.select(ModelCall.subject, fn.SUM(ModelCall.cost).alias("cost"), tokens.alias("input_tokens"))
    for total in query.where(ModelCall.subject.in_(list(stories))).group_by(ModelCall.subject):
        stories[total.subject].cost, stories[total.subject].tokens = total.cost or 0, total.input_tokens


def _told(stories: list[Story]) -> str:
    if not stories:
        return "No agent has worked on a task yet."

    def section(heading: str, size: Callable[[Story], float], tell: Callable[[Story], str]) -> str:
        found = sorted(filter(size, stories), key=size, reverse=True)
        lines = (f"- {each.task.id} “{one_line(each.task.headline, 80)}”: {tell(each)}" for each in found[:WORST])
        return "\n".join([f"{heading}: {len(found)} of them.", *lines])

    def counting(heading: str, notes: Callable[[Story], list[str]]) -> str:
        return section(heading, lambda each: len(notes(each)), lambda each: f"{len(notes(each))}x. {_few(notes(each))}")

    cost = sum(each.cost for each in stories)
    landed = sum(bool(each.task.commit) for each in stories)
    parts = (
        f"The latest tasks that agents worked on: {len(stories)}. Landed: {landed}. Cost: {dollars(cost or None)}.",
        counting("Failed or got stuck", lambda each: each.failures),
        counting("Sent back", lambda each: each.returns),
        counting("Conflicted", lambda each: each.conflicts),
        section(
            "Cost something, the dearest first",
            lambda each: each.cost if cost else each.tokens,
            lambda each: f"{each.tokens:,} tokens, cost {dollars(each.cost or None)}.",
        ),
        section(
            "Waited, the longest first",
            lambda each: each.waited,
            lambda each: f"{each.waited / 3600:.2f} hours. {one_line(max(each.waits)[1], 200)}",
        ),
    )
    return "\n\n".join(parts)


def _few(notes: Iterable[str]) -> str:
    return " ".join(list(dict.fromkeys(one_line(note, 200) for note in notes))[-NOTES_A_TASK:])
