"""Tasks as text for a terminal."""

from fusion.cli.common import print_json, print_table, say
from fusion.harness.transcript import Entry, Said
from fusion.tasks import attachments, documents, evidence, plans, shares, standing, writings
from fusion.tasks.board import Card, Pile, field_text
from fusion.tasks.models import Task
from fusion.tasks.shapes import Attempt, Checkpoint, ListedTask
from fusion.text import counted, dollars, one_line

_COLOURS = {Said.USER: "cyan", Said.TOOL: "blue", Said.ERROR: "red", Said.NOTE: "yellow"}


def summary(task: Task, as_json: bool) -> None:
    if as_json:
        print_json(documents.task(task))
        return
    stands = standing.of(task)
    ending = f"Landed as {task.commit[:12]}." if task.commit else "Closed with no commit." if task.outcome else ""
    ending = shares.progress(task) or ending
    say(f"{task.id}  {task.column}  {stands.status}  {stands.reason or ending or task.node.label}")


def details(task: Task) -> None:
    document = documents.task(task)
    usage = document["usage"]
    tokens = usage["inputTokens"] + usage["outputTokens"]
    summary(task, as_json=False)
    facts = {
        "Workflow": task.graph.name + ", in fast mode" * task.fast,
        "Groups": ", ".join(task.groups),
        "Part of": task.entered_for,
        "Priority": task.priority,
        **{f"In {each['repository']}": each["commit"] or "Not landed" for each in document["commits"]},
        "Depends on": ", ".join(document["dependencies"]),
        "Refines": document["refines"],
        "Refined by": ", ".join(document["refinedBy"]),
        "Attachments": ", ".join(each.name for each in attachments.of(task)),
        "Documents": ", ".join(each.key for each in writings.of(task)),
        "Cost": f"{dollars(usage['cost'])} ({counted(usage['calls'], 'call')}, {counted(tokens, 'token')})"
        * bool(tokens),
        "Flags": " ".join(task.flags),
        "Reviews": ", ".join(review.verdict for review in reversed(evidence.reviews(task))),
    }
    own = [(each.label, field_text(task.fields[each.id])) for each in task.graph.fields if each.id in task.fields]
    print_table([name, value] for name, value in [*facts.items(), *own] if value)
    say(f"\n{plans.prompt_md(task)}", nl=False)


def piles(board: list[Pile]) -> None:
    if not any(pile.total for pile in board):
        rows([])
    for pile in filter(lambda pile: pile.total, board):
        say(f"{pile.column.name} ({pile.total:,})", bold=True)
        print_table(
            ["", card.id, card.standing.status, one_line(card.headline, 60), _note(card, pile)] for card in pile.cards
        )
        if pile.total > len(pile.cards):
            say(f"  and {pile.total - len(pile.cards):,} more: --column {pile.column.id}", dim=True)


def _note(card: Card, pile: Pile) -> str:
    whence = card.whence(pile.workflow_id, pile.column)
    return (f"[{one_line(whence)}] " * bool(whence) + one_line(card.standing.reason, 80)).rstrip()


def rows(tasks: list[ListedTask]) -> None:
    if not tasks:
        say('No tasks here. Add one with `fusion task create "what to do"`.')
    print_table(
        [each["id"], each["column"], each["status"], one_line(each["title"] or each["description"])] for each in tasks
    )


def attempts(found: list[Attempt]) -> None:
    if not found:
        say("It has no attempts.")
    print_table(
        [each["id"], each["model"], each["result"], dollars(each["usage"]["cost"]), "chosen" * each["isChosen"]]
        for each in found
    )


def checkpoints(found: list[Checkpoint]) -> None:
    if not found:
        say("It has no checkpoints yet.")
    print_table([each["commit"][:12], each["at"], each["label"]] for each in found)


def entry(row: Entry, as_json: bool) -> None:
    if as_json:
        print_json(documents.entry(row), compact=True)
        return
    say(f"[{row.role}] {row.title or row.kind}", fg=_COLOURS.get(Said(row.kind)), bold=True)
    if row.text:
        say(row.text.rstrip(), dim=row.kind in (Said.PROMPT, Said.THINKING))
