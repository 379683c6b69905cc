"""Scripts, terminals and previews as JSON."""

from fusion.tasks.documents import Document, timestamp
from fusion.workbench.previews import Preview
from fusion.workbench.residents import Resident
from fusion.workbench.terminals import Terminal


def terminal(each: Terminal) -> Document:
    return _resident(each) | {"name": each.name, "running": not each.ending, "exitCode": each.exit_code}


def preview(each: Preview, hostname: str) -> Document:
    server = each.server
    facts = {"command": server.command, "state": server.state, "reason": server.reason, "port": each.gateway.port}
    return _resident(each) | facts | {"url": each.gateway.entrance(hostname)}


def _resident(each: Resident) -> Document:
    return {
        "id": each.id,
        "projectId": each.spot.project.id,
        "task": each.task_id,
        "sandboxed": each.sandboxed,
        "startedAt": timestamp(each.started_at),
    }
