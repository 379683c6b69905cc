"""Judging a task's work: its changes, and the evidence for them."""

from collections import defaultdict
from collections.abc import Sequence
from hashlib import sha256

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from htmx_flask import request
from markupsafe import Markup

from fusion.api import exchange
from fusion.errors import BadInput
from fusion.harness import transcript
from fusion.repo.diffs import FileChange
from fusion.repo.git import GitError
from fusion.tasks import changes, line_comments, looks, repository_reviews, summaries
from fusion.tasks.board import Card
from fusion.tasks.line_comments import LineComment, Placed
from fusion.tasks.models import Task, find
from fusion.web import diffs, file_tree
from fusion.web.pages import ROWS_A_PAGE, Regions, part
from fusion.web.task_tabs import task_tab

routes = Blueprint("reviews", __name__)
routes.add_app_template_global(summaries.of, "summary_of")
routes.add_app_template_filter(diffs.runs, "runs")
routes.add_app_template_filter(file_tree.anchor, "anchor")


@task_tab("changes", 40, wide=True, behaviours="line_comments file_keys", applies=lambda task: task.uses_git)
def _changes(task: Task, card: Card) -> Regions:
    try:
        files, problem = (found.files if (found := changes.of(task, request.args.get("since"))) else []), None
    except (GitError, BadInput) as error:
        files, problem = [], str(error)
    start, comments = exchange.number("from"), line_comments.of(task)
    shown = files[start : start + ROWS_A_PAGE]
    said = {file.path: line_comments.on_file(comments, file) for file in shown}
    beside = {each.id for group in said.values() for each in group}
    listing = part(
        "tasks/changes.html",
        "listing",
        task,
        files,
        start,
        ROWS_A_PAGE,
        problem,
        tree=file_tree.of(shown),
        said=said,
        versions={file.path: _version(task, file, said[file.path]) for file in shown},
        elsewhere=[each for each in comments if each.id not in beside],
        last_look=looks.last(task),
        sections=[] if problem else repository_reviews.of(task, files),
    )
    return {"tab": listing, "task-send": _bar(task, card, sums_up=True)}


@task_tab("evidence", 50)
def _evidence(task: Task, card: Card) -> Regions:
    found, calls = summaries.of(task), transcript.calls(task.id, ROWS_A_PAGE)
    panel = part("tasks/evidence.html", "panel", found, line_comments.of(task), calls)
    return {"tab": panel, "task-send": _bar(task, card, sums_up=False)}


def _bar(task: Task, card: Card, *, sums_up: bool) -> Markup:
    return part("tasks/review_bar.html", "bar", task, card, len(line_comments.drafts(task)), sums_up)


@routes.get("/tasks/<task_id>/file")
def file(task_id: str) -> ResponseReturnValue:
    """With `bare`, the patch comes without comments or a way to add one."""
    task = find(task_id, deleted_too=True)
    found = changes.required(task, request.args.get("since"))
    file = found.file(request.args.get("path", ""))
    whole = diffs.lines(found, file.path, whole=True) if exchange.flag("whole") else None
    lines = whole or diffs.lines(found, file.path)
    if exchange.flag("bare") and request.htmx:
        return part("tasks/changes.html", "table", lines)
    comments = line_comments.on_file(line_comments.of(task), file)
    placed = [line_comments.place(found.git, each, file.old_blob, file.new_blob) for each in comments]
    threads, version = _threads(placed, lines or []), _version(task, file, comments)
    body = part("tasks/changes.html", "commented", task, file, lines, threads, version, is_whole=bool(whole))
    if request.htmx:
        return body
    return render_template("tasks/file.html", project=task.project, task=task, file=file, body=body)


def _threads(placed: Sequence[Placed], lines: Sequence[diffs.Line]) -> dict[tuple[str, int] | None, list[Placed]]:
    """By side and line. Those whose line is not drawn are under None."""
    drawn = {spot for line in lines for spot in (("old", line.old), ("new", line.new))}
    threads = defaultdict(list)
    for each in placed:
        threads[each.spot if each.spot in drawn else None].append(each)
    return dict(threads)


def _version(task: Task, file: FileChange, comments: Sequence[LineComment]) -> str:
    """Changes when a loaded diff has to be drawn again."""
    said = [(each.id, each.state, each.text) for each in comments]
    return sha256(repr((file.key, task.is_put_away, said)).encode()).hexdigest()[:12]
