"""Which of a cluster's nodes can take a job. It goes by what each says of itself, so every node finds the same."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property

from fusion.engine.jobs import Job
from fusion.harness import availability
from fusion.store import identity, nodes
from fusion.store.database import postgres
from fusion.store.nodes import Node
from fusion.store.prepared import Prepared
from fusion.store.projects import Project
from fusion.store.settings import Settings
from fusion.tasks import lanes
from fusion.text import listed
from fusion.workflow.kinds import Lane

READY = "ready"
_SLOTS = (Lane.SLOT, Lane.AGENT, Lane.WORK)
_AT_WORK = Prepared(lambda: Job.select(Job.node).where(Job.attempt > "", Job.lane.in_(_SLOTS)))

Test = tuple[Callable[[Node], object], Callable[[list[Node]], str] | None]
"""What a node must meet, and what to say of those that were left if none does. With nothing to say, it is a wish."""


def load() -> Counter[str]:
    """How many tasks each node works on."""
    return Counter(node for (node,) in _AT_WORK.run())


def for_this_node(subjects: list[str]) -> list[str]:
    """Those whose jobs are not pinned to another, and would not rather be on one."""
    if not postgres() or not (here := Node.with_id(identity.node_id())):
        return subjects
    pins = {job.subject: job.pin for job in Job.select(Job.subject, Job.pin).where(Job.subject.in_(subjects))}
    return [each for each in subjects if here.goes_by(pins.get(each, "").replace(nodes.RATHER, ""))]


class Placement:
    def __init__(self, live: Sequence[Node], project: Project | None, settings: Settings, now: float) -> None:
        self._live, self._project, self._settings, self._now = live, project, settings, now

    def obstacle(self, lane: str, need: str, pin: str) -> str | None:
        return found if isinstance(found := self._able(lane, need, pin), str) else None

    def choose(self, job: Job) -> Node | None:
        """Where its worktree is, if that has room. Otherwise the least busy, or for small jobs always the same one."""
        if isinstance(able := self._able(job.lane, job.need, job.pin), str):
            return None
        wanted = job.node or (self._project.home if self._project and not job.lane else "")
        return min(able, key=lambda node: (node.id != wanted, bool(job.lane) and self._load[node.id] / node.capacity))

    @cached_property
    def _load(self) -> Counter[str]:
        return load()

    def _able(self, lane: str, need: str, pin: str) -> list[Node] | str:
        left = list(self._live)
        for meets, otherwise in self._tests(lane, need, pin):
            if not (passing := [node for node in left if meets(node)]) and otherwise:
                return otherwise(left)
            left = passing or left
        return left

    def _tests(self, lane: str, need: str, pin: str) -> Iterator[Test]:
        pin, _, rather = (each.strip() for each in pin.partition(nodes.RATHER))
        is_errand = any(pin == node.id for node in self._live)  # Such as putting away a worktree that is there.
        # A project's pin is about where its code is worked on, so what a plugin does for it is not held to it.
        pin = pin if is_errand or (pin and not lane) or not self._project else f"{self._settings.pin} {pin}"
        if pin.strip():
            wanted = listed(list(dict.fromkeys(pin.split())))
            yield (lambda node: node.goes_by(pin)), lambda _: f"No node that is running is named or labelled {wanted}."
        if self._project:
            key = str(self._project.id)
            yield (lambda node: node.facts["projects"].get(key) == READY), self._without_the_repository
        if self._project and lane in list(Lane):
            yield (lambda node: key not in node.facts["cutOff"]), lambda left: _cut_off(left[0], key)
        if not is_errand:
            ends_there = rather if lane in ("", Lane.LANDING) else ""  # Even on a node that is being drained.
            drained = "Waiting for {}, being drained."
            yield (lambda node: not node.draining or node.id == ends_there), lambda left: drained.format(_names(left))
        if lane:
            yield (lambda node: node.capacity), lambda left: f"Waiting for a node: {_names(left)} takes no work."
        if lane == Lane.WORK:
            least = self._settings.min_free_disk_mb
            lack = f"less than {least:,} MB of disk is free (minFreeDiskMb)"
            yield (lambda node: node.facts["freeMb"] >= least), lambda left: f"On {_names(left)}, {lack}."
        if lane and need:
            needed = lanes.settings_needed(self._settings, need)

            def problem(node: Node) -> str | None:
                return availability.obstacle_on(node.name, node.facts["reaches"], needed, self._now)

            yield (lambda node: not problem(node)), lambda left: problem(left[0]) or ""
        if rather:
            yield (lambda node: node.id == rather), None
        if lane in _SLOTS:
            full = "Waiting for room on {}."
            yield (lambda node: self._load[node.id] < node.capacity), lambda left: full.format(_names(left))

    def _without_the_repository(self, left: list[Node]) -> str:
        assert self._project
        if self._project.is_shared:
            said = left[0].facts["projects"].get(str(self._project.id), "It is about to be cloned.")
            return f"{left[0].name} does not have the repository yet. {said}"
        home = nodes.name_of(self._project.home)
        return f"Its repository is only on {home}, which cannot take it just now. `fusion project share` spreads it."


def _cut_off(node: Node, project: str) -> str:
    return f"On {node.name}: {node.facts['cutOff'][project]} It goes on by itself once git can."


def _names(among: list[Node]) -> str:
    return listed([node.name for node in among])
