"""A node is a data folder. Its id and its key to the cluster are files there."""

import os
import uuid
from functools import cache
from pathlib import Path

from fusion.errors import BadInput
from fusion.store.home import home, private_file

KEY_VARIABLE = "FUSION_CLUSTER_KEY"
KEY_FILE = "cluster.key"


def node_id() -> str:
    return _node_id(home())


def cluster_key() -> str | None:
    given, path = os.environ.get(KEY_VARIABLE, "").strip(), home() / KEY_FILE
    return given or (path.read_text().strip() if path.exists() else None)


def keep_cluster_key(key: str) -> None:
    """So that commands on this machine need no variable."""
    if private_file(KEY_FILE, lambda: key) != key:
        raise BadInput(f"{home()} has been a node of another board. Set FUSION_HOME to a folder of its own.")


def joined() -> Path:
    """It is there once the folder's board is on PostgreSQL, and says where."""
    return home() / "joined"


@cache
def _node_id(folder: Path) -> str:
    return private_file("node", lambda: uuid.uuid4().hex[:12])
