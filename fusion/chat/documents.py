"""Chats as JSON, the same for the API and for `--json`."""

from collections.abc import Sequence

from typing_extensions import TypedDict

from fusion.chat import chats
from fusion.store.projects import Project
from fusion.tasks.documents import timestamp
from fusion.tasks.shapes import fill
from fusion.tasks.standing import Status


class Chat(TypedDict):
    """`status` is that of its reply: queued, running, failed or done."""

    id: int
    projectId: int
    agentId: int
    taskId: str
    title: str
    archived: bool
    status: Status
    reason: str
    createdAt: str


def listed(project: Project, rows: Sequence[chats.Chat]) -> list[Chat]:
    return [
        fill(Chat, row, status=stands.status, reason=stands.reason, createdAt=timestamp(row.created_at))
        for row, stands in zip(rows, chats.standings(project, rows), strict=True)
    ]


def chat(row: chats.Chat) -> Chat:
    return listed(Project.get_by_id(row.project_id), [row])[0]
