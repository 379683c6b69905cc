"""`fusion agent`. The server's engine runs heartbeats, so each command returns at once."""

import time
from collections.abc import Callable
from functools import reduce
from typing import Any

import click

from fusion.agents import assignments, documents, heartbeats, mail, notebook, overview, roster
from fusion.agents.documents import AgentInChart
from fusion.agents.models import Agent, Period, find
from fusion.agents.schemas import AgentChanges, Assign, NewAgent, Wake
from fusion.cli import companies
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
from fusion.errors import BadInput, NotFound
from fusion.harness import transcript
from fusion.tasks import documents as task_documents
from fusion.tasks.models import Task
from fusion.text import dollars, one_line

Command = Callable[..., None]

_FIELDS = (
    click.option("--role", help="Such as engineer."),
    click.option("--title"),
    click.option("--icon", help="An emoji."),
    click.option("--manager", help="An agent's slug or id. Empty: it reports to you."),
    click.option("--soul", help="Its character. - reads standard input."),
    click.option("--instructions", help="What it is to do. - reads standard input."),
    click.option("--skills", help="Names, with commas between."),
    click.option("--model", help="provider:name. Empty: the project's."),
    click.option("--schedule", help="When it looks for news, as a cron expression. Empty: never."),
    click.option("--budget-dollars", type=float),
    click.option("--budget-tokens", type=int),
    click.option("--budget-period", type=click.Choice([each.value for each in Period])),
    click.option("--permit", multiple=True, metavar="KIND=RULE", help="Such as commands=ask."),
)


def _field_options(command: Command) -> Command:
    return reduce(lambda inner, option: option(inner), reversed(_FIELDS), command)


def _about_one(command: Command) -> Command:
    return click.argument("wanted", metavar="AGENT")(project_option(json_option(command)))


@click.group()
def agent() -> None:
    """Keep a team of standing agents. AGENT is a slug or an id."""
    open_board()


agent.add_command(companies.load)
agent.add_command(companies.export)


@agent.command("list")
@click.option("--include-ephemeral", is_flag=True, help="Also the workers of running tasks.")
@project_option
@json_option
def list_agents(include_ephemeral: bool, project: str | None, as_json: bool) -> None:
    """List agents."""
    found = overview.listing(chosen := chosen_project(project))
    workers = documents.workers(chosen) if include_ephemeral else []
    if as_json:
        print_json([*map(documents.listed, found), *workers])
    elif found or workers:
        rows = [
            (each.agent.slug, each.agent.name, each.agent.role, each.state, one_line(each.reason)) for each in found
        ]
        print_table(
            [*rows, *((each["id"], each["name"], each["role"], "running", each["activity"]) for each in workers)]
        )
    else:
        say("There is no agent. Add one with `fusion agent add`.")


@agent.command()
@click.argument("name", required=False)
@click.option("--preset", help="One of `fusion agent presets`.")
@click.option("--slug")
@click.option("--paused", is_flag=True)
@_field_options
@project_option
@json_option
def add(project: str | None, as_json: bool, **options: Any) -> None:
    """Add an agent."""
    _show(roster.create(chosen_project(project), NewAgent.parse(_fields(**options))), as_json)


@agent.command()
@_about_one
@click.option("--name")
@_field_options
def edit(wanted: str, project: str | None, as_json: bool, **options: Any) -> None:
    """Change an agent."""
    _show(roster.change(_find(wanted, project).id, AgentChanges.parse(_fields(**options))), as_json)


def _plain(name: str, verb: Callable[[int], object], help: str) -> None:
    @agent.command(name, help=help)
    @_about_one
    def command(wanted: str, project: str | None, as_json: bool) -> None:
        verb(agent_id := _find(wanted, project, deleted_too=name == "restore").id)
        _show(find(agent_id, deleted_too=True), as_json)


_plain("show", find, "Show an agent.")
_plain("pause", roster.pause, "Stop its heartbeat and its tasks. Mail waits.")
_plain("resume", roster.resume, "Let a paused agent go on.")
_plain("delete", roster.delete, "Delete an agent. Its tasks wait for another.")
_plain("restore", roster.restore, "Bring back a deleted agent.")
_plain("cancel", heartbeats.cancel, "Cancel its heartbeat.")
_plain("retry", heartbeats.retry, "Try its failed heartbeat again.")


@agent.command()
@_about_one
@click.argument("text", nargs=-1)
def wake(wanted: str, text: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Ask for a heartbeat now."""
    _show(mail.prompt(_find(wanted, project).id, Wake.parse({"text": words(text)}).text), as_json)


@agent.command()
@json_option
def presets(as_json: bool) -> None:
    """List the agents that one can start from."""
    found = documents.all_presets()
    print_json(found) if as_json else print_table((each["id"], each["name"], each["title"]) for each in found)


@agent.command()
@project_option
@json_option
def chart(project: str | None, as_json: bool) -> None:
    """Show who reports to whom."""

    def lines(level: list[AgentInChart], depth: int) -> list[str]:
        named = ((f"{'  ' * depth}{each['name']} ({each['slug']}), {each['role']}", each["reports"]) for each in level)
        return [line for own, reports in named for line in (own, *lines(reports, depth + 1))]

    found = documents.chart(chosen_project(project))
    print_json(found) if as_json else say("\n".join(["You", *lines(found, 1)]))


@agent.command()
@_about_one
def runs(wanted: str, project: str | None, as_json: bool) -> None:
    """List an agent's heartbeats, the newest first."""
    found = overview.history(_find(wanted, project), limit=200)
    if as_json:
        print_json([documents.run(each) for each in found])
    elif found:
        print_table(
            (
                str(each.run.id),
                when(each.run.created_at),
                each.run.trigger,
                each.status,
                one_line(each.reason or each.run.summary),
            )
            for each in found
        )
    else:
        say("It has not woken yet.")


@agent.command()
@_about_one
@click.argument("run_id", metavar="[RUN]", type=click.IntRange(1), required=False)
def logs(wanted: str, run_id: int | None, project: str | None, as_json: bool) -> None:
    """Show a heartbeat's transcript. Default: the latest."""
    found = _find(wanted, project)
    if not (run_id := run_id or next((each.run.id for each in overview.history(found, limit=1)), None)):
        raise NotFound(f"{found.name} has not woken yet.", "HEARTBEAT_NOT_FOUND")
    entries = transcript.latest(heartbeats.find(found, run_id).subject, 1000)
    if as_json:
        print_json([task_documents.entry(each) for each in entries])
    else:
        say("\n".join(f"[{each.kind}] {each.title}\n{each.text}".strip() for each in entries))


@agent.command()
@_about_one
@click.option("--write", is_flag=True, help="Replace it with standard input.")
def memory(wanted: str, write: bool, project: str | None, as_json: bool) -> None:
    """Show an agent's own memory."""
    found = _find(wanted, project)
    if write:
        notebook.save(found, words(["-"]))
    shown = documents.memory(found)
    print_json(shown) if as_json else say(shown["content"].rstrip("\n"))


@agent.command()
@click.argument("task_id", metavar="TASK")
@click.argument("wanted", metavar="AGENT")
@click.option("--note", default="", help="For the agent.")
@json_option
def assign(task_id: str, wanted: str, note: str, as_json: bool) -> None:
    """Have a task run with an agent's identity, model, permissions and budget."""
    given = Assign.parse({"agentId": wanted, "note": note})
    _show_task(assignments.assign(task_id, given.agent_id, given.note), as_json)


@agent.command()
@click.argument("task_id", metavar="TASK")
@json_option
def unassign(task_id: str, as_json: bool) -> None:
    """Take a task from its agent."""
    _show_task(assignments.assign(task_id, None), as_json)


@agent.command()
@click.argument("task_id", metavar="TASK")
@click.argument("wanted", metavar="AGENT")
@json_option
def checkout(task_id: str, wanted: str, as_json: bool) -> None:
    """Take a task for one agent alone."""
    _show_task(assignments.checkout(task_id, wanted), as_json)


@agent.command()
@click.argument("task_id", metavar="TASK")
@click.argument("wanted", metavar="[AGENT]", required=False)
@click.option("--force", is_flag=True, help="Whoever holds it.")
@json_option
def release(task_id: str, wanted: str | None, force: bool, as_json: bool) -> None:
    """End a checkout. The task stays assigned."""
    _show_task(assignments.release(task_id, wanted, force=force), as_json)


def when(at: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(at))


def _find(wanted: str, project: str | None, *, deleted_too: bool = False) -> Agent:
    return find(wanted, None if wanted.isdigit() else chosen_project(project), deleted_too=deleted_too)


def _fields(permit: tuple[str, ...], skills: str | None, **options: Any) -> dict[str, Any]:
    given = {name: value for name, value in options.items() if value is not None}
    given |= {name: words([given[name]]) for name in ("soul", "instructions") if name in given}
    if not all("=" in each for each in permit):
        raise BadInput("Write --permit as KIND=RULE, such as commands=ask.")
    if skills is not None:
        given["skills"] = roster.skills_in(skills)
    return given | {"permissions": dict(each.lower().split("=", 1) for each in permit)}


def _show(found: Agent, as_json: bool) -> None:
    shown = documents.agent(found)
    if as_json:
        print_json(shown)
        return
    say(f"{found.name} ({found.slug}), {found.role}: {shown['state']}. {shown['reason']}".strip(), bold=True)
    spent = f"{dollars(shown['spent']['dollars'])} of {dollars(found.budget_dollars)}"
    facts = {
        "Title": found.title,
        "Manager": find(found.manager_id, deleted_too=True).slug if found.manager_id else "",
        "Model": found.model,
        "Skills": ", ".join(found.skills),
        "Schedule": found.schedule,
        "Spent": f"{spent}, {shown['spent']['tokens']:,} of {found.budget_tokens:,} tokens this {found.budget_period}",
        "Permissions": " ".join(f"{act}={rule}" for act, rule in found.permissions.items()),
    }
    print_table((name, value) for name, value in facts.items() if value)


def _show_task(task: Task, as_json: bool) -> None:
    shown = documents.assignment(task)
    how = "checked out by" if shown["checkedOutBy"] else "assigned to"
    print_json(shown) if as_json else say(f"{task.id} is {how} {task.assignee or 'nobody'}.")
