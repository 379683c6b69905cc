"""All that a plugin imports of Fusion. docs/plugin-authoring.md is the guide."""

from markupsafe import Markup as Html

from fusion.errors import BadInput, NotFound, WrongState
from fusion.memory.backends.protocol import Changed as MemoryChanged
from fusion.memory.backends.protocol import Store as MemoryBackend
from fusion.memory.passages import Passage
from fusion.memory.passages import of as passages
from fusion.plugins.context import Context
from fusion.plugins.hookspecs import hook
from fusion.plugins.marks import job, memory_backend, node, research_provider, route, tool
from fusion.plugins.views import (
    AgentRun,
    Card,
    Column,
    Dependency,
    NotYet,
    Outcome,
    Project,
    Ran,
    Request,
    Response,
    Search,
    Step,
    Task,
    Toast,
    Tone,
    badge,
    html,
)
from fusion.research.providers.provider import Hit
from fusion.workflow.kinds import Options, option

__all__ = [
    "AgentRun",
    "BadInput",
    "Card",
    "Column",
    "Context",
    "Dependency",
    "Hit",
    "Html",
    "MemoryBackend",
    "MemoryChanged",
    "NotFound",
    "NotYet",
    "Options",
    "Outcome",
    "Passage",
    "Project",
    "Ran",
    "Request",
    "Response",
    "Search",
    "Step",
    "Task",
    "Toast",
    "Tone",
    "WrongState",
    "badge",
    "hook",
    "html",
    "job",
    "memory_backend",
    "node",
    "option",
    "passages",
    "research_provider",
    "route",
    "tool",
]
