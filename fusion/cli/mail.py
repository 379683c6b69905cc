"""`fusion mail`: the mailbox, and what agents have asked to do."""

import click

import fusion.chat.chats  # noqa: F401 - registers with `deeds`
from fusion.agents import approvals as asking
from fusion.agents import deciding, documents
from fusion.agents import mail as mailbox
from fusion.agents.models import USER, Approval, Mail, Verdict
from fusion.agents.schemas import Decision, NewMail
from fusion.cli.agents import when
from fusion.cli.common import chosen_project, json_option, print_json, print_table, project_option, say, words
from fusion.store.database import open_database
from fusion.text import one_line

id_argument = click.argument("number", metavar="ID", type=click.IntRange(1))
text_argument = click.argument("text", nargs=-1, required=True)


@click.group()
def mail() -> None:
    """Write to agents, read their mail, and approve what they ask. TEXT may be - for standard input."""
    open_database()


@mail.command("list")
@click.option("--party", default=USER, help="An agent's slug, for its mail. Empty: everyone's.")
@click.option("--unread", is_flag=True)
@project_option
@json_option
def list_mail(party: str, unread: bool, project: str | None, as_json: bool) -> None:
    """List your mail, the newest first."""
    found = mailbox.listing(chosen_project(project), party, unread=unread, limit=200)
    if as_json:
        print_json([documents.mail(each) for each in found])
    elif found:
        print_table(
            (str(each.id), "new" * each.unread, when(each.sent_at), _ends(each), one_line(each.text)) for each in found
        )
    else:
        say("There is no mail. Write to an agent with `fusion mail send`.")


@mail.command()
@id_argument
@json_option
def read(number: int, as_json: bool) -> None:
    """Show a mail's thread, and mark it as read."""
    mailbox.mark_read(number)
    _show(mailbox.thread(number), as_json)


@mail.command()
@click.argument("to", metavar="AGENT")
@text_argument
@project_option
@json_option
def send(to: str, text: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """Write to an agent, which wakes to read it."""
    _sent(mailbox.send(chosen_project(project), NewMail.parse({"to": to, "text": words(text)})), as_json)


@mail.command()
@id_argument
@text_argument
@json_option
def reply(number: int, text: tuple[str, ...], as_json: bool) -> None:
    """Answer a mail."""
    _sent(mailbox.reply(number, words(text)), as_json)


@mail.command()
@click.option("--all", "every", is_flag=True, help="Also those that no longer wait.")
@project_option
@json_option
def approvals(every: bool, project: str | None, as_json: bool) -> None:
    """Show what agents have asked to do, each call in full."""
    found = asking.listing(chosen_project(project), waiting=not every, limit=200)
    if as_json:
        print_json([documents.approval(*each) for each in found])
        return
    for each in found:
        _show_approval(*each)
    if not found:
        say("No agent is waiting for approval.")


def _deciding(name: str, help: str) -> None:
    @mail.command(name, help=help)
    @id_argument
    @click.option("--note", default="", help="For the agent.")
    @json_option
    def command(number: int, note: str, as_json: bool) -> None:
        decided = deciding.VERBS[name](number, Decision.parse({"note": note}).note)
        print_json(documents.one_approval(decided)) if as_json else _show_approval(decided, Verdict(decided.verdict))


_deciding("approve", "Let exactly that call run, once.")
_deciding("deny", "Refuse what an agent has asked.")


def _ends(letter: Mail) -> str:
    return f"{letter.sender} → {letter.recipient}"


def _sent(letter: Mail, as_json: bool) -> None:
    print_json(documents.mail(letter)) if as_json else say(f"Sent to {letter.recipient}, as mail {letter.id}.")


def _show(letters: list[Mail], as_json: bool) -> None:
    if as_json:
        print_json([documents.mail(each) for each in letters])
        return
    for each in letters:
        say(f"{each.id}  {when(each.sent_at)}  {_ends(each)}", bold=True)
        say(f"{each.text}\n")


def _show_approval(asked: Approval, verdict: Verdict) -> None:
    place = f" in {asked.task_id}" if asked.task_id else ""
    say(f"{asked.id} ({verdict}): {asked.agent.name} asks to {asked.wants_to}{place}, with {asked.tool}", bold=True)
    for name, text in (asking.in_full(asked) | {"result": asked.result}).items():
        if text:
            say(f"  {name}: " + text.replace("\n", "\n    "))
