"""The board as an MCP server. The SDK is slow to import, so nothing here loads it before a client calls."""

from flask import Flask

from fusion.mcp import endpoint


def install(app: Flask) -> None:
    app.register_blueprint(endpoint.routes)
