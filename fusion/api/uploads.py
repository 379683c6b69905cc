"""Files in a request. Only the views that ask for it may be sent more than the app's usual limit."""

from collections.abc import Callable
from typing import Any, TypeVar

from flask import Blueprint, current_app, request

from fusion.errors import BadInput
from fusion.tasks import attachments
from fusion.tasks.attachments import Upload

MULTIPART = "multipart/form-data"

routes = Blueprint("uploads", __name__)

View = TypeVar("View", bound=Callable[..., Any])
_takers: set[Callable[..., Any]] = set()


def taken(view: View) -> View:
    """Put it below the route's decorator."""
    _takers.add(view)
    return view


def given() -> list[Upload]:
    """Every file of the form, whatever its field is called. A browser sends a nameless one for an empty field."""
    files = [file for _, file in request.files.items(multi=True) if file.filename]
    if len(files) > attachments.MOST_A_TASK:
        raise BadInput(f"A task can have {attachments.MOST_A_TASK} attachments.", "TOO_MANY_FILES")
    return [attachments.upload(str(file.filename), file.read(attachments.LARGEST + 1)) for file in files]


@routes.app_url_value_preprocessor
def _raise_limit(endpoint: str | None, arguments: object) -> None:
    """This hook runs before the CSRF check, which reads the form."""
    if request.mimetype == MULTIPART and current_app.view_functions.get(endpoint or "") in _takers:
        request.max_content_length = attachments.LARGEST_BATCH
