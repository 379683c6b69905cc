"""What MCP clients and standing agents get of workflows. No tool approves a command."""

import json
from functools import partial
from typing import Any

from pydantic import Field

from fusion.designer import authoring, documents, files
from fusion.harness import board_tools
from fusion.harness.board_tools import Pick
from fusion.harness.tools import Tool
from fusion.tasks import writings
from fusion.tasks.tools import Call
from fusion.workflow import library

LONGEST_REPLY = 30_000


class List(Call):
    """List the workflows that a task can have, with their optional groups and fields."""


class Kinds(Call):
    """List the kinds of node that a workflow can have, with their options and outcomes."""


class Read(Call):
    """Read a workflow as YAML. builtin:coding shows the form."""

    id: str
    offset: int = Field(0, ge=0)


class Validate(Call):
    """Check a workflow without saving it."""

    text: str = Field(description="YAML or JSON")


class Save(Validate):
    """Save a workflow. Its commands do not run until the user has approved them."""

    version: str | None = Field(None, description="To replace one: the version that workflow_read gave")


@board_tools.offered
def for_workflows(pick: Pick) -> list[Tool[Any]]:
    return [*lookups(), Tool("workflow_save", Save, save, changes_things=True)]


def lookups(project_id: int | None = None) -> list[Tool[Any]]:
    return [
        Tool("workflow_list", List, partial(_list, project_id)),
        Tool("workflow_kinds", Kinds, lambda call: json.dumps(documents.kinds())),
        Tool("workflow_read", Read, _read),
        Tool("workflow_validate", Validate, _validate),
    ]


def _list(project_id: int | None, call: List) -> str:
    shown = ("id", "name", "description", "groups", "fields")
    found = map(documents.listed, library.every(project_id))
    brief = [{key: value for key, value in each.items() if key in shown} for each in found]
    return json.dumps(brief, ensure_ascii=False)


def _read(call: Read) -> str:
    graph = authoring.find(call.id)
    return f"# version: {files.version(graph)}\n{writings.excerpt(files.write(graph), call.offset, LONGEST_REPLY)}"


def _validate(call: Validate) -> str:
    return "\n".join(each["message"] for each in documents.report(call.text)["problems"][:30]) or "It has no problem."


def save(call: Save) -> str:
    graph = files.read(call.text)
    saved = authoring.put(graph, version=call.version) if call.version else authoring.create(graph)
    waiting = ", ".join(each["node"] for each in documents.unapproved(saved))
    advice = f" The user must approve the commands of {waiting} at /workflows/{saved.id}." if waiting else ""
    return f"Saved {saved.id}, version {files.version(saved)}.{advice}"
