"""`fusion workflow`."""

from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import click

from fusion.cli.common import json_option, open_board, print_json, print_table, say
from fusion.designer import authoring, documents, files, rehearsal, syntax, yields
from fusion.designer.documents import UnapprovedCommand
from fusion.errors import BadInput
from fusion.text import one_line
from fusion.workflow import library
from fusion.workflow.graph import Graph

id_argument = click.argument("workflow_id", metavar="ID")
file_argument = click.argument("file", type=click.File("rb"))


@click.group()
def workflow() -> None:
    """List, check, import and export workflows."""
    open_board()


@workflow.command("list")
@json_option
def list_workflows(as_json: bool) -> None:
    """List the workflows that a task can have."""
    if as_json:
        print_json([documents.listed(each) for each in library.every()])
    else:
        print_table((each.id, one_line(each.name), one_line(each.description)) for each in library.every())


@workflow.command()
@id_argument
@json_option
def show(workflow_id: str, as_json: bool) -> None:
    """Show a workflow's nodes, and where each leads."""
    graph = authoring.find(workflow_id)
    if as_json:
        print_json(documents.workflow(graph))
        return
    say(f"{graph.name} ({graph.id})", bold=True)
    if graph.description:
        say(graph.description)
    print_table(
        (column.name, node.id, node.kind + (f" [{node.group}]" if node.group else ""), _ways(graph, node.id))
        for column in graph.columns
        for node in graph.nodes
        if node.column == column.id
    )
    _warn(documents.unapproved(graph))


@workflow.command()
@file_argument
@json_option
def validate(file: BinaryIO, as_json: bool) -> None:
    """Check a YAML or JSON file, or -. It exits with 1 if there is a problem."""
    report = documents.report(file.read(syntax.LARGEST_FILE + 1))
    if as_json:
        print_json(report)
    else:
        say("\n".join(each["message"] for each in report["problems"]) or "It has no problem.")
        _warn(report["unapprovedCommands"])
    if not report["valid"]:
        raise SystemExit(1)


@workflow.command("import")
@file_argument
@click.option("--replace", is_flag=True, help="Replace a workflow of yours that has the same id.")
@json_option
def load(file: BinaryIO, replace: bool, as_json: bool) -> None:
    """Add a workflow from a YAML or JSON file, or -."""
    graph = files.read(file.read(syntax.LARGEST_FILE + 1))
    _tell("Saved", (authoring.put if replace else authoring.create)(graph), as_json)
    if not as_json:
        _warn(documents.unapproved(graph))


@workflow.command()
@id_argument
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path), required=False)
@json_option
def export(workflow_id: str, file: Path | None, as_json: bool) -> None:
    """Write a workflow as YAML, to FILE or else to standard output."""
    graph = authoring.find(workflow_id)
    content = (f"{files.stored(graph)}\n" if as_json else files.write(graph)).encode()
    if not file or file == Path("-"):
        click.echo(content, nl=False)
        return
    try:
        file.write_bytes(content)
    except OSError as error:
        raise BadInput(f"Cannot write {file}: {error.strerror}.") from None


@workflow.command()
@id_argument
@click.argument("name", required=False)
@json_option
def duplicate(workflow_id: str, name: str | None, as_json: bool) -> None:
    """Make a copy that can be changed."""
    _tell("Saved", authoring.duplicate(authoring.find(workflow_id), name), as_json)


@workflow.command()
@id_argument
@json_option
def delete(workflow_id: str, as_json: bool) -> None:
    """Delete a workflow. It can be restored."""
    _tell("Deleted", authoring.delete(workflow_id), as_json)


@workflow.command()
@id_argument
@json_option
def restore(workflow_id: str, as_json: bool) -> None:
    """Bring back a deleted workflow."""
    _tell("Restored", authoring.restore(workflow_id), as_json)


@workflow.command()
@json_option
def kinds(as_json: bool) -> None:
    """List the kinds of node, with their options."""
    if as_json:
        print_json(documents.kinds())
        return
    for kind in documents.kinds():
        say(kind["name"], bold=True)
        say(f"  {kind['summary']}" + (f" Yields: {', '.join(kind['yields'])}." if kind["yields"] else ""))
        print_table(
            (
                f"    {each['name']}",
                "|".join(each["choices"]) or each["type"] + ", required" * each["required"],
                each["help"],
            )
            for each in kind["options"]
        )


@workflow.command("dry-run")
@id_argument
@click.argument("outcomes", metavar="[NODE=OUTCOME,...]...", nargs=-1)
@click.option("--groups", help="With commas between. Default: the workflow's own.")
@click.option("--fast", is_flag=True)
@click.option("--steps", default=2, help="How many steps each foreach has.")
@json_option
def dry_run(workflow_id: str, outcomes: Sequence[str], groups: str | None, as_json: bool, **more: object) -> None:
    """Walk through a workflow with chosen outcomes, such as test=failure,failure or 'review=REVISE*'."""
    if bare := [each for each in outcomes if "=" not in each]:
        raise BadInput(f"Write {one_line(bare[0], 40)} as NODE=OUTCOME, such as test=failure.")
    given = {name: words.split(",") for name, _, words in (each.partition("=") for each in outcomes)}
    chosen = {"outcomes": given, "groups": None if groups is None else groups.replace(",", " ").split(), **more}
    done = rehearsal.run(authoring.find(workflow_id), rehearsal.Choices.parse(chosen))
    if as_json:
        print_json(documents.dry_run(done))
        return
    print_table(
        (each.node.id, each.within, each.outcome, "{} of {}".format(*each.budget) if each.budget else "", each.note)
        for each in done.stops
    )
    say(done.reason, bold=True)


def _ways(graph: Graph, node: str) -> str:
    return ", ".join(
        f"{yields.short(edge.when)} → {edge.target}" + ("" if edge.rework is None else f" (rework {edge.rework})")
        for edge in graph.edges
        if edge.source == node
    )


def _tell(what: str, graph: Graph, as_json: bool) -> None:
    if as_json:
        print_json(documents.workflow(graph))
    else:
        say(f"{what} {graph.id}.")


def _warn(unapproved: Sequence[UnapprovedCommand]) -> None:
    for each in unapproved:
        say(f"The command of {each['node']} waits for your approval, in the editor or on a card: {each['command']}")
