"""`fusion insight`. The server's engine runs the model."""

import time
from typing import get_args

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
from fusion.engine.presence import engine_is_up
from fusion.insights import documents, insights, runs
from fusion.insights.models import Category, Insight, InsightRun, InsightStatus
from fusion.insights.schemas import Filters, NewInsightRun, Shown
from fusion.text import dollars, one_line

id_argument = click.argument("number", metavar="ID", type=click.IntRange(1))
limit_option = click.option("--limit", default=100, show_default=True, type=click.IntRange(1, 10_000))
wait_option = click.option("--wait", is_flag=True, help="Show progress until it ends. Exits with 1 unless it is done.")


@click.group()
def insight() -> None:
    """See what a model notices in the project's memory, task history and code."""
    open_board()


@insight.command("list")
@click.argument("search", nargs=-1)
@click.option("--status", default="open", show_default=True, type=click.Choice(get_args(Shown)))
@click.option("--category", type=click.Choice([each.value for each in Category]))
@limit_option
@project_option
@json_option
def list_insights(search: tuple[str, ...], limit: int, project: str | None, as_json: bool, **given: str | None) -> None:
    """List insights, the newest first."""
    found = insights.listing(chosen_project(project), Filters.parse({**given, "q": words(search)}), limit=limit)
    if as_json:
        print_json([documents.insight(each) for each in found])
    elif found:
        print_table((str(row.id), row.status, row.category, row.impact, row.task_id or "", row.title) for row in found)
    else:
        say("There are none. `fusion insight run` looks for some.")


@insight.command()
@id_argument
@json_option
def show(number: int, as_json: bool) -> None:
    """Show an insight with its evidence."""
    found = insights.find(number)
    _show(found, as_json)
    if not as_json:
        evidence = "\n".join(f"  {each}" for each in (*found.places, *found.tasks, *map("“{}”".format, found.quotes)))
        say("".join(f"\n{each}\n" for each in (found.detail, found.suggestion) if each) + f"\nEvidence:\n{evidence}")


def _add_status_command(name: str, status: InsightStatus, help: str) -> None:
    @insight.command(name, help=help)
    @id_argument
    @json_option
    def set_status(number: int, as_json: bool) -> None:
        _show(insights.set_status(number, status), as_json)


_add_status_command("confirm", InsightStatus.CONFIRMED, "Mark an insight as true.")
_add_status_command("dismiss", InsightStatus.DISMISSED, "Reject an insight. No run brings it back.")
_add_status_command("archive", InsightStatus.ARCHIVED, "Put an insight away, until a run has new evidence for it.")
_add_status_command("reopen", InsightStatus.NEW, "Make an insight new again.")


@insight.command()
@id_argument
@json_option
def task(number: int, as_json: bool) -> None:
    """Turn an insight into a task, once."""
    _show(insights.make_task(number), as_json)


@insight.command()
@click.argument("focus", nargs=-1)
@wait_option
@project_option
@json_option
def run(focus: tuple[str, ...], wait: bool, project: str | None, as_json: bool) -> None:
    """Look for insights, in the whole project or with a FOCUS."""
    _show_run(runs.start(chosen_project(project), NewInsightRun.parse({"focus": words(focus)})), as_json, wait)


@insight.command("runs")
@limit_option
@project_option
@json_option
def list_runs(limit: int, project: str | None, as_json: bool) -> None:
    """List runs with their cost, the newest first."""
    chosen = chosen_project(project)
    found = documents.runs(chosen, runs.listing(chosen, limit=limit))
    if as_json:
        print_json(found)
    elif found:
        print_table(
            (str(one["id"]), one["startedAt"], one["status"], dollars(one["cost"]), _news(one)) for one in found
        )
    else:
        say("There has been no run. Start one with `fusion insight run`.")


@insight.command()
@id_argument
@json_option
def cancel(number: int, as_json: bool) -> None:
    """Cancel a run."""
    _show_run(runs.cancel(number), as_json)


@insight.command()
@id_argument
@wait_option
@json_option
def retry(number: int, wait: bool, as_json: bool) -> None:
    """Go on with a run that has failed."""
    _show_run(runs.retry(number), as_json, wait)


def _show(found: Insight, as_json: bool) -> None:
    if as_json:
        print_json(documents.insight(found))
        return
    say(f"Insight {found.id} ({found.status}, {found.category}, {found.impact} impact): {found.title}", bold=True)
    if found.task_id:
        say(f"It became {found.task_id}.")


def _show_run(found: InsightRun, as_json: bool, wait: bool = False) -> None:
    shown, said = documents.run(found), ""
    while wait and shown["status"] in ("queued", "running") and engine_is_up():
        if _news(shown) not in ("", said):
            click.echo(said := _news(shown), err=True)
        time.sleep(0.2)
        shown = documents.run(runs.find(found.id))
    if as_json:
        print_json(shown)
    else:
        say(f"Run {found.id} ({shown['status']}). {_news(shown)}".strip())
        print_table((f"  {each.id}", each.category, each.title) for each in insights.among(shown["added"]))
    if wait and shown["status"] != "done":
        raise SystemExit(1)


def _news(run: documents.InsightRun) -> str:
    return one_line(run["reason"] or run["activity"] or run["result"] or run["summary"], 300)
