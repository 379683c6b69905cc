"""The file browser and editor."""

import posixpath
import re
from html import unescape
from typing import Any
from urllib.parse import unquote

from flask import Blueprint, render_template, url_for
from flask.typing import ResponseReturnValue
from htmx_flask import request
from markupsafe import Markup

from fusion.api import exchange
from fusion.api.files import image_type, path
from fusion.errors import BadInput, FusionError
from fusion.tasks import steering
from fusion.web import markup, replies
from fusion.web.pages import ROWS_A_PAGE, part
from fusion.web.workbench import chosen_spot
from fusion.workbench import by_hand
from fusion.workbench.by_hand import Edit
from fusion.workbench.files import paths, reading, trash, writing
from fusion.workbench.files.reading import Entry, Kind
from fusion.workbench.files.writing import ChangedMeanwhile, Naming, Saving
from fusion.workbench.spots import Spot

routes = Blueprint("workbench_files", __name__, url_prefix="/workbench/files")

MOST_LINES = 10_000
LONGEST_HIGHLIGHTED = 100_000

_RELATIVE_LINK = re.compile(r'(!?)<a href="([^":#][^":]*)"[^>]*>(.*?)</a>', re.DOTALL)


@routes.get("")
def show() -> ResponseReturnValue:
    spot = chosen_spot()
    entry = reading.entry(spot, path())
    if entry.kind is Kind.FOLDER:
        return _folder(spot, entry)
    if entry.kind is not Kind.FILE:
        return _page("other", spot, entry, leads_to=_beside(entry, entry.target) if entry.target else None)
    contents = reading.contents(spot, entry.path)
    text = contents.text if contents.text is not None else contents.data.decode(errors="replace")
    is_markdown = entry.name.lower().endswith((".md", ".markdown")) and 0 < len(text) <= markup.LONGEST_MARKDOWN
    preview = "image" if image_type(entry.name) else "markdown" if is_markdown else None
    shown = None if text and exchange.flag("source") else preview
    lines = [] if shown or not text else text.removesuffix("\n").split("\n")
    lexer = markup.lexer_for(filename=entry.name) if lines and len(text) <= LONGEST_HIGHLIGHTED else None
    code = markup.highlighted(lines[:MOST_LINES], lexer)
    return _page(
        "file", spot, entry, contents=contents, text=text, preview=preview, shown=shown, code=code, lines=lines
    )


@routes.get("/edit")
def edit() -> ResponseReturnValue:
    spot = chosen_spot()
    if (contents := reading.contents(spot, path())).unreadable:
        return replies.go(file_url(spot, path()), "This file cannot be edited here.")
    return _editor(spot, contents.text or "", contents.version)


@routes.post("/edit")
def save() -> ResponseReturnValue:
    sent = {"text": "", "version": "", **replies.form_fields()}
    spot = chosen_spot()
    try:
        version, made = writing.save(spot, path(), Saving.parse(sent))
    except FusionError as error:
        theirs = error.version if isinstance(error, ChangedMeanwhile) else None
        if request.htmx:
            return _state(spot, sent["version"], str(error), theirs), error.status
        return _editor(spot, sent["text"], sent["version"], str(error), theirs), error.status
    if request.htmx:
        return str(_state(spot, version)) + replies.toast(_saved(spot, made))
    return replies.go(file_url(spot, path(), "edit"), _saved(spot, made))


@routes.post("/new")
def create() -> ResponseReturnValue:
    spot, name = chosen_spot(), Naming.parse(replies.form_fields()).name.strip()
    if not paths.names(name):
        raise BadInput("Name a file or a folder.")
    new = posixpath.join(path(), name)
    writing.create(spot, new)
    return replies.go(file_url(spot, paths.tidy(new), "show" if new.endswith("/") else "edit"))


@routes.post("/rename")
def rename() -> ResponseReturnValue:
    spot, name = chosen_spot(), Naming.parse(replies.form_fields()).name
    writing.rename(spot, path(), name)
    return replies.go(file_url(spot, paths.tidy(name)), "Renamed.")


@routes.post("/delete")
def delete() -> ResponseReturnValue:
    spot = chosen_spot()
    deleted = trash.delete(spot, path())
    return replies.go(url_for(".show", **_query(spot, posixpath.dirname(deleted.path)), deleted=deleted.id))


@routes.post("/restore/<deleted_id>")
def restore(deleted_id: str) -> ResponseReturnValue:
    spot = chosen_spot()
    restored = trash.restore(spot, deleted_id)
    return replies.go(file_url(spot, posixpath.dirname(restored.path)), f"Restored {restored.path}.")


@routes.post("/<any(pause, unpause):verb>")
def steer(verb: str) -> ResponseReturnValue:
    """Redraws only the notice, so that what is in the editor stays."""
    steering.PLAIN_VERBS[verb](request.args.get("task", ""))
    return part("workbench/files/parts.html", "handover", chosen_spot(), True) if request.htmx else replies.stay()


@routes.app_template_global()
def file_url(spot: Spot, at: str = "", view: str = "show", **more: Any) -> str:
    return url_for(view if "." in view else f"workbench_files.{view}", **_query(spot, at), **more)


@routes.app_template_global()
def markdown_file(spot: Spot, entry: Entry, text: str) -> Markup:
    """Its links to other files lead to them here, and its images are shown if they are among them."""

    def relink(found: re.Match[str]) -> str:
        bang, link, label = found.groups()
        if (to := _beside(entry, unquote(unescape(link)).partition("#")[0])) is None:
            return found[0]
        if bang and image_type(to):
            return Markup('<img src="{}" alt="{}">').format(file_url(spot, to, "api_files.raw"), unescape(label))
        return Markup('{}<a href="{}">{}</a>').format(bang, file_url(spot, to), Markup(label))

    return Markup(_RELATIVE_LINK.sub(relink, str(markup.markdown(text))))


routes.add_app_template_global(by_hand.obstacle, "obstacle_in")


def _folder(spot: Spot, entry: Entry) -> ResponseReturnValue:
    query, start = request.args.get("q", "").strip(), exchange.number("from")
    entries, total = (reading.find(spot, query), 0) if query else reading.listing(spot, entry.path, start, ROWS_A_PAGE)
    just = request.args.get("deleted")
    deleted = trash.recent(spot) if just or not entry.path else []
    listing = {"entries": entries, "total": total, "start": start, "most": ROWS_A_PAGE, "query": query}
    return _page("folder", spot, entry, **listing, deleted=deleted, just=just)


def _editor(spot: Spot, text: str, version: str, problem: str = "", theirs: str | None = None) -> str:
    entry = Entry(paths.tidy(path()), Kind.FILE, 0, 0)
    return _page("edit", spot, entry, text=text, version=version, problem=problem, theirs=theirs)


def _state(spot: Spot, version: str, problem: str = "", theirs: str | None = None) -> str:
    return part("workbench/files/parts.html", "save_state", spot, path(), version, problem, theirs, True)


def _saved(spot: Spot, made: Edit) -> str:
    if not spot.task:
        return "Saved."
    if made.checkpoint:
        return f"Saved, and committed to {spot.task.id}."
    return f"Saved. It adds nothing to {spot.task.id}: the text is the same, or git ignores this file."


def _beside(entry: Entry, link: str) -> str | None:
    """Where a link points, going by its words alone, if that is in the spot."""
    try:
        return paths.tidy(posixpath.normpath(posixpath.join(entry.parent, link)))
    except BadInput:
        return None


def _page(name: str, spot: Spot, entry: Entry, **context: Any) -> str:
    return render_template(f"workbench/files/{name}.html", project=spot.project, spot=spot, entry=entry, **context)


def _query(spot: Spot, at: str) -> dict[str, Any]:
    return {**spot.query, "path": at or None}
