"""The verbs of a routine. Each that may make a webhook's secret returns it, which is the only time that it is seen."""

from secrets import token_hex

from fusion.engine import schedules
from fusion.errors import NotFound, WrongState
from fusion.routines import runs
from fusion.routines.models import MissedRuns, Overlap, Routine, Trigger
from fusion.routines.schemas import CronTrigger, NewRoutine, RoutineChanges, WebhookTrigger
from fusion.store import events, secrets
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.text import one_line

ACTION = "routine"
MOST_ROUTINES = 200


def find(routine_id: int, *, deleted_too: bool = False) -> Routine:
    routine = Routine.with_id(min(routine_id, 2**31))
    if not routine or (routine.deleted and not deleted_too):
        raise NotFound(f"There is no routine {one_line(str(routine_id), 20)}.", "ROUTINE_NOT_FOUND")
    return routine


def create(project: Project, new: NewRoutine) -> tuple[Routine, str | None]:
    usual = Overlap.QUEUE if isinstance(new.trigger, WebhookTrigger) else Overlap.SKIP
    with transaction():
        _require_room(project)
        return _apply(Routine(project=project, overlap=usual), new, "created")


def change(routine_id: int, changes: RoutineChanges) -> tuple[Routine, str | None]:
    """Runs that have been triggered keep the steps that they had."""
    is_switch = changes.model_fields_set == {"enabled"}
    with transaction():
        return _apply(
            find(routine_id), changes, ("disabled", "enabled")[bool(changes.enabled)] if is_switch else "changed"
        )


def renew_secret(routine_id: int) -> tuple[Routine, str]:
    with transaction():
        routine = find(routine_id)
        if routine.trigger != Trigger.WEBHOOK:
            raise WrongState(f"“{routine.name}” is not triggered by a webhook, so it has no secret.", "NOT_A_WEBHOOK")
        events.record(
            "routine:changed", f"Made a new secret for “{routine.name}”.", routine.project_id, routine.subject
        )
        return routine, _make_secret(routine)


def delete(routine_id: int) -> Routine:
    """Its runs are cancelled. It can be restored, with its history."""
    with transaction():
        routine = find(routine_id)
        runs.cancel_all(routine, "Its routine was deleted.")
        routine.deleted, routine.failed_run_id = True, None
        _save(routine, "deleted")
    return routine


def restore(routine_id: int) -> Routine:
    with transaction():
        if (routine := find(routine_id, deleted_too=True)).deleted:
            _require_room(routine.project)
            routine.deleted = False
            _save(routine, "restored")
    return routine


def dismiss(routine_id: int) -> Routine:
    """Take it out of the inbox, until it fails again."""
    with transaction():
        if (routine := find(routine_id)).failed_run_id:
            routine.failed_run_id = None
            routine.save()
            text = f"Dismissed the failure of “{routine.name}”."
            events.record("routine:dismissed", text, routine.project_id, routine.subject)
    return routine


def _apply(routine: Routine, given: NewRoutine | RoutineChanges, what: str) -> tuple[Routine, str | None]:
    for name, value in given.model_dump(exclude={"trigger", "steps"}, exclude_none=True).items():
        setattr(routine, name, value)
    if given.steps:
        routine.steps = [step.model_dump(mode="json", by_alias=True) for step in given.steps]
    made = None
    if trigger := given.trigger:
        routine.trigger = trigger.type
        if isinstance(trigger, CronTrigger):
            routine.expression, routine.timezone = trigger.cron, trigger.timezone
        if not isinstance(trigger, WebhookTrigger):
            secrets.save(routine.secret_name, None)
        elif trigger.secret:
            secrets.save(routine.secret_name, trigger.secret)
        elif not secrets.reveal(routine.secret_name):
            made = _make_secret(routine)
        if routine.cron:
            routine.cron.check()
    _save(routine, what)
    return routine, made


def _save(routine: Routine, what: str) -> None:
    routine.save()
    runs.give_turns(routine)  # It may allow more runs at once than it did.
    if routine.cron and routine.enabled and not routine.deleted:
        catch_up = schedules.MOST_CAUGHT_UP if routine.missed_runs == MissedRuns.CATCH_UP else 0
        schedules.put(ACTION, str(routine.id), routine.project_id, routine.cron, catch_up=catch_up)
    else:
        schedules.drop(ACTION, str(routine.id))
    events.record(
        f"routine:{what}", f"{what.title()} the routine “{routine.name}”.", routine.project_id, routine.subject
    )


def _make_secret(routine: Routine) -> str:
    secrets.save(routine.secret_name, made := token_hex(32))
    return made


def _require_room(project: Project) -> None:
    if Routine.select().where(Routine.project == project, ~Routine.deleted).count() >= MOST_ROUTINES:
        raise WrongState(f"A project can have {MOST_ROUTINES} routines. Delete one first.", "TOO_MANY_ROUTINES")
