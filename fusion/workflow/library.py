"""The workflows that a new task can choose."""

from functools import cache

from fusion.errors import BadInput
from fusion.resources import CONFIG
from fusion.text import listed, one_line
from fusion.workflow.graph import Graph
from fusion.workflow.kinds import KINDS
from fusion.workflow.validation import validate

DEFAULT = "builtin:coding"
BY_STRATEGY = {"direct": DEFAULT, "pull-request": "builtin:pr-workflow"}


@cache
def load(workflow_id: str = DEFAULT) -> Graph:
    import yaml

    files = {f"builtin:{path.stem}": path for path in (CONFIG / "workflows").glob("*.yaml")}
    if workflow_id not in files:
        raise BadInput(f"There is no workflow {one_line(workflow_id)}. Use {listed(list(files))}.", "UNKNOWN_WORKFLOW")
    graph = Graph.from_data({"id": workflow_id, **yaml.safe_load(files[workflow_id].read_bytes())})
    validate(graph, KINDS)
    return graph
