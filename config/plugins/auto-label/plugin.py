import re
from collections import Counter

from fusion import sdk


@sdk.hook
def on_load(ctx: sdk.Context) -> None:
    """A wrong rule is named when it is saved, and not when the next task comes."""
    _rules(ctx)


@sdk.hook
def on_task_created(ctx: sdk.Context, task: sdk.Task) -> None:
    labels = suggest(ctx, f"{task.title}\n{task.description}")
    if labels and labels != ctx.get("labels", task_id=task.id):
        ctx.put("labels", labels, task_id=task.id)
        ctx.emit("labelled", f"Labelled {', '.join(labels)}.", task_id=task.id, labels=labels)


@sdk.tool(read_only=True)
def suggest(ctx: sdk.Context, text: str) -> list[str]:
    """The project's labels that suit a text."""
    return [label for label, words in _rules(ctx).items() if re.search(words, text, re.IGNORECASE)]


@sdk.route("GET", "/labels")
def labels(ctx: sdk.Context) -> dict[str, list[str]]:
    return ctx.by_task("labels")


@sdk.hook
def task_card_badge(card: sdk.Card) -> sdk.Html:
    return sdk.Html().join(map(sdk.badge, card.data.get("labels", ())))


@sdk.hook
def board_column_footer(column: sdk.Column) -> str:
    counts = Counter(label for card in column.cards for label in card.data.get("labels", ()))
    return " · ".join(f"{count} {label}" for label, count in counts.most_common(3))


def _rules(ctx: sdk.Context) -> dict[str, str]:
    """Each label's words, as a regular expression."""
    rules = {}
    for line in filter(str.strip, ctx.settings["rules"].splitlines()):
        label, _, rest = line.partition(":")
        words = [re.escape(word.strip()) for word in rest.split(",") if word.strip()]
        if not (label.strip() and words):
            raise sdk.BadInput(f"The rule “{line}” needs a label, a colon and some words.")
        rules[label.strip()] = rf"(?<!\w)({'|'.join(words)})(?!\w)"
    return rules
