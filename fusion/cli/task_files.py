"""`fusion task attach`, `attachments` and `document`."""

from collections.abc import Sequence
from pathlib import Path

import click

from fusion.cli.common import json_option, print_json, print_table, say, words
from fusion.errors import BadInput
from fusion.tasks import attachments, file_shapes, writings
from fusion.tasks.attachments import Attachment, Upload
from fusion.tasks.documents import timestamp
from fusion.tasks.models import find
from fusion.tasks.writings import DocumentRevision
from fusion.text import counted

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
REVISION = click.IntRange(0, 2**31 - 1)

task_argument = click.argument("task_id", metavar="ID")
attach_option = click.option("--attach", "paths", type=FILE, multiple=True, help="May be given several times.")


def uploads(paths: Sequence[Path]) -> list[Upload]:
    def start(path: Path) -> bytes:
        with path.open("rb") as file:
            return file.read(attachments.LARGEST + 1)

    return [attachments.upload(path.name, start(path)) for path in paths]


@click.command()
@task_argument
@click.argument("paths", metavar="FILE...", type=FILE, nargs=-1, required=True)
@click.option("--message", "-m", default="", help="What to tell its agents about the files.")
@json_option
def attach(task_id: str, paths: tuple[Path, ...], message: str, as_json: bool) -> None:
    """Attach files. An agent that is at work gets them before its next turn."""
    from fusion.tasks import authoring, schemas

    text = schemas.OptionalMessage.parse({"text": message}).text
    _print_attachments(authoring.attach(task_id, uploads(paths), text), as_json)


@click.command("attachments")
@task_argument
@click.argument("name", required=False)
@click.option("--erase", is_flag=True, help="Erase NAME for good.")
@json_option
def list_attachments(task_id: str, name: str | None, erase: bool, as_json: bool) -> None:
    """List a task's attachments. With NAME, write that one to standard output."""
    task = find(task_id)
    if erase:
        if not name:
            raise BadInput("Name the attachment to erase.")
        _print_attachments([attachments.erase(task, name)], as_json)
    elif name:
        click.echo(attachments.named(task, name).read(), nl=False)
    else:
        _print_attachments(attachments.of(task), as_json)


@click.group()
def document() -> None:
    """Read and write a task's Markdown documents."""


@document.command("list")
@task_argument
@click.argument("key", required=False)
@json_option
def list_documents(task_id: str, key: str | None, as_json: bool) -> None:
    """List a task's documents. With KEY, list that one's revisions."""
    task = find(task_id)
    _print_revisions(writings.history(task, key) if key else writings.of(task), as_json)


@document.command()
@task_argument
@click.argument("key")
@click.option("--revision", type=REVISION)
@json_option
def show(task_id: str, key: str, revision: int | None, as_json: bool) -> None:
    """Print a document."""
    found = writings.read(find(task_id), key, revision)
    if as_json:
        print_json(file_shapes.document(found))
    else:
        say(found.text.removesuffix("\n"))


@document.command()
@task_argument
@click.argument("key")
@click.argument("text", nargs=-1, required=True)
@click.option("--base", type=REVISION, default=0, help="The revision that you last read. Not needed for a new one.")
@click.option("--force", is_flag=True, help="Replace whatever is there.")
@json_option
def write(task_id: str, key: str, text: tuple[str, ...], base: int, force: bool, as_json: bool) -> None:
    """Write a new revision. With `-`, the text is read from standard input."""
    from fusion.tasks import schemas

    given = schemas.DocumentText.parse({"text": words(text)})
    _print_revision(writings.submit(task_id, key, given.text, None if force else base), as_json)


@document.command()
@task_argument
@click.argument("key")
@click.argument("old", type=REVISION, required=False)
@click.argument("new", type=REVISION, required=False)
def diff(task_id: str, key: str, old: int | None, new: int | None) -> None:
    """Compare two revisions. By default, show the last change."""
    say("\n".join(writings.diff(find(task_id), key, old, new)))


@document.command()
@task_argument
@click.argument("key")
@click.argument("revision", type=click.IntRange(1, REVISION.max))
@json_option
def restore(task_id: str, key: str, revision: int, as_json: bool) -> None:
    """Make an earlier revision's text the latest."""
    _print_revision(writings.restore(task_id, key, revision, None), as_json)


@document.command()
@task_argument
@click.argument("key")
@json_option
def delete(task_id: str, key: str, as_json: bool) -> None:
    """Delete a document. Its revisions can be restored."""
    _print_revision(writings.delete(task_id, key), as_json)


def _print_attachments(found: list[Attachment], as_json: bool) -> None:
    if as_json:
        print_json([file_shapes.attachment(each) for each in found])
    else:
        print_table([[each.name, each.kind, counted(each.size, "byte")] for each in found] or [["No attachments."]])


def _print_revision(found: DocumentRevision, as_json: bool) -> None:
    if as_json:
        print_json(file_shapes.revision(found))
    else:
        _print_revisions([found], as_json)


def _print_revisions(found: list[DocumentRevision], as_json: bool) -> None:
    if as_json:
        print_json([file_shapes.revision(each) for each in found])
        return
    rows = [
        [each.key, f"revision {each.number}", each.author, timestamp(each.at), "deleted" * (not each.size)]
        for each in found
    ]
    print_table(rows or [["No documents."]])


COMMANDS = (attach, list_attachments, document)
