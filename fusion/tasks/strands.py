"""A branch of a split, or a step that runs beside others, is a task of its own: a strand.

It has its owner's graph and plan, starts from the owner's latest commit, and ends where its region does. So it pauses,
resumes, asks and survives a crash as any task does. `transition` reports its end in the owner's context.
"""

from collections.abc import Mapping
from typing import Any

from fusion.tasks import authoring, plans, transition
from fusion.tasks.models import Task
from fusion.tasks.schemas import NewTask
from fusion.text import one_line
from fusion.workflow.outcomes import Progress

_INHERITED = ("values", "summary", "round", "allowed", "events")


def start(owner: Task, name: str, node: str, title: str, context: Mapping[str, Any]) -> None:
    """In place of any earlier one of that name. The caller holds the transaction."""
    new = NewTask(description=owner.description, title=one_line(title, 200))
    same = {field: getattr(owner, field) for field in ("priority", "choices", "groups", "fast", "fields")}
    work = {"head": owner.head, "base": owner.base, "start_anew": True, "spending_since": owner.spending_since}
    strand = authoring.insert(owner.project, new, owner.graph, entered_for=owner.id, **same, **work)
    plans.attach(strand, plans.of(owner))
    note(owner, name, id=strand.id, state=Progress.RUNNING)
    inherited = {key: owner.context[key] for key in _INHERITED if key in owner.context}
    transition.enter(strand, node, "task:created", f"A part of {owner.id}.", patch={**inherited, **context})


def note(owner: Task, name: str, **facts: str) -> None:
    known = owner.context.get("strands") or {}
    owner.context = {**owner.context, "strands": {**known, name: {**known.get(name, {}), **facts}}}
    owner.save()


def absorb(owner: Task, name: str, strand: Task) -> None:
    """Its work is in the owner's. So must be whatever would keep that work from landing unseen."""
    ours, theirs = owner.context, strand.context
    merged = {key: {**ours.get(key, {}), **theirs.get(key, {})} for key in ("values", "unmarked")}
    conflicted = sorted({*ours.get("conflicted", ()), *theirs.get("conflicted", ())})
    handed_over = ours.get("handed_over") or theirs.get("handed_over")
    owner.context = {**ours, **merged, "conflicted": conflicted, "handed_over": handed_over}
    owner.flags = list(dict.fromkeys([*owner.flags, *strand.flags]))
    note(owner, name, state=Progress.GATHERED)
