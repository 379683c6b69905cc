"""Putting the floors together into a Flask app and an engine."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from flask import Flask

import fusion.agents.overview  # registers with `needs`
import fusion.agents.wake_step  # registers with `steps`
import fusion.companies.shelf  # registers with `conduct`
import fusion.forges.nodes
import fusion.forges.webhooks  # registers with `deliveries`
import fusion.memory.lessons  # registers with `transition`
import fusion.memory.tools  # registers with `extras`
import fusion.missions.costs  # registers with `budgets`
import fusion.missions.interviewing  # registers with `interviewer`
import fusion.missions.nodes
import fusion.missions.overview  # registers with `needs`
import fusion.missions.tools  # registers with `extras`
import fusion.pipeline.nodes  # registers the node kinds
import fusion.research.tools  # registers with `extras`
import fusion.routines.overview  # registers with `needs`
import fusion.routines.triggers  # registers with `schedules`
import fusion.usage.landings  # registers with `transition`
import fusion.usage.totals  # noqa: F401 - registers with `spending`
from fusion import api, mcp, web
from fusion.agents import beating
from fusion.api.rules import LazyRule
from fusion.chat import replying
from fusion.cluster import abilities
from fusion.engine import schedules
from fusion.engine.engine import Engine
from fusion.forges import issues, polling
from fusion.insights import analyst
from fusion.memory import notes, tending
from fusion.notices import following
from fusion.operations import backing_up
from fusion.operations.diagnostics import Monitor
from fusion.pipeline import jobs as pipeline
from fusion.planning import interviewer
from fusion.plugins import host as plugin_host
from fusion.plugins.offers import schedule as plugin_jobs
from fusion.research import conducting
from fusion.resources import STATIC, TEMPLATES
from fusion.routines import running as routines
from fusion.store import changes
from fusion.store.database import db, postgres, sqlite
from fusion.web import hangups
from fusion.workbench import residents
from fusion.workbench.git import syncing

LARGEST_REQUEST = 4_000_000
JOB_KINDS = (
    *pipeline.JOB_KINDS,
    analyst.JOB_KIND,
    *routines.JOB_KINDS,
    backing_up.JOB_KIND,
    beating.JOB_KIND,
    replying.JOB_KIND,
    *conducting.JOB_KINDS,
    following.JOB_KIND,
    interviewer.JOB_KIND,
    notes.JOB_KIND,
    issues.JOB_KIND,
    plugin_jobs.JOB_KIND,
    polling.JOB_KIND,
    schedules.JOB_KIND,
    syncing.JOB_KIND,
    tending.JOB_KIND,
)


def create_app(host: str = "127.0.0.1", banner: str = "") -> Flask:
    """`host` is the address that the server listens on. `banner` is shown on every page."""
    app = Flask("fusion", template_folder=TEMPLATES, static_folder=STATIC)
    app.url_rule_class = LazyRule
    app.config.update(
        MAX_CONTENT_LENGTH=LARGEST_REQUEST, MAX_FORM_MEMORY_SIZE=LARGEST_REQUEST, LISTENS_ON=host, BANNER=banner
    )
    app.teardown_request(_give_back_the_connection)
    api.install(app)
    mcp.install(app)
    web.install(app)
    app.extensions["monitor"] = Monitor(web.live.hub_of(app).open_pages)
    return app


def _give_back_the_connection(error: BaseException | None) -> None:
    if not db.in_transaction():
        db.close()


def hang_ups(app: Flask) -> list[Callable[[], None]]:
    """Each ends requests that would never end by themselves. They run in a signal handler, so they take no lock."""
    return [web.live.hub_of(app).hang_up, api.streams.of(app).hang_up]


@contextmanager
def working() -> Iterator[None]:
    """What every node runs: plugins and the engine."""
    changes.relay_other_processes()
    with sqlite.reusing_connections(), plugin_host.serving(), ExitStack() as stack:
        if database := postgres():
            from fusion.cluster.engine import NodeEngine

            stack.enter_context(abilities.keeping_up())
            stack.enter_context(NodeEngine(JOB_KINDS, database).running())
        else:
            stack.enter_context(Engine(JOB_KINDS).running())
        schedules.follow_settings()
        yield


@contextmanager
def at_work(app: Flask) -> Iterator[None]:
    """Beside the app there are also the thread that keeps open pages live, and the monitor."""
    with working(), web.live.hub_of(app).running(), app.extensions["monitor"].running(), hangups.watching():
        yield
    residents.end_all()
