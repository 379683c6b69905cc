"""The page of signals: their sources, and what they have delivered."""

import json
from contextlib import suppress

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api import exchange
from fusion.api.signals import DeliveryFilters
from fusion.devices import address
from fusion.errors import BadInput
from fusion.signals import deliveries, history, incidents, sources
from fusion.signals.models import Delivery, Outcome
from fusion.signals.providers import PROVIDERS, datadog
from fusion.signals.sources import SourceChanges
from fusion.text import clipped, counted
from fusion.web import replies
from fusion.web.pages import Page, Regions, live_page, part, required_project

routes = Blueprint("signals", __name__)
routes.add_app_template_global(incidents.of, "incident_of")
_PARTS = "signals/parts.html"

ROWS = 30
LONGEST_SHOWN = 100_000


@live_page(routes, "/signals")
def show() -> Page:
    project, asked = required_project(), DeliveryFilters.parse(request.args.to_dict())
    found = history.latest(project, asked.provider, asked.outcome, ROWS + 1, exchange.number("before"))
    older = found[ROWS - 1].id if len(found) > ROWS else None
    held = history.matching(project, outcome=Outcome.HELD).count()
    regions: Regions = {
        "held": part(_PARTS, "held", project, held),
        "deliveries": part(_PARTS, "deliveries", found[:ROWS], older, PROVIDERS),
    }
    every = sources.every(project)
    for source in every:
        name, state = source.provider.name, (source, source.secret_from, source.trusted)
        regions |= {f"{each}-{name}": part(_PARTS, each, *state) for each in ("summary", "choices")}
    context = {"sources": every, "asked": asked, "datadog_payload": json.dumps(datadog.PAYLOAD, indent=2)}
    return Page("signals/show.html", project, regions, lambda: {**context, "public": address.public()}, sources.SUBJECT)


@routes.post("/signals/sources/<provider>")
def change(provider: str) -> ResponseReturnValue:
    source, changes = sources.find(exchange.project(), provider), SourceChanges.parse(replies.form_fields())
    sources.change(source, changes)
    if changes.secret is None:
        return replies.stay()
    # Loading the page again takes the secret out of its box.
    here = url_for(".show", projectId=source.project.id, open=provider)
    return replies.go(here, "Saved the secret." if changes.secret else "Forgot the secret.")


@live_page(routes, "/signals/deliveries/<int:delivery_id>")
def delivery(delivery_id: int) -> Page:
    found = history.find(delivery_id)
    regions: Regions = {"delivery": part(_PARTS, "heading", found, PROVIDERS[found.provider])}
    context = {"delivery": found, "body": _readable(found)}
    return Page("signals/delivery.html", found.project, regions, lambda: context, sources.SUBJECT)


@routes.post("/signals/deliveries/<int:delivery_id>/replay")
def replay(delivery_id: int) -> ResponseReturnValue:
    done = deliveries.replay(delivery_id)
    return replies.stay(done.result, link=done.task_id and f"/tasks/{done.task_id}")


@routes.post("/signals/dismiss")
def dismiss() -> ResponseReturnValue:
    return replies.stay(f"Dismissed {counted(history.dismiss_held(exchange.project()), 'held alert')}.")


def _readable(found: Delivery) -> str:
    body = bytes(found.body)
    if len(body) < LONGEST_SHOWN:
        with suppress(BadInput):
            body = json.dumps(PROVIDERS[found.provider].parse(body), indent=2, ensure_ascii=False).encode()
    return clipped(body.decode(errors="replace"), LONGEST_SHOWN)
