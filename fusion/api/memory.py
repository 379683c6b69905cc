"""A project's memory."""

from flask import Blueprint

from fusion.api.exchange import Accepted, Created
from fusion.memory import chores, memory, shapes
from fusion.memory.schemas import MemoryContent, MemorySearch, NewMemoryNote, ReadVersion, WhichMemoryFile
from fusion.store.projects import Project

routes = Blueprint("memory", __name__)


@routes.get("/memory")
def show(project: Project, query: WhichMemoryFile) -> shapes.MemoryFile:
    """Read MEMORY.md, or another file of the memory. A missing one is empty."""
    return shapes.file(memory.of(project), query.file)


@routes.put("/memory")
def save(project: Project, body: MemoryContent) -> shapes.MemoryFile:
    """Replace MEMORY.md, or another file of the memory. The version before is kept.

    A read-only backend and a stale `version` give 409, content over the quota 413, and an unavailable backend 503.
    """
    found = memory.of(project)
    found.save(body.file, body.content, body.version)
    return shapes.file(found, body.file)


@routes.get("/memory/files")
def files(project: Project) -> list[str]:
    """List the names of the memory's files."""
    return sorted(memory.of(project).files())


@routes.get("/memory/search")
def search(project: Project, query: MemorySearch) -> list[shapes.MemoryPassage]:
    """Find passages with any of some words, the best first."""
    return [shapes.passage(each) for each in memory.of(project).search(query.q, query.limit)]


@routes.post("/memory/notes")
def note(project: Project, body: NewMemoryNote) -> Created[shapes.MemoryFile]:
    """Add a line to today's notes."""
    found = memory.of(project)
    return shapes.file(found, found.note(body.text)), 201


@routes.get("/memory/versions")
def versions(project: Project, query: WhichMemoryFile) -> list[shapes.EarlierVersion]:
    """List a file's earlier versions, the newest first."""
    return [shapes.version(each) for each in memory.of(project).versions(query.file)]


@routes.get("/memory/versions/<int:version_id>")
def version(project: Project, version_id: int) -> shapes.EarlierContent:
    """Read an earlier version."""
    return shapes.earlier_content(memory.of(project).version(version_id))


@routes.post("/memory/versions/<int:version_id>/restore")
def restore(project: Project, version_id: int, body: ReadVersion) -> shapes.MemoryFile:
    """Bring an earlier version back. The one that it replaces is kept too."""
    found = memory.of(project)
    return shapes.file(found, found.restore(version_id, body.version).file)


@routes.get("/memory/jobs")
def jobs(project: Project) -> list[shapes.MemoryJob]:
    """Show where compaction, insight extraction and dreams stand."""
    return [shapes.job(each) for each in chores.states(project).values()]


@routes.post("/memory/compact")
def compact(project: Project) -> Accepted[shapes.MemoryJob]:
    """Have a model rewrite MEMORY.md more briefly."""
    return run(project, chores.COMPACT.name)


@routes.post("/memory/jobs/<name>")
def run(project: Project, name: str) -> Accepted[shapes.MemoryJob]:
    """Start the job compact, extract or dream now."""
    chores.start(project, chores.named(name))
    return shapes.job(chores.states(project)[name]), 202


@routes.delete("/memory/jobs/<name>")
def cancel(project: Project, name: str) -> shapes.MemoryJob:
    """Stop a job's run, or dismiss its failure. Its schedule stays."""
    chores.cancel(project, chores.named(name))
    return shapes.job(chores.states(project)[name])
