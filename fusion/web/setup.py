"""The first visit: repository, model and commands, on one page."""

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import request

from fusion.api import exchange
from fusion.errors import FusionError
from fusion.harness import providers
from fusion.harness.acp import programs
from fusion.sandbox import choice
from fusion.store import settings
from fusion.tasks import configuration, readiness
from fusion.tasks.schemas import Credentials
from fusion.web import replies
from fusion.web.pages import chosen_project, part

routes = Blueprint("setup", __name__, url_prefix="/setup")


@routes.get("")
def show() -> str:
    project = chosen_project()
    chosen = settings.of(project)
    return render_template(
        "setup/show.html",
        project=project,
        chosen=chosen,
        model_problem=readiness.model_problem(chosen),
        choice=readiness.model_choice(chosen, request.args.get("provider")),
        connections={provider.id: providers.connection(provider) for provider in providers.every().values()},
        agents=programs.installed(chosen),
        suggested=project and readiness.suggested_commands(project, chosen),
        sandbox_problem=choice.in_force().problem,
    )


@routes.post("/model")
def save_model() -> ResponseReturnValue:
    model, given = _model_form()
    readiness.use_model(model, url=given.url, key=given.key, project=chosen_project())
    return replies.go(url_for(".show", projectId=request.args.get("projectId")), f"Using {model}.")


@routes.post("/model/test")
def test_model() -> ResponseReturnValue:
    try:
        model, given = _model_form()
        readiness.try_model(model, url=given.url, key=given.key, project=chosen_project())
        worked, message = True, f"{model} answered."
    except FusionError as error:
        worked, message = False, str(error)
    return part("setup/parts.html", "result", worked, message) if request.htmx else replies.stay(message)


@routes.post("/commands")
def save_commands() -> ResponseReturnValue:
    project = exchange.project()
    configuration.change_settings(project, replies.form_fields())
    if readiness.model_problem(settings.of(project)):
        return replies.go(url_for(".show", projectId=project.id), "Saved the commands.")
    return replies.go(url_for("board.show", projectId=project.id), "All set. Describe your first task.")


def _model_form() -> tuple[str, Credentials]:
    given = replies.form_fields()
    model = f"{given.pop('provider', '')}:{given.pop('name', '').strip()}"
    return model, Credentials.parse(given)
