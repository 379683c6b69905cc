"""`fusion task`. Verbs are imported where they are used: they bring in pydantic, which reading does not need."""

import time
from collections.abc import Callable
from pathlib import Path

import click

from fusion.cli import task_files, task_import, task_output
from fusion.cli.common import chosen_project, json_option, open_board, print_json, project_option, say, words
from fusion.cli.task_files import attach_option, task_argument
from fusion.cli.workflow_options import workflow_options
from fusion.harness import transcript
from fusion.tasks import board, documents, layouts, races, search, standing
from fusion.tasks.models import Priority, find
from fusion.tasks.standing import Status

_PLAIN = {
    "pause": "Stop a task's agent now. Its work is kept.",
    "unpause": "Let a paused task go on.",
    "approve-plan": "Approve the plan that a task is waiting with.",
    "merge": "Land a task that waits in review. The tests still run.",
    "allow": "Grant the permission that a task asks for.",
    "continue": "Let a task go past a hold, or past a check that has run out of rounds.",
    "close": "Mark a task done, with no commit.",
    "archive": "Take a task off the board. Its work is kept.",
    "unarchive": "Bring a task back from the archive.",
    "delete": "Delete a task. It can be restored.",
    "restore": "Bring back a deleted or archived task, with its work.",
    "revert": "Undo a landed task, through the merge queue.",
}


@click.group()
def task() -> None:
    """Create, follow and steer tasks."""
    open_board()


@task.command()
@click.argument("description", nargs=-1, required=True)
@click.option("--title")
@click.option(
    "--priority", type=click.Choice([each.value for each in Priority], case_sensitive=False), default="normal"
)
@click.option("--depends-on", "dependencies", metavar="ID", multiple=True, help="May be given several times.")
@click.option("--model", help="For all of its agents, written provider:name.")
@click.option("--race", metavar="MODEL", multiple=True, help="Given several times, these models race to build it.")
@click.option("--pin", default="", help="In a cluster, the name or a label of the nodes that may work on it.")
@click.option("--column", help="`todo` skips planning. `done` records work finished elsewhere.")
@workflow_options
@attach_option
@project_option
@json_option
def create(
    description: tuple[str, ...],
    within: dict[str, object],
    paths: tuple[Path, ...],
    project: str | None,
    as_json: bool,
    **fields: object,
) -> None:
    """Describe a task. With `-`, the description is read from standard input."""
    from fusion.tasks import authoring, schemas

    new = schemas.NewTask.parse({"description": words(description), **within, **fields})
    chosen = chosen_project(project)
    alike = search.similar(chosen, new.description)
    task_output.summary(authoring.create(chosen, new, files=task_files.uploads(paths)), as_json)
    for each in [] if as_json else alike:
        say(f"It looks like {each.id} ({each.column}): {each.headline}", err=True, dim=True)


@task.command()
@task_argument
@json_option
def duplicate(task_id: str, as_json: bool) -> None:
    """Make a paused copy of a task, with its attachments and documents."""
    from fusion.tasks import deriving

    task_output.summary(deriving.duplicate(task_id), as_json)


@task.command()
@task_argument
@click.argument("feedback", nargs=-1, required=True)
@attach_option
@json_option
def refine(task_id: str, feedback: tuple[str, ...], paths: tuple[Path, ...], as_json: bool) -> None:
    """Follow up a finished task with what should be different."""
    from fusion.tasks import deriving, schemas

    text = schemas.Feedback.parse({"feedback": words(feedback)}).feedback
    task_output.summary(deriving.refine(task_id, text, task_files.uploads(paths)), as_json)


@task.command("list")
@click.option("--column", default="", help="Every task of one column.")
@click.option("--workflow", metavar="NAME", default="", help="Only its tasks, in its own columns.")
@click.option("--search", "-q", "query", default="", help="Only tasks with these words.")
@click.option("--all", "everything", is_flag=True, help="Every task, and not only the top of each column.")
@click.option("--archived", is_flag=True, help="Every task, archived ones too.")
@project_option
@json_option
def list_tasks(
    column: str, workflow: str, query: str, everything: bool, archived: bool, project: str | None, as_json: bool
) -> None:
    """Show the board. JSON always holds every task that matches."""
    chosen = chosen_project(project)
    layout = layouts.of(chosen, workflow)
    if not (column or everything or archived or as_json):
        task_output.piles(board.piles(layout, query))
        return
    found = []
    after, query = 0, f"{query} workflow:{layout.graph.id}" if workflow else query
    while rows := board.listing(chosen, column=column, query=query, archived=archived, after=after, limit=2000):
        found += documents.tasks(chosen, rows)
        after = rows[-1].number
    (print_json if as_json else task_output.rows)(found)


@task.command()
@task_argument
@json_option
def show(task_id: str, as_json: bool) -> None:
    """Show where a task stands, and its PROMPT.md."""
    if as_json:
        print_json(documents.task(find(task_id)))
    else:
        task_output.details(find(task_id))


@task.command()
@task_argument
@click.option("--follow", "-f", is_flag=True, help="Go on printing until the task is done or needs you.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
def logs(task_id: str, follow: bool, as_json: bool) -> None:
    """Print what a task's agents said and did."""
    after = 0
    while True:
        found = find(task_id)
        moving = follow and standing.of(found).status in (Status.QUEUED, Status.RUNNING)
        entries = transcript.since(found.id, after, 500)
        while moving and entries and entries[-1].kind in (transcript.Said.TEXT, transcript.Said.THINKING):
            entries.pop()  # It may still be growing.
        for entry in entries:
            task_output.entry(entry, as_json)
            after = entry.id
        if not entries and not moving:
            break
        if not entries:
            time.sleep(0.2)
    if follow and not as_json:
        task_output.summary(found, as_json=False)
    elif not after and not as_json:
        say(f"No agent has worked on {found.id} yet.")


@task.command()
@task_argument
@click.argument("column")
@json_option
def move(task_id: str, column: str, as_json: bool) -> None:
    """Move a task to another column."""
    from fusion.tasks import steering

    task_output.summary(steering.move(task_id, column), as_json)


@task.command()
@task_argument
@click.argument("message", nargs=-1, required=True)
@json_option
def steer(task_id: str, message: tuple[str, ...], as_json: bool) -> None:
    """Write to a task's agent, or answer its question."""
    from fusion.tasks import authoring, schemas

    told = authoring.comment(task_id, schemas.Message.parse({"text": words(message)}).text)
    task_output.summary(told, as_json)
    if not as_json and (told.is_put_away or told.paused or told.ask):
        say("The message is saved, but no agent is at work to read it.")


@task.command()
@task_argument
@click.argument("message", nargs=-1)
@json_option
def retry(task_id: str, message: tuple[str, ...], as_json: bool) -> None:
    """Try again with fresh budgets, and perhaps a hint."""
    from fusion.tasks import schemas, steering

    task_output.summary(steering.retry(task_id, schemas.OptionalMessage.parse({"text": words(message)}).text), as_json)


@task.command()
@task_argument
@click.argument("commit", required=False)
@json_option
def rewind(task_id: str, commit: str | None, as_json: bool) -> None:
    """Put a task's files back as they were at a checkpoint. With no COMMIT, list its checkpoints."""
    if commit:
        from fusion.tasks import undoing

        task_output.summary(undoing.rewind(task_id, commit), as_json)
    else:
        (print_json if as_json else task_output.checkpoints)(documents.checkpoints(find(task_id)))


@task.command()
@task_argument
@click.argument("attempt", required=False)
@json_option
def choose(task_id: str, attempt: str | None, as_json: bool) -> None:
    """Choose the winner of a task's race. With no ATTEMPT, compare the attempts."""
    if attempt:
        task_output.summary(races.choose(task_id, attempt), as_json)
    else:
        (print_json if as_json else task_output.attempts)(documents.attempts(find(task_id)))


@task.command()
@task_argument
@click.argument("name")
@click.argument("value", nargs=-1)
@json_option
def event(task_id: str, name: str, value: tuple[str, ...], as_json: bool) -> None:
    """Send a task an event that its workflow waits for. Later steps are told the VALUE."""
    from fusion.tasks import schemas, steering

    sent = schemas.SentEvent.parse({"name": name, "value": words(value)})
    task_output.summary(steering.send_event(task_id, sent.name, sent.value), as_json)


def _plain(verb: str) -> Callable[[str, bool], None]:
    def run(task_id: str, as_json: bool) -> None:
        from fusion.tasks import steering

        task_output.summary(steering.PLAIN_VERBS[verb](task_id), as_json)

    return run


task.add_command(task_import.import_tasks)
for _verb, _help in _PLAIN.items():
    task.command(_verb, help=_help)(task_argument(json_option(_plain(_verb))))
for _command in task_files.COMMANDS:
    task.add_command(_command)
