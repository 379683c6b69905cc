import time
from collections.abc import Callable
from secrets import token_urlsafe
from typing import Any

import click

from fusion.cli.common import chosen_project, json_option, print_json, print_table, say, words
from fusion.notices import deliveries, documents, receivers
from fusion.notices.models import Kind, Receiver
from fusion.store.database import open_database

_receiver = click.argument("wanted", metavar="RECEIVER")


def _choices(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--secret", help="What a webhook is signed with. `-` reads it from standard input."),
        click.option("--project", help="Only this project's events: its id, name or path, or `all`."),
        click.option("--events", help="Topics, separated by commas. A webhook also takes exact kinds."),
        click.option("--name"),
    ):
        command = option(command)
    return json_option(command)


@click.group()
def notice() -> None:
    """Send what happens to chat, mail and webhooks. RECEIVER is a name or an id."""
    open_database()


@notice.command()
@click.argument("address")
@click.option("--webhook", is_flag=True, help="Post signed JSON to it. Without --secret, one is made and shown once.")
@_choices
def add(webhook: bool, as_json: bool, **options: str | None) -> None:
    """Add a receiver. An ADDRESS of `-` is read from standard input, which keeps it out of the shell's history."""
    from fusion.notices.schemas import NewReceiver

    made = {"secret": token_urlsafe(24)} if webhook and not options["secret"] else {}
    kind = Kind.WEBHOOK if webhook else Kind.MESSAGE
    _show(receivers.add(NewReceiver.parse({"kind": kind, **_given(options), **made})), as_json, "Added")
    if made:
        say(f"It is signed with the secret {made['secret']}, which is not shown again.", err=as_json)


@notice.command()
@_receiver
@click.option("--address", help="`-` reads it from standard input.")
@_choices
def edit(wanted: str, as_json: bool, **options: str | None) -> None:
    """Change a receiver."""
    _show(_change(wanted, _given(options)), as_json, "Saved")


@notice.command()
@_receiver
def pause(wanted: str) -> None:
    """Stop sending to a receiver. What happens meanwhile is not sent later."""
    say(f"Paused {_change(wanted, {'paused': True}).name}.")


@notice.command()
@_receiver
def resume(wanted: str) -> None:
    """Send to a paused receiver again."""
    say(f"Resumed {_change(wanted, {'paused': False}).name}.")


@notice.command()
@_receiver
def remove(wanted: str) -> None:
    """Remove a receiver, with its address, secret and deliveries."""
    say(f"Removed {receivers.remove(wanted).name}.")


@notice.command()
@_receiver
def test(wanted: str) -> None:
    """Send a receiver a test now."""
    say(f"Sent a test to {deliveries.send_test(receivers.find(wanted)).receiver.name}.")


@notice.command()
@click.argument("delivery_id", metavar="DELIVERY")
def resend(delivery_id: str) -> None:
    """Send a delivery again now, under the same id."""
    say(f"Sent it to {deliveries.send_again(delivery_id).receiver.name}.")


@notice.command("list")
@json_option
def list_receivers(as_json: bool) -> None:
    """List the receivers."""
    found = receivers.every()
    if as_json:
        print_json([documents.receiver(each) for each in found])
    elif found:
        print_table(map(_row, found))
    else:
        say("There is no receiver. Add one with `fusion notice add ntfys://TOPIC`.")


@notice.command("deliveries")
@click.argument("wanted", metavar="[RECEIVER]", required=False)
@json_option
def list_deliveries(wanted: str | None, as_json: bool) -> None:
    """List the last deliveries, newest first."""
    found = deliveries.recent(receivers.find(wanted) if wanted else None)
    if as_json:
        print_json([documents.delivery(each) for each in found])
    elif found:
        times = (time.strftime("%m-%d %H:%M", time.localtime(each.at)) for each in found)
        print_table(
            [each.id, next(times), each.receiver.name, each.state, each.summary, each.problem] for each in found
        )
    else:
        say("Nothing has been sent yet.")


@notice.command()
@json_option
def topics(as_json: bool) -> None:
    """List the topics that --events takes."""
    found = documents.topics()
    if as_json:
        print_json(found)
    else:
        print_table([each["name"], each["label"], "default" * each["default"]] for each in found)


def _given(options: dict[str, str | None]) -> dict[str, Any]:
    given: dict[str, Any] = {name: words([value]) for name, value in options.items() if value is not None}
    if "events" in given:
        given["events"] = given["events"].replace(",", " ").split()
    if project := given.pop("project", None):
        given["projectId"] = None if project == "all" else chosen_project(project).id
    return given


def _change(wanted: str, given: dict[str, Any]) -> Receiver:
    from fusion.notices.schemas import ReceiverChanges

    return receivers.change(wanted, ReceiverChanges.parse(given))


def _show(receiver: Receiver, as_json: bool, verb: str) -> None:
    if as_json:
        print_json(documents.receiver(receiver))
    else:
        say(f"{verb} {receiver.name}. Try it with `fusion notice test {receiver.id}`.")


def _row(receiver: Receiver) -> list[str]:
    where = receiver.project.name if receiver.project else "all projects"
    state = "paused" if receiver.paused else receiver.problem
    return [receiver.id, receiver.name, receiver.masked, where, ",".join(receiver.events), state]
