"""Files in a request. Only the views that ask for it may be sent more than the app's usual limit."""

from collections.abc import Callable
from typing import Any, TypeVar, get_origin

from flask import Blueprint, current_app, request

from fusion.errors import BadInput
from fusion.inputs import Input
from fusion.tasks import attachments
from fusion.tasks.attachments import Upload
from fusion.text import camel

MULTIPART = "multipart/form-data"

routes = Blueprint("uploads", __name__)

View = TypeVar("View", bound=Callable[..., Any])


def taken(view: View) -> View:
    """Put it below the route's decorator."""
    vars(view)["takes_uploads"] = True
    return view


def needed(view: View) -> View:
    """Like `taken`, for a view that has nothing to do without a file."""
    vars(view)["needs_uploads"] = True
    return taken(view)


def are_taken_by(view: Callable[..., Any] | None) -> bool:
    return hasattr(view, "takes_uploads")


def are_needed_by(view: Callable[..., Any]) -> bool:
    return hasattr(view, "needs_uploads")


def are_sent_to(view: Callable[..., Any] | None) -> bool:
    return request.mimetype == MULTIPART and are_taken_by(view)


def fields(shape: type[Input]) -> dict[str, Any]:
    """The rest of the form. A list is a name that is sent several times."""
    lists = {camel(name) for name, field in shape.model_fields.items() if get_origin(field.annotation) is list}
    return {name: values if name in lists else values[-1] for name, values in request.form.lists()}


def given() -> list[Upload]:
    """Every file of the form, whatever its field is called. A browser sends a nameless one for an empty field."""
    files = [file for _, file in request.files.items(multi=True) if file.filename]
    if len(files) > attachments.MOST_A_TASK:
        raise BadInput(f"A task can have {attachments.MOST_A_TASK} attachments.", "TOO_MANY_FILES")
    return [attachments.upload(str(file.filename), file.read(attachments.LARGEST + 1)) for file in files]


@routes.app_url_value_preprocessor
def _raise_limit(endpoint: str | None, arguments: object) -> None:
    """This hook runs before the CSRF check, which reads the form."""
    if are_sent_to(current_app.view_functions.get(endpoint or "")):
        request.max_content_length = attachments.LARGEST_BATCH
