"""The deliveries that are kept, among them those that a limit has held back."""

from itertools import accumulate

from peewee import ModelSelect, fn

from fusion.errors import NotFound
from fusion.signals.models import Delivery, Outcome
from fusion.signals.sources import SUBJECT
from fusion.store import events, projects
from fusion.store.database import db, transaction
from fusion.store.projects import Project
from fusion.tasks import needs
from fusion.tasks.needs import Kind, Need
from fusion.text import counted

MOST_KEPT = 200
MOST_HELD = 1000
MOST_BYTES = 20_000_000

_IS_HELD = Delivery.outcome == Outcome.HELD
_LISTED = [field for field in Delivery._meta.sorted_fields if field is not Delivery.body]


def find(delivery_id: int) -> Delivery:
    found = Delivery.with_id(delivery_id) if delivery_id < 2**63 else None
    if not found or found.project.removed:
        raise NotFound(f"There is no delivery {delivery_id}. Only the latest are kept.", "DELIVERY_NOT_FOUND")
    return found


def matching(project: Project, provider: str | None = None, outcome: str | None = None) -> "ModelSelect[Delivery]":
    """Without their bodies."""
    asked = {name: value for name, value in {"provider": provider, "outcome": outcome}.items() if value}
    return Delivery.select(*_LISTED).filter(project=project, **asked)


def latest(project: Project, provider: str | None, outcome: str | None, limit: int, before: int = 0) -> list[Delivery]:
    found = matching(project, provider, outcome).order_by(Delivery.id.desc()).limit(limit)
    return list(found.where(Delivery.id < before) if before else found)


def trim(newest: Delivery) -> None:
    """Held deliveries have room of their own, so that others do not push them out."""
    is_held = newest.outcome == Outcome.HELD
    alike = matching(newest.project, newest.provider).where(
        _IS_HELD if is_held else ~_IS_HELD, Delivery.id != newest.id
    )
    others = db.execute(alike.select(Delivery.id, Delivery.size).order_by(Delivery.id.desc())).fetchall()
    totals = accumulate(size for _, size in others)
    kept = min(sum(total + newest.size <= MOST_BYTES for total in totals), (MOST_HELD if is_held else MOST_KEPT) - 1)
    if spare := [delivery_id for delivery_id, _ in others[kept:]]:
        Delivery.delete().where(Delivery.id.in_(spare)).execute()


def supersede(incident: str) -> None:
    """One delivery at most is held for an incident, and none once it is resolved."""
    released = Delivery.update(outcome=Outcome.IGNORED, result="It was held back, and a later delivery replaced it.")
    released.where(Delivery.incident == incident, _IS_HELD).execute()


def dismiss_held(project: Project) -> int:
    with transaction():
        dismissed = Delivery.update(outcome=Outcome.IGNORED, result="It was held back, and you dismissed it.")
        if count := int(dismissed.where(_IS_HELD, Delivery.project == project).execute()):
            events.record("signal:dismissed", f"Dismissed {counted(count, 'held alert')}.", project.id, SUBJECT)
    return count


def _storms(limit: int | None = None) -> list[Need]:
    tallies = Delivery.select(Delivery.project, fn.COUNT(Delivery.id), fn.MIN(Delivery.received_at)).where(_IS_HELD)
    held = {project_id: rest for project_id, *rest in db.execute(tallies.group_by(Delivery.project))}
    return [_storm(project, *held[project.id]) for project in (projects.every() if held else ()) if project.id in held]


def _storm(project: Project, count: int, since: float) -> Need:
    reason = f"{counted(count, 'incident')} got no task, because a source is at its limit."
    what = ("signals", f"signals-{project.id}", project.id, Kind.APPROVAL, "Alerts are held back", reason)
    return Need(*what, since, f"/signals?projectId={project.id}&outcome=held", about=(project, reason))


needs.SOURCES.append(needs.Source(lambda: len(_storms()), _storms))
