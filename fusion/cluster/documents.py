"""Nodes as JSON, the same for the API, the page and `--json`."""

from collections.abc import Iterator
from typing import Literal

from typing_extensions import TypedDict

from fusion.engine.jobs import Job
from fusion.harness.providers import ACP
from fusion.store import identity, nodes, projects
from fusion.tasks import placement, transition
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill
from fusion.text import listed

Health = Literal["up", "draining", "drained", "down", "refused"]


class Node(TypedDict):
    """`differences` are sentences about what it lacks, or has otherwise, than the other nodes that are running."""

    id: str
    name: str
    health: Health
    refusal: str
    isThisNode: bool
    serves: bool
    labels: list[str]
    capacity: int
    load: int
    tasks: list[str]
    version: str
    python: str
    system: str
    sandbox: str
    providers: list[str]
    agents: list[str]
    plugins: dict[str, str]
    projects: dict[str, str]
    differences: list[str]
    seenAt: str


def every() -> list[Node]:
    live, load, names = nodes.live(), placement.load(), {str(each.id): each.name for each in projects.every()}
    busy = list(Job.select(Job.node, Job.subject, Job.kind).where(Job.attempt > "").order_by(Job.rank))
    return [
        fill(
            Node,
            node,
            health=_health(node, node in live, any(job.node == node.id for job in busy)),
            isThisNode=node.id == identity.node_id(),
            load=load[node.id],
            tasks=[job.subject for job in busy if (job.node, job.kind) == (node.id, transition.NODE_JOB)],
            providers=[each for each in node.facts["reaches"] if not each.startswith(ACP)],
            agents=[each for each in node.facts["reaches"] if each.startswith(ACP)],
            projects={
                names[key]: state
                for key, state in (node.facts["projects"] | node.facts["cutOff"]).items()
                if key in names
            },
            differences=list(_differences(node, [each for each in live if each != node])) if node in live else [],
            seenAt=timestamp(node.seen_at),
            **{key: node.facts[key] for key in ("python", "system", "sandbox", "plugins")},
        )
        for node in nodes.every()
    ]


def one(node: nodes.Node) -> Node:
    return next(each for each in every() if each["id"] == node.id)


def _health(node: nodes.Node, is_live: bool, is_busy: bool) -> Health:
    if not is_live:
        return "refused" if node.refusal else "down"
    return "up" if not node.draining else "draining" if is_busy else "drained"


def _differences(node: nodes.Node, others: list[nodes.Node]) -> Iterator[str]:
    ours = node.facts
    for name in sorted({each for other in others for each in other.facts["reaches"]} - set(ours["reaches"])):
        yield f"It lacks the agent {name}." if name.startswith(ACP) else f"It has no key or address for {name}."
    for name in sorted({each for other in others for each in other.facts["plugins"]} - set(ours["plugins"])):
        yield f"It does not run the plugin {name}. Install the same files there."
    if not ours["sandbox"]:
        yield "No sandbox works on it."
    for what, own, theirs in (
        ("Fusion", node.version, {each.version for each in others}),
        ("time zone", ours["timeZone"], {each.facts["timeZone"] for each in others}),
    ):
        if unlike := sorted(theirs - {own}):
            yield f"Its {what} is {own}, and others have {listed(unlike)}."
