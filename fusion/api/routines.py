from flask import Blueprint, request

from fusion import signatures
from fusion.api import exchange, hooks
from fusion.api.exchange import Created, Paged
from fusion.cron import Cron, proper_zone
from fusion.inputs import Query
from fusion.routines import authoring, documents, overview, runs, triggers
from fusion.routines.documents import BuiltInSchedule, CronTimes, ListedRoutineRun, Routine, RoutineDelivery, RoutineRun
from fusion.routines.schemas import ManualRun, NewRoutine, RoutineChanges
from fusion.store.projects import Project

# GitHub signs in the same way, under names of its own.
SIGNATURE_HEADERS = (signatures.HEADER, "X-Hub-Signature-256")
DELIVERY_HEADERS = ("X-Webhook-Delivery", "X-Webhook-Id", "Idempotency-Key", "X-GitHub-Delivery")

routes = Blueprint("routines", __name__)


class CronQuery(Query):
    cron: str
    timezone: str = ""


@routes.get("/routines")
def index(project: Project) -> Paged[Routine]:
    """List a project's routines."""
    found = overview.listing(project, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([documents.listed(each) for each in found], [each.routine.id for each in found])


@routes.post("/routines")
def create(project: Project, body: NewRoutine) -> Created[Routine]:
    """Add a routine."""
    return documents.routine(*authoring.create(project, body)), 201


@routes.get("/routines/built-in")
def built_in(project: Project) -> list[BuiltInSchedule]:
    """List the schedules that settings have turned on, such as that of backups."""
    return [documents.built_in(each) for each in overview.built_in(project)]


@routes.get("/routines/times")
def times(query: CronQuery) -> CronTimes:
    """Put a cron expression in words, with its next times."""
    return documents.cron_times(Cron(query.cron, proper_zone(query.timezone)))


@routes.get("/routines/<int:routine_id>")
def show(routine_id: int) -> Routine:
    """Show a routine."""
    return documents.routine(authoring.find(routine_id))


@routes.patch("/routines/<int:routine_id>")
def change(routine_id: int, body: RoutineChanges) -> Routine:
    """Change a routine, or turn it on or off."""
    return documents.routine(*authoring.change(routine_id, body))


@routes.delete("/routines/<int:routine_id>")
def delete(routine_id: int) -> Routine:
    """Delete a routine and cancel its runs. It can be restored."""
    return documents.routine(authoring.delete(routine_id))


@routes.post("/routines/<int:routine_id>/restore")
def restore(routine_id: int) -> Routine:
    """Bring back a deleted routine."""
    return documents.routine(authoring.restore(routine_id))


@routes.post("/routines/<int:routine_id>/dismiss")
def dismiss(routine_id: int) -> Routine:
    """Take a failing routine out of the inbox."""
    return documents.routine(authoring.dismiss(routine_id))


@routes.post("/routines/<int:routine_id>/secret")
def renew_secret(routine_id: int) -> Routine:
    """Replace a webhook's secret with a new one, which only this reply shows."""
    return documents.routine(*authoring.renew_secret(routine_id))


@routes.post("/routines/<int:routine_id>/trigger")
def trigger(routine_id: int, body: ManualRun) -> Created[RoutineRun]:
    """Run a routine now, as far as its overlap policy allows."""
    return documents.run(triggers.by_hand(routine_id, body.payload.encode())), 201


@routes.post("/routines/<int:routine_id>/webhook")
@hooks.signed
def webhook(routine_id: int) -> Created[RoutineDelivery] | RoutineDelivery:
    """Run a routine with the body as its payload.

    In place of the token it takes `X-Webhook-Signature: sha256=` and the hex HMAC of the raw body. A delivery whose
    `X-Webhook-Delivery` has been seen before gets 200, and starts nothing.
    """
    given = _first_of(SIGNATURE_HEADERS)
    payload = hooks.delivery(lambda body: signatures.is_right(given, triggers.secret_of(routine_id), body))
    run_id, is_new = triggers.deliver(routine_id, payload, _first_of(DELIVERY_HEADERS))
    reply = RoutineDelivery(runId=run_id, status="accepted" if is_new else "repeated")
    return (reply, 201) if is_new else reply


@routes.get("/routines/<int:routine_id>/runs")
def history(routine_id: int) -> Paged[ListedRoutineRun]:
    """List a routine's runs, the newest first."""
    found = overview.history(authoring.find(routine_id), after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged([documents.listed_run(each) for each in found], [each.run.id for each in found])


@routes.get("/routines/<int:routine_id>/runs/<int:run_id>")
def show_run(routine_id: int, run_id: int) -> RoutineRun:
    """Show a run, with the output of each step."""
    return documents.run(runs.find(authoring.find(routine_id), run_id))


@routes.post("/routines/<int:routine_id>/runs/<int:run_id>/cancel")
def cancel(routine_id: int, run_id: int) -> RoutineRun:
    """Cancel a run. Whatever it is doing is stopped."""
    return documents.run(runs.cancel(authoring.find(routine_id), run_id))


def _first_of(headers: tuple[str, ...]) -> str:
    return next(filter(None, map(request.headers.get, headers)), "")
