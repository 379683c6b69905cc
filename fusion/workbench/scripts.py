"""Saved scripts: a project's commands, each under a name."""

import re

from peewee import AutoField, CharField, ForeignKeyField, TextField

from fusion.errors import BadInput, NotFound, WrongState
from fusion.store import events
from fusion.store.database import Row, transaction
from fusion.store.projects import Project
from fusion.text import one_line

MOST_SCRIPTS = 200
LONGEST_COMMAND = 10_000


class Script(Row):
    id = AutoField()
    project = ForeignKeyField(Project)
    name = CharField()
    command = TextField()

    class Meta:
        indexes = ((("project", "name"), True),)

    def document(self) -> dict[str, str]:
        return {"name": self.name, "command": self.command}


def of(project: Project) -> list[Script]:
    return list(Script.select().where(Script.project == project).order_by(Script.name))


def find(project: Project, name: str) -> Script:
    if not (script := next((each for each in of(project) if each.name == name), None)):
        raise NotFound(f"{project.name} has no script {one_line(name, 40)}.", "SCRIPT_NOT_FOUND")
    return script


def add(project: Project, name: str, command: str, *, replace: bool = False) -> Script:
    name, command = name.strip(), command.strip()
    if not re.fullmatch(r"\w[\w:.-]{0,39}", name):
        raise BadInput("A script's name is up to 40 letters, digits, dashes, dots and colons, such as test:unit.")
    if not 0 < len(command) <= LONGEST_COMMAND or re.search("[\0\ud800-\udfff]", command):
        raise BadInput(f"A script's command is from 1 to {LONGEST_COMMAND:,} characters of UTF-8 text, with no NUL.")
    with transaction():
        known = {each.name: each for each in of(project)}
        if name in known and not replace:
            raise WrongState(
                f"There is a script {name} already. Change that one, or choose another name.", "NAME_TAKEN"
            )
        if name not in known and len(known) >= MOST_SCRIPTS:
            raise WrongState(f"A project can have {MOST_SCRIPTS} scripts. Remove one first.", "TOO_MANY")
        script = known.get(name) or Script(project=project, name=name)
        script.command = command
        script.save()
        events.record("script:saved", f"Saved the script {name}.", project.id)
    return script


def remove(script: Script) -> None:
    with transaction():
        script.delete_instance()
        events.record("script:removed", f"Removed the script {script.name}.", script.project.id)
