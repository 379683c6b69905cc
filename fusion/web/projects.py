import time

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from fusion.overview import health
from fusion.repo import folders
from fusion.store import projects
from fusion.tasks import configuration, shares, workspaces
from fusion.tasks.schemas import NewMember, NewProject
from fusion.web import replies
from fusion.web.pages import Page, chosen_project, live_page, part

routes = Blueprint("projects", __name__, url_prefix="/projects")
routes.add_app_template_global(workspaces.left_out, "left_out_of")
routes.add_app_template_global(shares.commits, "commits_by_repository")
routes.add_app_template_global(lambda: folders.MOST_OFFERED, "most_folders_offered")


@live_page(routes, "")
def index() -> Page:
    healths = part("projects/parts.html", "healths", health.of_all(time.time()))
    return Page("projects/index.html", chosen_project(), {"healths": healths}, everywhere=True)


@routes.get("/folders")
def suggest_folders() -> str:
    return part("projects/parts.html", "folders", folders.completions(request.args.get("path", "").lstrip()))


@routes.post("")
def add() -> ResponseReturnValue:
    new = NewProject.parse(replies.form_fields())
    project = configuration.add_project(new.path.strip(), (new.target_branch or "").strip())
    return replies.go(url_for("setup.show", projectId=project.id), f"Added {project.name}.")


@routes.post("/<project_id>/remove")
def remove(project_id: str) -> ResponseReturnValue:
    project = projects.pick(project_id)
    configuration.remove_project(project)
    return replies.go(url_for(".index"), f"Removed {project.name}. Add {project.path} again to get its tasks back.")


@routes.post("/<project_id>/repositories")
def add_repository(project_id: str) -> ResponseReturnValue:
    new = NewMember.parse(replies.form_fields())
    member = workspaces.add_member(projects.pick(project_id), new.path, (new.target_branch or "").strip())
    return replies.stay(f"{member.path} lands on {member.target_branch}.")


@routes.post("/<project_id>/repositories/remove")
def remove_repository(project_id: str) -> ResponseReturnValue:
    member = workspaces.remove_member(projects.pick(project_id), NewMember.parse(replies.form_fields()).path)
    again = {"path": member.path, "targetBranch": member.target_branch}
    undo = replies.Undo(url_for(".add_repository", project_id=project_id), again)
    return replies.stay(f"Left {member.path} out.", undo=undo)


@routes.post("/<project_id>/push")
def push(project_id: str) -> ResponseReturnValue:
    configuration.push(projects.pick(project_id))
    return replies.stay("Pushing.")
