"""The three things that start a run: the clock, a signed delivery, and a person."""

import hashlib
from contextlib import suppress

from fusion.engine import schedules
from fusion.engine.schedules import Firing
from fusion.errors import FusionError, NotFound, WrongState
from fusion.routines import authoring, runs
from fusion.routines.models import Routine, RoutineDelivery, RoutineRun, Trigger
from fusion.store import secrets
from fusion.store.database import transaction

DELIVERIES_KEPT = 10_000


class QueueFull(FusionError):
    code = "QUEUE_FULL"
    status = 429


def by_hand(routine_id: int, payload: bytes = b"") -> RoutineRun:
    """It works on a disabled routine too, so that one can be tried before it is turned on."""
    with transaction():
        return runs.start(authoring.find(routine_id), Trigger.MANUAL, payload=payload)


def secret_of(routine_id: int) -> str | None:
    with suppress(NotFound):
        return secrets.reveal(authoring.find(routine_id).secret_name)
    return None


def deliver(routine_id: int, payload: bytes, delivery_id: str = "") -> tuple[int, bool]:
    """The run's id, and whether this delivery is new. One that is refused is not remembered, so it can come again."""
    digest = hashlib.sha256(delivery_id.encode()).hexdigest()
    with transaction():
        routine = authoring.find(routine_id)
        if known := RoutineDelivery.get_or_none(RoutineDelivery.routine == routine, RoutineDelivery.digest == digest):
            return known.run_id, False
        if not routine.enabled or routine.project.removed:
            raise WrongState("This routine is turned off.", "ROUTINE_DISABLED")
        if runs.is_full(routine, Trigger.WEBHOOK):
            raise QueueFull(f"{runs.MOST_WAITING[Trigger.WEBHOOK]} runs are waiting already. Send it again later.")
        run = runs.start(routine, Trigger.WEBHOOK, payload=payload)
        if delivery_id:
            RoutineDelivery.create(routine=routine, digest=digest, run_id=run.id)
            ours = RoutineDelivery.select(RoutineDelivery.id).where(RoutineDelivery.routine == routine)
            old = ours.order_by(-RoutineDelivery.id).offset(DELIVERIES_KEPT)
            RoutineDelivery.delete().where(RoutineDelivery.id.in_(old)).execute()
    return run.id, True


def _fire(firing: Firing) -> None:
    routine = Routine.get_by_id(firing.subject)
    if routine.project.removed or not routine.cron:
        return
    if firing.skipped_since:
        since = routine.cron.say(firing.skipped_since)
        runs.skip(routine, Trigger.CRON, f"Missed from {since}: Fusion was not running, or the machine slept.")
    if firing.times:
        runs.start(routine, Trigger.CRON, firing.times)


schedules.ACTIONS[authoring.ACTION] = _fire
