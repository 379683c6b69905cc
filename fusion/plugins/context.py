"""All that a plugin can ask of Fusion, within its own project."""

import json
import logging
import re
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import MappingProxyType
from typing import Any
from urllib.parse import quote, quote_plus, urlencode

from markupsafe import Markup

from fusion.devices.models import csrf_token
from fusion.errors import BadInput, NotFound, WrongState
from fusion.plugins import calls, views
from fusion.plugins.models import Plugin, PluginValue
from fusion.store import events, settings
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import authoring, board, standing, steering
from fusion.tasks.models import Task, find
from fusion.tasks.schemas import NewTask, TaskChanges
from fusion.text import clipped, one_line

LARGEST_VALUE = 100_000
MOST_TASKS = 1000
SHORTEST_SECRET = 6  # Taking a shorter one out of every text would garble them, and give it away.

_BUTTON = Markup(
    '<form class="inline" method="post" action="{0}" hx-post="{0}" hx-target="body" hx-swap="none" hx-sync="this:drop">'
    "{1}<button>{2}</button></form>"
)


class Context:
    project: views.Project
    settings: Mapping[str, Any]
    """Each setting of the manifest, secrets too. A change starts the plugin anew."""
    log: logging.Logger
    """Writes to the server's log, with the secret settings taken out."""
    folder: Path
    """Fusion's copy of the plugin's files."""

    def __init__(
        self,
        row: Plugin,
        folder: Path,
        values: Mapping[str, Any],
        hidden: list[str],
        find: Callable[[str], views.Dependency],
    ) -> None:
        self._id, self._slug, self._project, self._find = row.id, row.slug, Project.get_by_id(row.project_id), find
        spellings = (str, quote, quote_plus, lambda text: repr(text)[1:-1], lambda text: json.dumps(text)[1:-1])
        self._hidden = {spell(one) for one in hidden for spell in spellings if len(one) >= SHORTEST_SECRET}
        self.project = views.Project(self._project.id, self._project.name, self._project.path)
        self.settings, self.folder = MappingProxyType(dict(values)), folder
        self.log = logging.Logger(f"fusion.plugins.{row.slug}")
        self.log.parent = logging.getLogger("fusion")
        self.log.addFilter(self._scrub)
        self.is_over = False

    def task(self, task_id: str) -> views.Task:
        with self._acting():
            return seen(self._own(task_id))

    def tasks(self, column: str = "", query: str = "", limit: int = 100) -> list[views.Task]:
        """Oldest first. `query` is what the board's search box takes."""
        with self._acting():
            found = board.listing(self._project, column=column, query=query, limit=min(limit, MOST_TASKS))
            return _all_seen(self._project, found)

    def create_task(self, description: str, *, paused: bool = False, **fields: Any) -> views.Task:
        """`fields` are those of POST /api/tasks, such as `title` and `priority`."""
        with self._acting():
            new = NewTask.parse({"description": description, **fields})
            return seen(authoring.create(self._project, new, paused=paused))

    def edit_task(self, task_id: str, **changes: Any) -> views.Task:
        """`changes` are those of PATCH /api/tasks/ID."""
        with self._acting():
            return seen(authoring.edit(self._own(task_id).id, TaskChanges.parse(changes)))

    def move_task(self, task_id: str, column: str) -> views.Task:
        with self._acting():
            return seen(steering.move(self._own(task_id).id, column))

    def comment(self, task_id: str, text: str) -> None:
        """The task's agents get it as a message. It is no answer to a question that waits for the user."""
        with self._acting(), transaction():
            authoring.note(self._own(task_id), clipped(self.scrubbed(text), LARGEST_VALUE))

    def get(self, key: str, default: Any = None, *, task_id: str = "") -> Any:
        with self._acting():
            found = PluginValue.get_or_none(*self._value(key, task_id))
            return found.value if found else default

    def put(self, key: str, value: Any, *, task_id: str = "") -> None:
        """Store anything that JSON can hold, for the project or for one task. None deletes. Open pages follow."""
        if len(key) > 200 or len(json.dumps(value, allow_nan=False)) > LARGEST_VALUE:
            raise BadInput(f"A key can have 200 characters, and a value {LARGEST_VALUE:,} as JSON.")
        with self._acting(), transaction():
            task_id = task_id and self._own(task_id).id
            PluginValue.delete().where(*self._value(key, task_id)).execute()
            if value is not None:
                PluginValue.insert(plugin=self._id, task_id=task_id, key=key, value=value).execute()
            announce(Change(self.project.id, task_id, chatter=bool(task_id)))

    def by_task(self, key: str) -> dict[str, Any]:
        """The value of this key for each task that has one."""
        with self._acting():
            ours = (PluginValue.plugin == self._id, PluginValue.task_id != "", PluginValue.key == key)
            return {each.task_id: each.value for each in PluginValue.select().where(*ours)}

    def emit(self, name: str, text: str = "", *, task_id: str = "", **data: Any) -> None:
        """Record the event `plugin:ID:NAME`. With a text it shows in the activity, and on its task's timeline."""
        if not re.fullmatch(r"[\w-]{1,40}", name) or len(json.dumps([text, data], allow_nan=False)) > LARGEST_VALUE:
            raise BadInput(f"An event's name is one short word, and it can hold {LARGEST_VALUE:,} characters.")
        with self._acting(), transaction():
            subject, data = task_id and self._own(task_id).id, json.loads(self.scrubbed(json.dumps(data)))
            events.record(f"plugin:{self._slug}:{name}", self.scrubbed(text), self.project.id, subject, **data)

    def plugin(self, plugin_id: str) -> views.Dependency:
        """A plugin that the manifest depends on. Ask each time, since it may have been reloaded."""
        return self._find(plugin_id)

    def url(self, path: str, **query: object) -> str:
        """Of one of the plugin's routes, or of a file under its `/static`."""
        return f"/api/plugins/{self._slug}{quote(path)}?{urlencode({**query, 'projectId': self.project.id})}"

    def button(self, label: object, path: str, **fields: object) -> Markup:
        """Posts `fields` to one of the plugin's routes, and shows the Toast that it returns."""
        hidden = Markup('<input type="hidden" name="{}" value="{}">')
        inputs = Markup().join(hidden.format(*each) for each in {**fields, "csrf": self.csrf}.items())
        return _BUTTON.format(self.url(path), inputs, label)

    def render(self, template: str, **values: object) -> Markup:
        """A Jinja template from the plugin's folder `templates`. It escapes its values, and has `ctx`."""
        return Markup(self._templates.get_template(template).render(ctx=self, **values))

    @cached_property
    def csrf(self) -> str:
        """A form of your own sends it in a field named `csrf`."""
        return csrf_token()

    def scrubbed(self, text: str) -> str:
        """Without the values of the secret settings."""
        for secret in sorted(self._hidden, key=len, reverse=True):
            text = text.replace(secret, "[secret]")
        return text

    @cached_property
    def _templates(self) -> Any:
        from jinja2 import Environment, FileSystemLoader, StrictUndefined

        loader = FileSystemLoader(self.folder / "templates", "utf-8-sig")
        return Environment(loader=loader, autoescape=True, undefined=StrictUndefined, auto_reload=False)

    @contextmanager
    def _acting(self) -> Iterator[None]:
        if self.is_over and not isinstance(threading.current_thread(), calls.Call):  # A call under way may finish.
            raise WrongState(f"This copy of the plugin {self._slug} has been stopped.", "PLUGIN_STOPPED")
        with calls.in_fusion(), events.acting(actor=actor(self._slug)):
            yield

    def _own(self, task_id: str) -> Task:
        if (task := find(task_id)).project_id != self.project.id:
            raise NotFound(f"{self.project.name} has no task {one_line(task_id, 40)}.", "TASK_NOT_FOUND")
        return task

    def _value(self, key: str, task_id: str) -> tuple[Any, ...]:
        return PluginValue.plugin == self._id, PluginValue.task_id == task_id.upper(), PluginValue.key == key

    def _scrub(self, record: logging.LogRecord) -> bool:
        whole = logging.Formatter().format(record)
        record.msg, record.args = f"Plugin {self._slug}: {self.scrubbed(whole)}", None
        record.exc_info = record.exc_text = record.stack_info = None
        return True


def actor(slug: str) -> str:
    return f"plugin {slug}"


def seen(task: Task) -> views.Task:
    return _all_seen(task.project, [task])[0]


def _all_seen(project: Project, tasks: list[Task]) -> list[views.Task]:
    stands, address = standing.of_all(project, tasks), settings.of(None).public_url.rstrip("/")
    return [
        views.Task(
            *(task.id, task.headline, task.description, str(task.priority), task.column),
            status=str(stands[task.id].status),
            reason=stands[task.id].reason,
            outcome=task.outcome,
            commit=task.commit,
            workflow=task.graph.id,
            fields=task.fields,
            url=address and f"{address}/tasks/{task.id}",
        )
        for task in tasks
    ]
