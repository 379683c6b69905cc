"""Joining the cluster, and the verbs on its nodes."""

import os
import re
import socket
import time
from dataclasses import dataclass
from importlib.metadata import version

from fusion.cluster import abilities
from fusion.engine.jobs import Job
from fusion.errors import BadInput, NotFound, WrongState
from fusion.store import events, identity, nodes, secrets, settings
from fusion.store.database import URL_VARIABLE, db, postgres, transaction
from fusion.store.nodes import Node
from fusion.store.secrets import Secret
from fusion.text import listed, one_line

SUBJECT = "nodes"
USUAL_CAPACITY = 8
MOST_LABELS = 20
MOST_SKEW = 5  # Leases and schedules are in each node's own time.
_WORD = re.compile(r"[a-z0-9][a-z0-9._-]{0,39}")


@dataclass(frozen=True)
class Wishes:
    """What is left out stays as it was when this node last ran."""

    name: str | None = None
    capacity: int | None = None
    labels: tuple[str, ...] = ()
    serves: bool = False


def require_a_cluster() -> None:
    if not postgres():
        mend = f"Move it to PostgreSQL with `fusion db copy URL`, and set {URL_VARIABLE}."
        raise WrongState(f"This board is on SQLite, which is for one machine. {mend}", "NO_CLUSTER")


def join(wishes: Wishes) -> Node:
    """Raises if this node does not fit. The page of nodes then shows the reason too."""
    require_a_cluster()
    labels = sorted({word for each in wishes.labels for word in each.lower().replace(",", " ").split()})
    facts = abilities.facts()
    with transaction():
        node = (known := Node.with_id(identity.node_id())) or Node(id=identity.node_id(), capacity=USUAL_CAPACITY)
        if known in nodes.live() and node.facts["place"] != facts["place"]:
            mend = "If this data folder is a copy of that one, set FUSION_HOME to a new folder."
            raise WrongState(f"This node is running already, at {node.facts['place']}. {mend}", "NODE_RUNNING")
        node.name = (wishes.name or node.name or re.sub(r"[^\w.-]", "", socket.gethostname())[:40] or "node").lower()
        node.labels = labels if wishes.labels else node.labels
        if len(labels) > MOST_LABELS or not all(map(_WORD.fullmatch, (node.name, *labels))):
            raise BadInput(f"A name, and up to {MOST_LABELS} labels, have up to 40 letters, digits, dots and dashes.")
        if Node.select().where(Node.name == node.name, Node.id != node.id).exists():
            mend = "Choose another --name, or free that one with `fusion node remove`."
            raise WrongState(f"Another machine or data folder is the node {node.name}. {mend}", "NAME_TAKEN")
        node.capacity = node.capacity if wishes.capacity is None else wishes.capacity
        node.serves, node.version, node.facts, node.worker = wishes.serves, version("fusion-board"), facts, None
        node.refusal, node.seen_at = _misfit(node), time.time()
        node.save(force_insert=not known)
        events.record("node:joined" if not node.refusal else "node:refused", _news(node), None, SUBJECT)
        _share_the_model()
    if node.refusal:
        raise WrongState(_news(node), "INCOMPATIBLE_NODE")
    return node


def find(name: str) -> Node:
    require_a_cluster()
    known = nodes.every()
    if node := next((each for each in known if name.strip().lower() in (each.name, each.id)), None):
        return node
    names = listed([each.name for each in known], 20) or "none"
    raise NotFound(f"There is no node {one_line(name, 40)}. There are {names}.", "NODE_NOT_FOUND")


def drain(name: str, draining: bool = True) -> Node:
    """It finishes the steps that it is in and starts no other. Its tasks go on elsewhere."""
    with transaction():
        (node := find(name)).draining = draining
        node.save()
        events.record("node:drained", f"{node.name} {'is being drained' if draining else 'takes work again'}.", None)
    return node


def remove(name: str) -> Node:
    """With its own provider keys. It can join again."""
    with transaction():
        if (node := find(name)).id in [each.id for each in nodes.live()]:
            raise WrongState(f"{node.name} is running. Drain it, stop it, and then remove it.", "NODE_RUNNING")
        Job.delete().where(Job.pin == node.id).execute()
        Secret.delete().where(Secret.name.startswith(secrets.own_name("", node.id))).execute()
        node.delete_instance()
        events.record("node:removed", f"Removed the node {node.name}.", None, SUBJECT)
    return node


def _misfit(node: Node) -> str:
    """A node with other migrations has been refused before this, when it opened the database."""
    for other in nodes.live():
        if other.id != node.id and other.version.split(".")[:2] != node.version.split(".")[:2]:
            return f"It has Fusion {node.version}, and {other.name} has {other.version}. Install the same on both."
    (theirs,) = db.execute_sql("SELECT extract(epoch FROM clock_timestamp())").fetchone()
    if (skew := abs(time.time() - theirs)) > MOST_SKEW:
        return f"Its clock is {skew:,.0f} s from the database's, and may be {MOST_SKEW} s. Set both by the network."
    return ""


def _news(node: Node) -> str:
    return f"The node {node.name} was refused. {node.refusal}" if node.refusal else f"The node {node.name} started."


def _share_the_model() -> None:
    """A variable is one machine's, and every node must agree on which model a task needs."""
    for key, found in settings.resolve(None).items():
        if found.source is settings.Source.ENVIRONMENT:
            settings.save(None, settings.parse({key: os.environ[settings.about(key).variable or ""]}))
