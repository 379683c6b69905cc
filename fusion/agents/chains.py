"""Why agents cannot keep each other at work for ever.

Only a person or a routine begins a chain. Mail and tasks carry theirs, a heartbeat joins one of those that reached it,
and each thing that it does which could wake an agent or start work takes a step. So the steps left only ever fall.
"""

from collections.abc import Iterable

from fusion.agents.models import Chain
from fusion.errors import BadInput
from fusion.text import one_line

STEPS = 24


class RunOut(BadInput):
    code = "CHAIN_RUN_OUT"


def begin(cause: str) -> int:
    return Chain.create(steps_left=STEPS, cause=one_line(cause, 100)).id


def renew(chain_id: int) -> None:
    """For a person who goes on with the same exchange."""
    Chain.update(steps_left=STEPS, is_told=False).where(Chain.id == chain_id).execute()


def roomiest(ids: Iterable[int | None]) -> int | None:
    """A new request is then not starved by an old chain that reached the agent at the same time."""
    found = Chain.select(Chain.id).where(Chain.id.in_(list(set(filter(None, ids)))))
    chosen: int | None = found.order_by(Chain.steps_left.desc(), Chain.id).limit(1).scalar()
    return chosen


def take_step(chain_id: int | None) -> None:
    if not Chain.update(steps_left=Chain.steps_left - 1).where(Chain.id == chain_id, Chain.steps_left > 0).execute():
        raise RunOut(f"Not done: agents have used all {STEPS} steps of this exchange. The user is told. Finish now.")


def tell_once(chain_id: int | None, name: str) -> str:
    """The sentence for the user, unless they have had it."""
    if not Chain.update(is_told=True).where(Chain.id == chain_id, ~Chain.is_told).execute():
        return ""
    return (
        f"Agents have taken {STEPS} steps among themselves since {Chain.get_by_id(chain_id).cause}, which is the "
        f"limit, so {name} was stopped from taking another. Reply to let {name} go on."
    )
