import time

import click

from fusion.cli.common import json_option, print_json, print_table, say
from fusion.devices import address, pairing, roster, schemas
from fusion.store.database import open_database

_NO_ADDRESS = """\
There is no QR code, since Fusion does not know where a phone can reach it. By default it listens on this machine only.
Put it behind HTTPS, as with `tailscale serve --bg 4040`, and run `fusion settings --global publicUrl https://NAME`."""


@click.group()
def device() -> None:
    """Pair, list and revoke signed-in browsers."""
    open_database()


@device.command()
@json_option
def pair(as_json: bool) -> None:
    """Show a one-time QR code that signs a phone in."""
    invitation = pairing.invite(address.public())
    if as_json:
        print_json(schemas.invitation(invitation))
        return
    if invitation.link:
        invitation.qr().terminal(compact=True, border=2)
    say(f"Scan this, or open {invitation.link}" if invitation.link else _NO_ADDRESS)
    say(f"The code {invitation.code} can be typed on the sign-in page. It works once, for {pairing.MINUTES} minutes.")


@device.command("list")
@json_option
def list_devices(as_json: bool) -> None:
    """List the browsers that are signed in."""
    found = roster.every()
    if as_json:
        print_json([schemas.device(each) for each in found])
    elif found:
        print_table(
            [
                each.id,
                each.name,
                time.strftime("seen %Y-%m-%d %H:%M", time.localtime(each.seen_at)),
                each.push_problem or f"notifications {'on' if each.push else 'off'}",
            ]
            for each in found
        )
    else:
        say("No browser is signed in. Pair one with `fusion device pair`.")


@device.command()
@click.argument("device_id", metavar="ID")
def revoke(device_id: str) -> None:
    """Sign a device out at once, and end its notifications."""
    found = roster.find(device_id)
    roster.revoke(found)
    say(f"Signed {found.name} out.")
