import time

from flask import Blueprint, Response

from fusion.operations import exporting

routes = Blueprint("export", __name__)


@routes.get("/export")
def download() -> Response:
    headers = {"Content-Disposition": f"attachment; filename=fusion-{time.strftime('%Y-%m-%d')}.json"}
    return Response(exporting.pieces(), mimetype="application/json", headers=headers)
