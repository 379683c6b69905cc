"""`fusion mission`. The server's engine does the work, so each command returns at once."""

from collections.abc import Callable
from typing import Any

import click

from fusion.cli.common import (
    chosen_project,
    json_option,
    open_board,
    print_json,
    print_table,
    project_option,
    say,
    words,
)
from fusion.missions import documents, missions, overview, parts, remedies, trees
from fusion.missions.models import Mission, find
from fusion.missions.schemas import MissionChanges, NewMission, NewPart, PartChanges
from fusion.text import dollars

Command = Callable[..., None]


def _about_one(command: Command) -> Command:
    return click.argument("mission_id", metavar="MISSION", type=click.IntRange(1))(json_option(command))


def _about_a_part(command: Command) -> Command:
    return _about_one(click.argument("part_id", metavar="PART", type=click.IntRange(1))(command))


def _mission_options(command: Command) -> Command:
    command = click.option("--workflow", "workflow_id", help="For its features and fixes.")(command)
    command = click.option("--budget-tokens", type=int)(command)
    command = click.option("--budget-dollars", type=float)(command)
    command = click.option("--autopilot/--no-autopilot", default=None)(command)
    return click.option("--description")(command)


def _part_options(command: Command) -> Command:
    command = click.option("--position", type=int, help="Among its siblings, counted from 0.")(command)
    command = click.option("--in", "parent_id", type=int, metavar="PART", help="Its milestone or slice.")(command)
    command = click.option("--criterion", "acceptance_criteria", multiple=True, help="May be repeated.")(command)
    return click.option("--description")(command)


@click.group()
def mission() -> None:
    """Have a goal built and validated, slice by slice."""
    open_board()


@mission.command("list")
@click.option("--archived", is_flag=True)
@project_option
@json_option
def list_missions(archived: bool, project: str | None, as_json: bool) -> None:
    """List missions, the newest first."""
    found = overview.listing(chosen_project(project), archived=archived, limit=1000)
    if as_json:
        print_json([documents.listed(each) for each in found])
    elif found:
        print_table(
            (str(each.mission.id), each.status, f"{each.features_complete}/{each.features}", each.mission.title)
            for each in found
        )
    else:
        say("There is no mission. Begin one with `fusion mission plan` or `fusion mission create`.")


@mission.command()
@click.argument("goal", nargs=-1, required=True)
@project_option
@json_option
def plan(goal: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Start an interview that ends in a mission."""
    from fusion.missions import interviewing
    from fusion.planning import documents as interview_documents
    from fusion.planning.schemas import NewInterview

    begun = interviewing.start(chosen_project(project), NewInterview.parse({"description": words(goal)}))
    advice = f"Follow it with `fusion interview show {begun.id}`."
    print_json(interview_documents.interview(begun)) if as_json else say(f"Interview {begun.id} has begun. {advice}")


@mission.command()
@click.argument("title")
@_mission_options
@project_option
@json_option
def create(project: str | None, as_json: bool, **options: Any) -> None:
    """Create an empty mission, to fill with `add`."""
    _show(missions.create(chosen_project(project), NewMission.parse(_given(options))), as_json)


@mission.command()
@_about_one
@click.option("--title")
@_mission_options
def edit(mission_id: int, as_json: bool, **options: Any) -> None:
    """Change a mission."""
    _show(missions.edit(mission_id, MissionChanges.parse(_given(options))), as_json)


@mission.command()
@_about_one
@click.argument("title")
@_part_options
def add(mission_id: int, as_json: bool, **options: Any) -> None:
    """Add a milestone, or with --in a slice or a feature."""
    added = parts.add(mission_id, NewPart.parse(_given(options)))
    _show_part(find(mission_id), added.id, as_json)


def _plain(name: str, verb: Callable[[int], Mission], help: str) -> None:
    @mission.command(name, help=help)
    @_about_one
    def command(mission_id: int, as_json: bool) -> None:
        _show(verb(mission_id), as_json)


_plain("show", find, "Show its tree, what is next and what is in the way.")
_plain("start", missions.start, "Start it, or its next slice.")
_plain("pause", missions.pause, "Stop it and its tasks.")
_plain("resume", missions.resume, "Let it go on.")
_plain("archive", missions.archive, "Put it away. Its unfinished tasks are paused.")
_plain("restore", missions.restore, "Bring it back from the archive.")


@mission.group()
def part() -> None:
    """Read and steer one milestone, slice or feature."""


@part.command("show")
@_about_a_part
def show_part(mission_id: int, part_id: int, as_json: bool) -> None:
    """Show its verdicts and their evidence."""
    _show_part(find(mission_id), part_id, as_json)


@part.command("edit")
@_about_a_part
@click.option("--title")
@_part_options
def edit_part(mission_id: int, part_id: int, as_json: bool, **options: Any) -> None:
    """Change or move it. Any --criterion replaces all that it had."""
    _show_part(parts.edit(mission_id, part_id, PartChanges.parse(_given(options))), part_id, as_json)


def _plain_part(name: str, verb: Callable[[int, int], Mission], help: str) -> None:
    @part.command(name, help=help)
    @_about_a_part
    def command(mission_id: int, part_id: int, as_json: bool) -> None:
        _show(verb(mission_id, part_id), as_json)


_plain_part("start", remedies.start, "Start it out of turn.")
_plain_part("retry", remedies.retry, "Replace its lost task, or allow one more fix.")
_plain_part("validate", remedies.validate, "Validate it anew.")
_plain_part("accept", remedies.accept, "Let its assertions go with no pass.")
_plain_part("remove", parts.remove, "Remove it, with all below it.")
_plain_part("restore", parts.restore, "Bring it back.")


def _given(options: dict[str, Any]) -> dict[str, Any]:
    kept = {name: value for name, value in options.items() if value not in (None, ())}
    return {name: list(value) if isinstance(value, tuple) else value for name, value in kept.items()}


def _show(found: Mission, as_json: bool) -> None:
    if as_json:
        print_json(documents.mission(found))
        return
    tree = trees.of(found)
    say(f"Mission {found.id} ({tree.status}): {found.title}", bold=True)
    spent = f"{dollars(tree.spend.cost)} of {dollars(found.budget_dollars)}"
    say(f"Features complete: {tree.features_complete} of {tree.features}. Spent: {spent}.")
    if upcoming := overview.whats_next(tree):
        say(f"Next: {upcoming}")
    for each in documents.obstacles(tree):
        place = each["taskId"] or (each["partId"] and f"part {each['partId']}")
        say(f"In the way{f' ({place})' if place else ''}: {each['reason']}")
    print_table((str(each.id), each.state, "  " * len(tree.above(each)) + each.title) for each in tree.parts.values())


def _show_part(found: Mission, part_id: int, as_json: bool) -> None:
    shown = documents.part(found, part_id)
    if as_json:
        print_json(shown)
        return
    say(f"{shown['level'].capitalize()} {part_id} ({shown['state']}): {shown['title']}", bold=True)
    tasks = ", ".join(f"{each['id']} ({each['purpose']})" for each in shown["tasks"])
    lines = [shown["reason"], shown["description"], tasks]
    for finding in shown["findings"]:
        lines += [f"[{finding['verdict'] or 'no verdict'}] {finding['text']}", finding["notes"]]
        lines += [f"  {each['command'] or each['file']}: {each['quote']}" for each in finding["evidence"]]
    for line in filter(None, lines):
        say(line)
