"""The few places of the navigation, and the sections of each. The sidebar, the tabs and the palette draw from this."""

from dataclasses import dataclass
from urllib.parse import urlencode

from flask import Blueprint, request

routes = Blueprint("places", __name__)


@dataclass(frozen=True)
class Section:
    label: str
    path: str


@dataclass(frozen=True)
class Place:
    label: str
    icon: str
    key: str  # Pressed after `g`.
    sections: tuple[Section, ...]
    carries: tuple[str, ...] = ()  # Names in the query that go along from one section to the next.
    on_phone_bar: bool = False
    of_a_project: bool = True  # Switching to another project stays in the same section.

    @property
    def path(self) -> str:
        return self.sections[0].path


def _sections(*pairs: tuple[str, str]) -> tuple[Section, ...]:
    return tuple(Section(*pair) for pair in pairs)


INBOX = Place("Needs you", "inbox", "i", _sections(("Needs you", "/inbox")), on_phone_bar=True, of_a_project=False)
BOARD = Place(
    "Tasks",
    "board",
    "b",
    _sections(
        ("Board", "/"), ("List", "/list"), ("Graph", "/graph"), ("Activity", "/activity"), ("Archive", "/archive")
    ),
    carries=("q", "priority", "status", "workflow"),
    on_phone_bar=True,
)
PLACES = (
    INBOX,
    BOARD,
    Place(
        "Plan",
        "plan",
        "p",
        _sections(("Interviews", "/interviews"), ("Missions", "/missions"), ("To-do", "/todos")),
        on_phone_bar=True,
    ),
    Place(
        "Workbench",
        "terminal",
        "w",
        _sections(
            ("Terminal", "/workbench/terminal"),
            ("Files", "/workbench/files"),
            ("Git", "/workbench/git"),
            ("Previews", "/workbench/previews"),
        ),
        carries=("task",),
        on_phone_bar=True,
    ),
    Place("Team", "team", "t", _sections(("Agents", "/agents"), ("Chats", "/chats"), ("Mail", "/mail"))),
    Place(
        "Knowledge", "book", "k", _sections(("Research", "/research"), ("Memory", "/memory"), ("Insights", "/insights"))
    ),
    Place(
        "Automation",
        "bolt",
        "a",
        _sections(
            ("Routines", "/routines"),
            ("Workflows", "/workflows"),
            ("Signals", "/signals"),
            ("Issues", "/issues"),
            ("Notices", "/notices"),
        ),
    ),
    Place("Projects", "folder", "o", _sections(("Projects", "/projects")), of_a_project=False),
    Place("Usage", "chart", "u", _sections(("Usage", "/usage"))),
    Place(
        "Settings",
        "settings",
        "s",
        _sections(
            ("General", "/settings"),
            ("Appearance", "/appearance"),
            ("Devices", "/devices"),
            ("Nodes", "/nodes"),
            ("Diagnostics", "/diagnostics"),
            ("Audit trail", "/audit"),
        ),
    ),
)


@routes.app_template_global()
def places() -> tuple[Place, ...]:
    return PLACES


@routes.app_template_global()
def whereabouts() -> tuple[Place | None, Section | None]:
    """Where this request's address belongs."""
    for place in PLACES:
        for section in place.sections:
            if request.path == section.path or request.path.startswith(f"{section.path}/"):
                return place, section
    return BOARD if request.path.startswith("/tasks/") else None, None


@routes.app_template_global()
def address(path: str, project_id: int | None, carries: tuple[str, ...] = ()) -> str:
    given = {"projectId": project_id, **{name: request.args.get(name) for name in carries}}
    query = urlencode({name: value for name, value in given.items() if value})
    return f"{path}?{query}" if query else path
