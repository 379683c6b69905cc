from typing import Annotated

from flask import Blueprint
from pydantic import Field

from fusion.api.exchange import Created
from fusion.inputs import Input, Words
from fusion.plugins import documents, models, plugins
from fusion.store.projects import Project

routes = Blueprint("plugins", __name__)


class NewPlugin(Input):
    source: Annotated[Words, Field(max_length=4096, description="A folder on the server, example:NAME or package:NAME")]


@routes.get("/plugins")
def index(project: Project) -> list[documents.Plugin]:
    """List the project's plugins."""
    return [documents.plugin(each) for each in models.of(project)]


@routes.post("/plugins")
def install(project: Project, body: NewPlugin) -> Created[documents.Plugin]:
    """Install a plugin and enable it.

    It is trusted code, which runs outside the sandbox. If it does not load, it stays installed and the answer is 502.
    """
    return documents.plugin(plugins.install(project, body.source)), 201


@routes.get("/plugins/<plugin_id>")
def show(plugin_id: str, project: Project) -> documents.Plugin:
    """Show a plugin."""
    return documents.plugin(models.find(project, plugin_id))


@routes.post("/plugins/<plugin_id>/<any(enable, disable):verb>")
def switch(plugin_id: str, verb: str, project: Project) -> documents.Plugin:
    """Start or stop a plugin."""
    return documents.plugin(plugins.set_enabled(project, plugin_id, verb == "enable"))


@routes.post("/plugins/<plugin_id>/reload")
def reload(plugin_id: str, project: Project) -> documents.Plugin:
    """Take a plugin's files again. If they do not load, the answer is 502 and the old version goes on."""
    return documents.plugin(plugins.reload(project, plugin_id))


@routes.put("/plugins/<plugin_id>/settings")
def configure(plugin_id: str, project: Project, body: dict[str, str | float | bool | None]) -> documents.Plugin:
    """Change the settings that are named. `null` restores a default, or forgets a secret."""
    return documents.plugin(plugins.configure(project, plugin_id, body))


@routes.delete("/plugins/<plugin_id>")
def remove(plugin_id: str, project: Project) -> documents.Plugin:
    """Remove a plugin, with its settings and all that it has stored."""
    return documents.plugin(plugins.remove(project, plugin_id))
