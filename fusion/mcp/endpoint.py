from flask import Blueprint, Response, request

from fusion.store import projects

routes = Blueprint("mcp", __name__)


@routes.post("/mcp", strict_slashes=False)
def answer() -> Response:
    from fusion.mcp import server, transports

    usual = request.args.get("projectId")
    board = server.for_board(lambda wanted: projects.pick(wanted or usual))
    reply = transports.over_http(board, list(request.headers), request.get_data())
    return Response(reply.content, reply.status_code, content_type=reply.headers.get("Content-Type"))
