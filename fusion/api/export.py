import time
from typing import Any

from flask import Blueprint
from typing_extensions import TypedDict

from fusion.api.exchange import Json
from fusion.operations import exporting

routes = Blueprint("export", __name__)


class Export(TypedDict):
    """`schema` names the migrations that the board has had, and `tables` holds each table's rows."""

    format: str
    schema: list[str]
    exportedAt: str
    tables: dict[str, list[dict[str, Any]]]


@routes.get("/export")
def download() -> Json[Export]:
    """Download the whole board, for `fusion import`."""
    headers = {"Content-Disposition": f"attachment; filename=fusion-{time.strftime('%Y-%m-%d')}.json"}
    return Json(exporting.pieces(), headers=headers)
