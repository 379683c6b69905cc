"""`fusion chat`. The server's engine writes the replies."""

import time
from pathlib import Path

import click

from fusion.chat import chats, documents
from fusion.chat.chats import Chat, ChatMessage, NewChat
from fusion.cli import task_files
from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say, words
from fusion.engine.presence import engine_is_up
from fusion.errors import FusionError
from fusion.harness import transcript
from fusion.harness.transcript import Said
from fusion.store.database import open_database
from fusion.tasks import documents as task_documents
from fusion.tasks.standing import Status
from fusion.text import printable

MOST_ENTRIES = 1000


@click.group()
def chat() -> None:
    """Talk with an agent about the project or a task."""
    open_database()


@chat.command("say")
@click.argument("text", nargs=-1, required=True)
@click.option("--in", "chat_id", type=click.IntRange(1), metavar="CHAT", help="Go on in this chat.")
@click.option("--agent", "agent_id", help="For a new chat. Default: the assistant.")
@click.option("--task", "task_id", default="", help="What a new chat is about.")
@task_files.attach_option
@project_option
@json_option
def write(
    text: tuple[str, ...], chat_id: int | None, paths: tuple[Path, ...], project: str | None, as_json: bool, **new: str
) -> None:
    """Write, and print the reply as it comes. With --json it returns at once."""
    given, files = {"text": words(text)}, task_files.uploads(paths)
    if chat_id:
        found = chats.say(chat_id, ChatMessage.parse(given), files)
    else:
        found = chats.start(chosen_project(project), NewChat.parse(given | new), files)
    print_json(documents.chat(found)) if as_json else _follow(found)


@chat.command("list")
@project_option
@json_option
def list_chats(project: str | None, as_json: bool) -> None:
    """List chats, the newest first."""
    found = chats.listing(chosen := chosen_project(project), limit=200)
    if as_json:
        print_json(documents.listed(chosen, found))
    elif found:
        print_table((str(each.id), each.agent.name, each.title) for each in found)
    else:
        say("There is no chat. Start one with `fusion chat say`.")


@chat.command()
@click.argument("chat_id", metavar="CHAT", type=click.IntRange(1))
@json_option
def show(chat_id: int, as_json: bool) -> None:
    """Print a chat."""
    entries = transcript.latest((found := chats.find(chat_id)).subject, MOST_ENTRIES)
    if as_json:
        print_json([task_documents.entry(each) for each in entries])
        return
    for each in (each for each in entries if each.kind in (Said.USER, Said.TEXT)):
        say("You" if each.kind == Said.USER else found.agent.name, bold=True)
        say(f"{each.text}\n")


def _follow(found: Chat) -> None:
    entries = transcript.latest(found.subject, MOST_ENTRIES)
    after, printed = max(each.id for each in entries if each.kind == Said.USER), 0
    while True:
        now = documents.chat(found)
        entries = transcript.since(found.subject, after, MOST_ENTRIES)
        whole = "\n\n".join(each.text for each in entries if each.kind == Said.TEXT)
        click.echo(printable(whole[printed:]), nl=False)
        printed = len(whole)
        if now["status"] not in (Status.QUEUED, Status.RUNNING) or not engine_is_up():
            break
        time.sleep(0.1)
    if now["status"] is not Status.DONE:
        raise FusionError(f"Chat {found.id} has your message, but no reply. {now['reason']}")
    say(f"\n\nGo on with `fusion chat say --in {found.id}`.", dim=True)
    if any(verdict == "pending" for _, verdict in chats.requests(found)):
        say("It waits for an approval. See `fusion mail approvals`.")
