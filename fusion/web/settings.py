import json
from dataclasses import dataclass
from typing import Any

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from fusion.api.providers import NewProvider
from fusion.harness import model_lists, providers
from fusion.sandbox import choice
from fusion.store import settings
from fusion.store.database import postgres
from fusion.store.projects import Project
from fusion.store.settings import About, Source
from fusion.tasks import configuration
from fusion.tasks.schemas import Credentials
from fusion.web import plugins, replies
from fusion.web.pages import Page, Regions, chosen_project, live_page, part
from fusion.workflow import library

routes = Blueprint("settings", __name__, url_prefix="/settings")


@dataclass(frozen=True)
class Field:
    key: str
    about: About
    value: Any
    source: Source
    can_reset: bool
    options: tuple[str, ...]

    @property
    def workflows(self) -> dict[str, str]:
        """A value that names none stays among them, or saving the page would change it unasked."""
        scope = _scope()
        names = {each.id: each.name for each in library.every(scope.id if scope else 0)}
        return names if self.value in names else {self.value: f"{self.value} (does not exist)", **names}

    @property
    def is_model(self) -> bool:
        return self.key in settings.MODELS


@live_page(routes, "")
def show() -> Page:
    scope = _scope()
    here = Source.PROJECT if scope else Source.GLOBAL
    left_out = (providers.SETTING, *(() if postgres() else ("pin",)))  # The first has forms of its own.
    fields = [
        Field(key, settings.about(key), found.value, found.source, found.source is here, settings.options(key))
        for key, found in settings.resolve(scope).items()
        if settings.about(key).only in (None, here) and key not in left_out
    ]
    connections = [providers.connection(provider) for provider in providers.every().values()]
    regions: Regions = {
        "fields": part("settings/parts.html", "fields", fields, choice.in_force()),
        "providers": part("settings/parts.html", "providers", connections, providers.is_shared),
        **({"plugin-list": plugins.listing(scope)} if scope else {}),
    }
    return Page("settings/show.html", chosen_project(), regions, lambda: {"scope": scope}, subject="")


@routes.post("")
def save() -> ResponseReturnValue:
    """Only what was changed is stored, so that the other values go on following their sources."""
    scope, given = _scope(), replies.form_fields()
    reset, now = given.pop("reset", None), settings.resolve(scope)
    changed = {key: value for key, value in settings.parse(given).items() if _stored(value) != _stored(now[key].value)}
    configuration.change_settings(scope, {**changed, **({reset: None} if reset else {})})
    return replies.go(_here(), "Saved." if changed or reset else "Nothing had changed.")


@routes.post("/<any(globalPause, enginePaused):key>")
def pause(key: str) -> ResponseReturnValue:
    configuration.change_settings(_scope(), {key: replies.form_fields().get("paused", "")})
    return replies.stay()


@routes.get("/models")
def models() -> str:
    """Options for a datalist: one provider's own names, or else every provider's, written provider:name."""
    if wanted := request.args.get("provider"):
        names = [name for found in model_lists.gather([providers.named(wanted)]) for name in found.names]
    else:
        lists = model_lists.gather(model_lists.set_up(settings.of(chosen_project()).model))
        names = [model for found in lists for model in found.models]
    return part("setup/parts.html", "model_options", names)


@routes.post("/providers")
def add_provider() -> ResponseReturnValue:
    new = NewProvider.parse(replies.form_fields())
    configuration.save_provider(providers.new(new.id, new.protocol, new.url), key=new.key)
    return replies.go(_here(), f"Added {new.id}. Its models are written {new.id}:NAME.")


@routes.post("/providers/<provider_id>")
def save_provider(provider_id: str) -> ResponseReturnValue:
    provider, given = providers.named(provider_id), replies.form_fields()
    if given.pop("forget", None):
        providers.forget(provider)
    else:
        sharing, credentials = given.pop("share", None), Credentials.parse(given)
        configuration.save_provider(provider, url=credentials.url, key=credentials.key)
        if sharing:
            providers.share(provider, sharing == "True")
    return replies.go(_here(), "Saved.")


def _stored(value: object) -> str:
    """A list and a tuple with the same items are one value."""
    return json.dumps(value)


def _scope() -> Project | None:
    return None if request.args.get("scope") == "global" else chosen_project()


def _here() -> str:
    return url_for(".show", projectId=request.args.get("projectId"), scope=request.args.get("scope"))
