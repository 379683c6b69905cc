import sys
import time

import click

import fusion.forges.webhooks  # noqa: F401 - registers with `deliveries`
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
from fusion.devices import address
from fusion.errors import BadInput
from fusion.signals import deliveries, documents, history, sources
from fusion.signals.models import Delivery, Outcome
from fusion.signals.providers import PROVIDERS
from fusion.signals.sources import Source, SourceChanges
from fusion.text import counted, one_line

_PROVIDER = click.Choice(list(PROVIDERS), case_sensitive=False)
_provider_argument = click.argument("provider", type=_PROVIDER)
_id_argument = click.argument("delivery_id", metavar="ID", type=click.IntRange(1))


@click.group()
def signal() -> None:
    """Set up the services whose alerts become tasks, and see what they sent."""
    open_board()


@signal.command("list")
@project_option
@json_option
def list_sources(project: str | None, as_json: bool) -> None:
    """List each source with its address."""
    found = sources.every(chosen_project(project))
    if as_json:
        print_json([documents.source(each, address.public()) for each in found])
    else:
        print_table(map(_source_row, found))


@signal.command()
@_provider_argument
@click.option("--forget", is_flag=True, help="Forget the saved secret.")
@project_option
def secret(provider: str, forget: bool, project: str | None) -> None:
    """Save a source's secret. It is asked for, or read from standard input, so that no shell's history has it."""
    source = sources.find(chosen_project(project), provider)
    given = "" if forget else click.prompt("Secret", hide_input=True) if sys.stdin.isatty() else words("-")
    if not (forget or given.strip()):
        raise BadInput("The secret is empty. To remove the saved one, use --forget.")
    _change(source, secret=given)


@signal.command()
@_provider_argument
@click.option("--off", is_flag=True, help="Make them wait for you again.")
@project_option
def trust(provider: str, off: bool, project: str | None) -> None:
    """Let a source's tasks start without you."""
    _change(sources.find(chosen_project(project), provider), trusted=not off)


@signal.command("deliveries")
@click.option("--provider", type=_PROVIDER)
@click.option("--outcome", type=click.Choice([each.value for each in Outcome]))
@click.option("--limit", type=click.IntRange(1, 10_000), default=30, show_default=True)
@project_option
@json_option
def list_deliveries(provider: str | None, outcome: str | None, limit: int, project: str | None, as_json: bool) -> None:
    """List the latest deliveries, oldest first."""
    found = history.latest(chosen_project(project), provider, outcome, limit)[::-1]
    if as_json:
        print_json([documents.delivery(each) for each in found])
    elif found:
        print_table(map(_delivery_row, found))
    else:
        say("No such delivery is kept. `fusion signal list` gives the addresses to send to.")


@signal.command()
@_id_argument
@json_option
def show(delivery_id: int, as_json: bool) -> None:
    """Show a delivery with its body."""
    found = history.find(delivery_id)
    whole = documents.whole_delivery(found)
    if as_json:
        print_json(whole)
    else:
        print_table([_delivery_row(found)])
        say(whole["body"])


@signal.command()
@_id_argument
@json_option
def replay(delivery_id: int, as_json: bool) -> None:
    """Act on a delivery again."""
    import fusion.wiring  # noqa: F401 - registers the listeners

    done = deliveries.replay(delivery_id)
    if as_json:
        print_json(documents.delivery(done))
    else:
        print_table([_delivery_row(done)])


@signal.command()
@project_option
def dismiss(project: str | None) -> None:
    """Dismiss every delivery that is held back."""
    say(f"Dismissed {counted(history.dismiss_held(chosen_project(project)), 'held alert')}.")


def _change(source: Source, **changes: object) -> None:
    print_table([_source_row(sources.change(source, SourceChanges.parse(changes)))])


def _source_row(source: Source) -> list[str]:
    state = {"saved": "secret saved", "environment": f"secret from {source.variable}", None: "no secret"}
    trust = "trusted" if source.trusted else "not trusted"
    return [source.provider.name, state[source.secret_from], trust, address.public() + source.path]


def _delivery_row(row: Delivery) -> list[str]:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(row.received_at))
    return [str(row.id), when, row.provider, one_line(row.title, 50), row.task_id or "", row.result]
