"""`fusion routine`. The server's engine runs the steps, so each command returns at once."""

import time
from collections.abc import Callable
from functools import reduce
from typing import Any, BinaryIO

import click
from pydantic_core import from_json

import fusion.agents.wake_step  # noqa: F401 - registers its kind of step
from fusion.cli.common import chosen_project, json_option, open_board, print_json, print_table, project_option, say
from fusion.errors import BadInput, NotFound
from fusion.routines import authoring, documents, overview, runs, steps, triggers
from fusion.routines.models import MissedRuns, Overlap, Routine, RoutineRun, Trigger
from fusion.routines.schemas import NewRoutine, RoutineChanges
from fusion.text import camel, one_line

LARGEST_FILE = 2_000_000
# So that what `show --json` prints can be given back.
_ONLY_SHOWN = documents.Routine.__annotations__.keys() - map(camel, NewRoutine.model_fields)

id_argument = click.argument("routine_id", metavar="ID", type=click.IntRange(1))
run_argument = click.argument("run_id", metavar="[RUN]", type=click.IntRange(1), required=False)
_DEFINITION = (
    click.option("--cron", help="Run on this schedule, such as '0 9 * * MON-FRI'."),
    click.option("--timezone", help="For the schedule, such as Europe/Paris. Default: the server's."),
    click.option("--webhook", is_flag=True, help="Run on a signed request. Fusion makes the secret."),
    click.option("--manual", is_flag=True, help="Run only when asked."),
    click.option(
        "--step", "written", multiple=True, metavar="TYPE:TEXT", help="Such as 'command:make test'. In order."
    ),
    click.option("--overlap", type=click.Choice([each.value for each in Overlap])),
    click.option("--missed-runs", type=click.Choice([each.value for each in MissedRuns])),
    click.option("--trusted/--untrusted", default=None, help="Whether agents may act on a webhook without you."),
    click.option("--file", type=click.File("rb"), help="JSON as the API takes it, or -. Other options override it."),
    json_option,
)


def _definition_options(command: Callable[..., None]) -> Callable[..., None]:
    return reduce(lambda inner, option: option(inner), reversed(_DEFINITION), command)


@click.group()
def routine() -> None:
    """Run commands, prompts and tasks on a schedule, on a webhook, or when asked."""
    open_board()


@routine.command("list")
@project_option
@json_option
def list_routines(project: str | None, as_json: bool) -> None:
    """List routines, and the schedules that settings have turned on."""
    found = overview.listing(chosen := chosen_project(project))
    if as_json:
        print_json([documents.listed(each) for each in found])
        return
    if not found:
        say("There is no routine. Add one with `fusion routine add`.")
    ours = [
        (
            str(each.routine.id),
            each.routine.name,
            each.routine.in_words,
            _next(each),
            each.latest.status if each.latest else "",
        )
        for each in found
    ]
    built_in = overview.built_in(chosen)
    print_table([*ours, *(("", each.label, each.cron.in_words, each.cron.say(each.next_at), "") for each in built_in)])


@routine.command()
@click.argument("name", required=False)
@project_option
@_definition_options
def add(project: str | None, as_json: bool, **options: Any) -> None:
    """Add a routine. With no trigger named, it runs only when asked."""
    new = NewRoutine.parse({"trigger": {"type": "manual"}, **_definition(None, **options)})
    _show(as_json, *authoring.create(chosen_project(project), new))


@routine.command()
@id_argument
@click.option("--name")
@_definition_options
def edit(routine_id: int, as_json: bool, **options: Any) -> None:
    """Change a routine. Any steps that are given replace all of its steps."""
    changes = RoutineChanges.parse(_definition(authoring.find(routine_id), **options))
    _show(as_json, *authoring.change(routine_id, changes))


def _plain(name: str, verb: Callable[[int], tuple[Routine, str | None]], help: str) -> None:
    @routine.command(name, help=help)
    @id_argument
    @json_option
    def command(routine_id: int, as_json: bool) -> None:
        _show(as_json, *verb(routine_id))


_plain("show", lambda id: (authoring.find(id), None), "Show a routine and its next times.")
_plain("enable", lambda id: authoring.change(id, RoutineChanges(enabled=True)), "Turn a routine on.")
_plain("disable", lambda id: authoring.change(id, RoutineChanges(enabled=False)), "Turn its schedule or webhook off.")
_plain("delete", lambda id: (authoring.delete(id), None), "Delete a routine, and cancel its runs.")
_plain("restore", lambda id: (authoring.restore(id), None), "Bring back a deleted routine.")
_plain("dismiss", lambda id: (authoring.dismiss(id), None), "Take a failing routine out of the inbox.")
_plain("secret", authoring.renew_secret, "Replace a webhook's secret, and print the new one.")


@routine.command()
@id_argument
@click.option("--payload", type=click.File("rb"), help="A file, or -, to treat as a webhook's body.")
@json_option
def trigger(routine_id: int, payload: BinaryIO | None, as_json: bool) -> None:
    """Run a routine now."""
    _show_run(triggers.by_hand(routine_id, _read(payload) if payload else b""), as_json)


@routine.command("runs")
@id_argument
@json_option
def list_runs(routine_id: int, as_json: bool) -> None:
    """List a routine's runs, the newest first."""
    found = overview.history(authoring.find(routine_id), limit=1000)
    if as_json:
        print_json([documents.listed_run(each) for each in found])
    elif found:
        print_table((str(each.run.id), _when(each.run), each.run.trigger, each.status, each.reason) for each in found)
    else:
        say("It has not run yet.")


@routine.command()
@id_argument
@run_argument
@json_option
def output(routine_id: int, run_id: int | None, as_json: bool) -> None:
    """Show the output of each step of a run. Default: the current or latest."""
    found = authoring.find(routine_id)
    _show_run(runs.find(found, run_id or _latest(found)), as_json)


@routine.command()
@id_argument
@run_argument
@json_option
def cancel(routine_id: int, run_id: int | None, as_json: bool) -> None:
    """Cancel a run. Default: the current one."""
    found = authoring.find(routine_id)
    _show_run(runs.cancel(found, run_id or _latest(found)), as_json)


def _definition(old: Routine | None, file: BinaryIO | None, written: tuple[str, ...], **options: Any) -> dict[str, Any]:
    try:
        given = from_json(_read(file).decode("utf-8-sig")) if file else {}
    except ValueError as error:
        raise BadInput(f"The file is not JSON in UTF-8: {error}.") from None
    if not isinstance(given, dict):
        raise BadInput("The file must hold a JSON object.")
    given = {name: value for name, value in given.items() if name not in _ONLY_SHOWN}
    chosen = [{"type": name} for name in ("webhook", "manual") if options[name]]
    if (options["cron"], options["timezone"]) != (None, None):
        before = {"cron": old.expression, "timezone": old.timezone} if old and old.cron else {}
        chosen.append({"type": "cron", **before, **_set(cron=options["cron"], timezone=options["timezone"])})
    if len(chosen) > 1:
        raise BadInput("Give only one of --cron, --webhook and --manual.")
    parts = (each.partition(":") for each in written)
    listed = [{"type": kind, steps.kind_of(kind).main_field: text.strip()} for kind, _, text in parts]
    plain = {name: options[name] for name in ("name", "overlap", "trusted")}
    return given | _set(
        **plain, missedRuns=options["missed_runs"], trigger=next(iter(chosen), None), steps=listed or None
    )


def _set(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def _read(file: BinaryIO) -> bytes:
    if len(content := file.read(LARGEST_FILE + 1)) > LARGEST_FILE:
        raise BadInput(f"The file is larger than the limit of {LARGEST_FILE:,} bytes.")
    return content


def _latest(found: Routine) -> int:
    if not (latest := overview.described(found.project, [found])[0].latest):
        raise NotFound(f"“{found.name}” has not run yet.", "RUN_NOT_FOUND")
    return latest.run.id


def _next(listed: overview.Listed) -> str:
    cron = listed.routine.cron
    return cron.say(listed.next_at) if cron and listed.next_at else "" if listed.routine.enabled else "off"


def _when(run: RoutineRun) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(run.created_at))


def _show(as_json: bool, found: Routine, made_secret: str | None) -> None:
    if as_json:
        print_json(documents.routine(found, made_secret))
        return
    say(
        f"Routine {found.id} ({'deleted' if found.deleted else 'on' if found.enabled else 'off'}): {found.name}",
        bold=True,
    )
    say(f"{found.in_words}.")
    if found.cron and found.enabled and not found.deleted:
        say(f"Next: {'; '.join(map(found.cron.say, documents.next_times(found.cron)[:3]))}")
    if found.trigger == Trigger.WEBHOOK:
        say(f"POST {found.webhook_path}")
    if made_secret:
        say(f"Its secret, which is not shown again: {made_secret}")
    print_table((f"  {number}.", each["type"], steps.headline(each)) for number, each in enumerate(found.steps, 1))


def _show_run(run: RoutineRun, as_json: bool) -> None:
    shown = documents.run(run)
    if as_json:
        print_json(shown)
        return
    say(f"Run {run.id} ({shown['status']}) {one_line(shown['reason'] or shown['activity'], 300)}".strip(), bold=True)
    for number, step in enumerate(shown["steps"], 1):
        say(f"{number}. {step['type']} ({step['status']}): {steps.headline(step['definition'])}", bold=True)
        if text := f"{step['output'].rstrip()}\n{step['reason']}".strip():
            say(text)
