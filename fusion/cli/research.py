"""`fusion research`. The server's engine does the work."""

import sys
import time
from pathlib import Path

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
from fusion.errors import BadInput, WrongState
from fusion.research import documents, exports, findings, overview, providers, runs
from fusion.research.models import ExportFormat, ResearchRun, RunStatus
from fusion.research.schemas import FindingAsTask, NewResearch, ResearchFilter
from fusion.store import events
from fusion.text import one_line, printable

LOOK_EVERY = 0.2

id_argument = click.argument("run_id", metavar="ID", type=click.IntRange(1))
wait_option = click.option("--wait", is_flag=True, help="Show progress until it ends. Fail unless it completes.")


@click.group()
def research() -> None:
    """Research a question, with checked quotes."""
    open_board()


@research.command()
@click.argument("question", nargs=-1, required=True)
@click.option(
    "--provider", "-p", "chosen", multiple=True, help="page, web, github, local or a plugin's. Default: page and web."
)
@click.option("--tag", "tags", multiple=True)
@wait_option
@project_option
@json_option
def create(
    question: tuple[str, ...],
    chosen: tuple[str, ...],
    tags: tuple[str, ...],
    wait: bool,
    project: str | None,
    as_json: bool,
) -> None:
    """Start a run. With `-`, the question is read from standard input."""
    names = [name.strip() for each in chosen for name in each.split(",")] or providers.USUAL
    new = NewResearch.parse({"query": words(question), "providers": names, "tags": tags})
    _show(runs.start(chosen_project(project), new), as_json, wait)


@research.command("list")
@click.option("--status", type=click.Choice([each.value for each in RunStatus]))
@click.option("--search", "-q", default="", help="Words in the question, the summary or the tags.")
@click.option("--limit", default=50, show_default=True, type=click.IntRange(1, 10_000))
@project_option
@json_option
def list_runs(status: str | None, search: str, limit: int, project: str | None, as_json: bool) -> None:
    """List runs, the newest first."""
    chosen, wanted = chosen_project(project), ResearchFilter.parse({"status": status, "q": search})
    found = documents.listed(chosen, overview.listing(chosen, wanted, limit=limit))
    if as_json:
        print_json(found)
    elif found:
        print_table((str(it["id"]), it["status"], one_line(it["query"], 60), one_line(it["reason"])) for it in found)
    else:
        say("No run was found. Start one with `fusion research create QUESTION`.")


@research.command()
@id_argument
@wait_option
@json_option
def show(run_id: int, wait: bool, as_json: bool) -> None:
    """Show a run with its findings and sources."""
    _show(runs.find(run_id), as_json, wait)


@research.command()
@id_argument
@click.option("--format", "kind", type=click.Choice([each.value for each in ExportFormat]), default="markdown")
@click.option("--output", "-o", type=click.Path(dir_okay=False, path_type=Path), help="Default: standard output.")
def export(run_id: int, kind: str, output: Path | None) -> None:
    """Write a run as Markdown, JSON, HTML or PDF."""
    if kind == ExportFormat.PDF and not output and sys.stdout.isatty():
        raise BadInput("A PDF cannot be shown here. Name a file with --output.")
    data = exports.render(runs.find(run_id), ExportFormat(kind)).data
    if not output:
        click.echo(data, nl=False)
        return
    try:
        output.write_bytes(data)
    except OSError as error:
        raise BadInput(f"Cannot write {output}: {error.strerror}.") from None
    say(f"Wrote {output}.")


@research.command()
@id_argument
@json_option
def cancel(run_id: int, as_json: bool) -> None:
    """Stop a run."""
    _show(runs.cancel(run_id), as_json)


@research.command()
@id_argument
@wait_option
@json_option
def retry(run_id: int, wait: bool, as_json: bool) -> None:
    """Try a run that failed or timed out again, as a new run."""
    _show(runs.retry(run_id), as_json, wait)


@research.command()
@id_argument
@click.argument("finding", type=click.IntRange(1))
@click.option("--into", metavar="TASK", help="Add it to this task, and make no new one.")
@click.option("--start", is_flag=True, help="The new task does not wait for you to start it.")
@json_option
def task(run_id: int, finding: int, into: str | None, start: bool, as_json: bool) -> None:
    """Make a finding a task, or add it to one."""
    wanted = FindingAsTask(start=start)
    made, key, is_new = findings.enrich(run_id, finding, into) if into else findings.make_task(run_id, finding, wanted)
    if as_json:
        print_json(documents.in_task(made, key, is_new))
    else:
        say(f"{made.id} {'now' if is_new else 'already'} has the finding, as the document {key}.")


def _show(row: ResearchRun, as_json: bool, wait: bool = False) -> None:
    run = documents.run(_followed(row) if wait else row)
    (print_json if as_json else _print)(run)
    if wait and run["status"] != RunStatus.COMPLETED:
        sys.exit(1)


def _followed(run: ResearchRun) -> ResearchRun:
    """Progress goes to standard error, so that the result can be piped."""
    seen, reason = 0, ""
    while True:
        run = runs.find(run.id)
        for event in events.about(run.subject, after=seen):
            click.echo(printable(event.text), err=True)
            seen = event.id
        if run.finished:
            return run
        if not engine_is_up():
            raise WrongState(f"Run {run.id} is saved, but Fusion is not running. Start it with `fusion serve`.")
        before, reason = reason, overview.reason(run)
        if reason not in (before, "", overview.ABOUT_TO_START):
            click.echo(printable(reason), err=True)
        time.sleep(LOOK_EVERY)


def _print(run: documents.Research) -> None:
    say(run["query"], bold=True)
    phase = f", {run['phase']}" if run["status"] == RunStatus.RUNNING and run["phase"] else ""
    say(f"Run {run['id']}: {run['status']}{phase}. {run['reason']}".strip())
    if results := run["results"]:
        say(f"\n{results['summary']}")
        for finding in results["findings"]:
            say(f"\n{finding['id']}. {finding['heading']}{'' if finding['supported'] else ' (unsupported)'}", bold=True)
            say(finding["content"])
            for each in finding["citations"]:
                where = f"[{each['sourceId']}]" if each["verified"] else f"NOT FOUND in [{each['sourceId']}]"
                say(f"  “{' '.join(each['quote'].split())}” {where}")
    if run["sources"]:
        say()
        print_table(
            (f"[{it['id']}]", it["status"], f"{it['url'] or it['title']} {it['error']}") for it in run["sources"]
        )
