from flask import Blueprint

from fusion.api import exchange
from fusion.store import projects
from fusion.tasks import configuration, documents
from fusion.tasks.documents import Document
from fusion.tasks.schemas import NewProject

routes = Blueprint("projects", __name__)


@routes.get("/projects")
def index() -> list[Document]:
    return [documents.project(project) for project in projects.every()]


@routes.post("/projects")
def add() -> tuple[Document, int]:
    new = NewProject.parse(exchange.body())
    return documents.project(configuration.add_project(new.path, new.target_branch)), 201


@routes.delete("/projects/<project_id>")
def remove(project_id: str) -> Document:
    project = projects.pick(project_id)
    configuration.remove_project(project)
    return documents.project(project)


@routes.post("/projects/<project_id>/push")
def push(project_id: str) -> tuple[Document, int]:
    project = projects.pick(project_id)
    configuration.push(project)
    return documents.project(project), 202
