"""The machines that share a board. On SQLite there are none."""

import time

from peewee import SQL, BigIntegerField, BooleanField, CharField, DoubleField, IntegerField, JSONField, TextField

from fusion.store import identity
from fusion.store.database import Row, postgres
from fusion.store.prepared import Prepared

SILENCE = 12  # Seconds without a heartbeat, by the database's clock, after which a node counts as gone.
RATHER = "~"


class Node(Row):
    id = CharField(primary_key=True)
    name = CharField()
    capacity = IntegerField()
    labels = JSONField(default=list)
    serves = BooleanField(default=False)  # Pages.
    version = CharField()
    draining = BooleanField(default=False)
    worker = BigIntegerField(null=True)  # Its row in procrastinate's table of heartbeats.
    joined_at = DoubleField(default=time.time)
    seen_at = DoubleField(default=time.time)
    refusal = TextField(default="")  # Why it was last kept from starting.
    facts = JSONField(default=dict)  # What it says of itself: see `cluster.abilities`.

    def goes_by(self, pin: str) -> bool:
        """A pin is words, each of which must be its name, its id or one of its labels."""
        return set(pin.split()) <= {self.id, self.name, *self.labels, *self.facts.get("labels", ())}


class Cluster(Row):
    """One row."""

    id = IntegerField(primary_key=True)
    key_digest = CharField()


_BEATING = SQL(f"(SELECT id FROM procrastinate_workers WHERE last_heartbeat > now() - interval '{SILENCE} s')")
IS_LIVE = Node.worker.in_(_BEATING)
_LIVE = Prepared(lambda: Node.select().where(IS_LIVE).order_by(Node.joined_at))


def live() -> list[Node]:
    """The oldest first."""
    return _LIVE.rows() if postgres() else []


def every() -> list[Node]:
    return list(Node.select().order_by(Node.joined_at))


def own_id() -> str:
    """This machine's, or nothing where it is the only one."""
    return identity.node_id() if postgres() else ""


def plugin_label(slug: str) -> str:
    """What the nodes that run a plugin go by."""
    return f"plugin:{slug}"


def name_of(node_id: str) -> str:
    return str(node.name) if (node := Node.with_id(node_id)) else "a node that is not in the cluster"


def rather(node_id: str, pin: str = "") -> str:
    """A pin that also asks for this node, for as long as it is there."""
    return f"{pin} {RATHER}{node_id}".strip() if node_id else pin
