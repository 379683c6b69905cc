import click

from fusion.cli.common import json_option, print_json, print_table, say
from fusion.cluster import discovery, documents, membership
from fusion.harness import providers
from fusion.store import identity
from fusion.store.database import URL_VARIABLE, open_database, postgres
from fusion.text import counted


@click.group()
def node() -> None:
    """List, drain and remove the machines that share the board."""


@node.command("list")
@json_option
def list_nodes(as_json: bool) -> None:
    """List the nodes, with their health, load and differences."""
    open_database()
    found = documents.every()
    if as_json:
        return print_json(found)
    if not found:
        one = "This board is on SQLite, which is for one machine. `fusion db copy URL` moves it to PostgreSQL."
        return say("No node has started yet. Run `fusion serve` or `fusion worker`." if postgres() else one)
    print_table(
        [
            each["name"],
            each["health"],
            f"{each['load']} of {each['capacity']}",
            each["version"],
            " ".join(each["labels"]),
        ]
        for each in found
    )
    for each in found:
        unready = [f"{name}: {state}" for name, state in each["projects"].items() if state != "ready"]
        for sentence in filter(None, [each["refusal"], *each["differences"], *unready]):
            say(f"{each['name']}: {sentence}")
    return None


@node.command()
@click.argument("name")
@click.option("--undo", is_flag=True, help="Have it take work again.")
def drain(name: str, undo: bool) -> None:
    """Have a node finish its steps and start no other. Its tasks go on elsewhere."""
    open_database()
    now = documents.one(membership.drain(name, not undo))
    say(f"{now['name']} is {now['health']}, with {counted(len(now['tasks']), 'step')} under way.")


@node.command()
@click.argument("name")
def remove(name: str) -> None:
    """Forget a node that has stopped, and its own provider keys."""
    open_database()
    say(f"Removed {membership.remove(name).name}.")


@node.command()
def key() -> None:
    """Print the cluster's key, which a new node needs as FUSION_CLUSTER_KEY."""
    open_database()
    membership.require_a_cluster()
    say(identity.cluster_key() or "")


@node.command("share-key")
@click.argument("provider")
@click.option("--undo", is_flag=True, help="Take it back from the other nodes.")
def share_key(provider: str, undo: bool) -> None:
    """Give this node's key and address for a provider to every node, encrypted."""
    open_database()
    membership.require_a_cluster()
    providers.share(chosen := providers.named(provider), not undo)
    say(f"{'Only nodes with a key of their own' if undo else 'All nodes'} can now use {chosen.name}.")


@node.command()
@json_option
def discover(as_json: bool) -> None:
    """List the boards that announce themselves on the local network. Each still needs its own token."""
    found = discovery.boards()
    if as_json:
        print_json(found)
    elif found:
        print_table([each["name"], each["url"], each["version"]] for each in found)
    else:
        say("No board answered. One announces itself with `fusion serve --host 0.0.0.0 --announce`.")


@click.group()
def db() -> None:
    """Move the board to another database."""


@db.command()
@click.argument("url")
@json_option
def copy(url: str, as_json: bool) -> None:
    """Copy this machine's board to an empty PostgreSQL database, and verify it. The SQLite file stays."""
    from fusion.cluster import copying

    counts = copying.copy(url)
    if as_json:
        return print_json(counts)
    say(f"Copied {counted(sum(counts.values()), 'row')} in {len(counts)} tables, and read each back unchanged.")
    return say(f"Set {URL_VARIABLE} to that address for every `fusion` command from now on.")
