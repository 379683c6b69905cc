"""Hooks follow the event log, in order and at least once, in a job for each plugin."""

from collections.abc import Iterator
from typing import Any

from fusion.harness import dispatch
from fusion.notices import following
from fusion.notices.following import Follower, TryLater
from fusion.plugins import context, running, views
from fusion.plugins.instance import Failed
from fusion.plugins.models import Plugin
from fusion.store.events import Event
from fusion.tasks import transition
from fusion.tasks.models import Task

_KINDS = {
    "on_task_created": ("task:created",),
    "on_task_moved": transition.MOVES,
    "on_task_completed": transition.MOVES,
    "on_agent_run_start": (dispatch.STARTED,),
    "on_agent_run_end": (dispatch.ENDED,),
    "on_error": ("task:failed",),
}
_NOTHING = ("",)  # No kinds at all would mean every kind.


def subscribe(row: Plugin, hooks: list[str]) -> None:
    """Before `adds` changes, so that a new hook gets no old events. Otherwise a delivery under way is left to end."""
    if hooks != row.adds.get("hooks", []) or not FOLLOWER.hasten(str(row.id)):
        FOLLOWER.subscribe(str(row.id))


def _pin(subscriber: str) -> str:
    return row.label if (row := Plugin.with_id(subscriber)) else ""


def _kinds(subscriber: str) -> tuple[str, ...]:
    row = Plugin.with_id(subscriber)
    return (
        tuple({kind for hook in row.adds.get("hooks", ()) for kind in _KINDS.get(hook, ())} if row else ()) or _NOTHING
    )


def _deliver(subscriber: str, news: list[Event]) -> bool:
    for event in news:
        if not (instance := running.with_id(int(subscriber))):
            raise TryLater
        # A plugin does not hear of its own deeds, or one that makes a task for each new task would never end.
        if event.project_id == instance.project_id and event.actor != context.actor(instance.slug):
            for hook, arguments in _calls(event, instance.offered["hooks"]):
                try:
                    instance.run_hook(hook, **arguments)
                except Failed as failure:
                    instance.mark(str(failure))
    return True


def _calls(event: Event, wanted: dict[str, None]) -> Iterator[tuple[str, dict[str, Any]]]:
    hooks = [hook for hook, kinds in _KINDS.items() if event.kind in kinds and hook in wanted]
    if event.kind in (dispatch.STARTED, dispatch.ENDED):
        ending, seconds = event.data.get("ending", ""), event.data.get("seconds", 0)
        run = views.AgentRun(event.subject, event.actor, event.data["model"], ending, seconds)
        yield from ((hook, {"run": run}) for hook in hooks)
        return
    moved = dict(zip(("from_column", "to_column"), event.data.get("columns", ()), strict=False))
    applies = {"on_task_moved": bool(moved), "on_task_completed": "outcome" in event.data}
    more = {"on_task_moved": moved, "on_error": {"message": event.text}}
    for hook in (hook for hook in hooks if applies.get(hook, True)):
        # The parts of a task are steps of their owner, until one fails.
        if (task := Task.get_by_id(event.subject)).deleted or (task.entered_for and hook != "on_error"):
            return
        yield hook, {"task": context.seen(task), **more.get(hook, {})}


# Ten events' hooks can all run out of time within the job's own limit.
FOLLOWER = following.register(Follower("plugin", _kinds, _deliver, batch=10, pin=_pin))
