"""Putting the floors together into a Flask app and an engine."""

from collections.abc import Iterator
from contextlib import contextmanager

from flask import Flask

import fusion.pipeline.nodes  # noqa: F401 - registers the node kinds
from fusion import api, web
from fusion.engine.engine import Engine
from fusion.pipeline.jobs import JOB_KINDS
from fusion.resources import STATIC, TEMPLATES
from fusion.store import changes

LARGEST_REQUEST = 4_000_000


def create_app(host: str = "127.0.0.1", banner: str = "") -> Flask:
    """`host` is the address that the server listens on. `banner` is shown on every page."""
    app = Flask("fusion", template_folder=TEMPLATES, static_folder=STATIC)
    app.config.update(
        MAX_CONTENT_LENGTH=LARGEST_REQUEST, MAX_FORM_MEMORY_SIZE=LARGEST_REQUEST, LISTENS_ON=host, BANNER=banner
    )
    api.install(app)
    web.install(app)
    return app


@contextmanager
def at_work(app: Flask) -> Iterator[None]:
    """The threads that run beside the app: the engine, and the one that keeps open pages live."""
    with Engine(JOB_KINDS).running(), web.live.hub_of(app).running():
        changes.relay_other_processes()
        yield
