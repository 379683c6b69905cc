"""Commenting on an issue and closing it once its task has landed."""

from fusion.forges import connections, wording
from fusion.forges.client import BadToken, Refused, Unavailable
from fusion.forges.models import ForgeConnection
from fusion.notices import following
from fusion.notices.following import Follower, TryLater
from fusion.store import events, settings
from fusion.store.database import transaction
from fusion.store.events import Event
from fusion.tasks import origins
from fusion.tasks.models import Task

CLOSED = "issue:closed"


def key(connection: ForgeConnection, number: int | str) -> str:
    return f"{connection.place}#{number}"


def issue_of(connection: ForgeConnection, task: Task) -> int | None:
    """The number of the issue that it came from, if that is in the connected repository."""
    origin, start = origins.of(task), key(connection, "")
    is_ours = origin and origin.source == connection.source and origin.key.startswith(start)
    return int(origin.key.removeprefix(start)) if origin and is_ours else None


def _deliver(project_id: str, landings: list[Event]) -> bool:
    (landing,) = landings
    if landing.project_id != int(project_id) or not (connection := ForgeConnection.with_id(landing.project_id)):
        return False
    task = Task.get_by_id(landing.subject)
    if not (number := issue_of(connection, task)) or events.about(task.id, kind=CLOSED):
        return False
    said = f"This landed on `{settings.of(task.project).target_branch}` as {task.commit}, by Fusion's task {task.id}."
    kind, text = CLOSED, f"Closed issue #{number}."
    try:
        forge = connections.reach(connection)
        wording.say_once(forge, number, f"landed {task.commit}", said, of_issue=True)
        forge.close_issue(number)
    except Unavailable as error:
        raise TryLater(error.wait) from None
    except BadToken as error:
        with transaction():
            connections.note_problem(connection, error)
        raise TryLater from None
    except Refused as error:
        kind, text = "issue:unclosed", f"Issue #{number} could not be closed. {error}"
    with transaction():
        connections.note_problem(connection, None)
        events.record(kind, text, task.project_id, task.id)
    return True


FOLLOWER = following.register(Follower("issues", ("task:landed",), _deliver, rest=1, batch=1))
