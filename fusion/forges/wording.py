"""What Fusion writes on a forge. Words of agents and users stay words there."""

import re

from fusion.forges.forge import Forge
from fusion.tasks import evidence, plans
from fusion.tasks.evidence import Purpose
from fusion.tasks.models import Task
from fusion.text import clipped, one_line, printable

LONGEST_PART = 15_000  # GitHub takes 65,536 characters in all.

_MARK = re.compile(r"<!-- fusion: .* -->\s*\Z")


def description(task: Task, tree: str, closes: int | None) -> str:
    """A command's output is left out: the repository may be public, and output may hold secrets."""
    plan = plans.of(task)
    tested = next((each for each in evidence.checks(task) if (each.purpose, each.tree) == (Purpose.TEST, tree)), None)
    review = next((each for each in evidence.reviews(task) if each.commit), None)
    facts = [
        f"`{one_line(tested.command, 300)}` passed on this tree in a clean checkout." if tested else "No tests ran.",
        f"The reviewing agent's verdict: {review.verdict}. {review.notes}" if review else "No agent reviewed it.",
        *(f"Flagged: {flag}" for flag in task.flags),
    ]
    parts = [
        task.context.get("summary", ""),
        "## Plan\n\n" + re.sub(r"(?m)^## ", "### ", plan.as_markdown()) if plan else "",
        "## Evidence\n\n" + "\n".join(f"- {' '.join(fact.split())}" for fact in facts),
    ]
    opening = [f"Closes #{closes}."] if closes else []
    return "\n\n".join([*opening, *map(inert, filter(None, parts)), f"Made by Fusion as task {task.id}."])


def inert(text: str) -> str:
    """GitLab runs a line such as `/merge` as the token's owner, and both forges notify whoever an `@` names."""
    text = re.sub(r"(?m)^([^\S\n]*)/", r"\1\\/", clipped(printable(text), LONGEST_PART))
    return re.sub(r"(?<!\w)@(?=\w)", "@\N{WORD JOINER}", text).replace("<!--", "&lt;!--")


def say_once(forge: Forge, number: int, occasion: str, text: str, *, of_issue: bool = False) -> None:
    """The forge itself remembers, by a mark in the comment, so a crash cannot lead to a second one."""
    mark = f"<!-- fusion: {occasion} -->"
    if not any(mark in each for each in forge.comments(number, of_issue=of_issue)):
        forge.comment(number, f"{inert(text)}\n\n{mark}", of_issue=of_issue)


def is_ours(text: str) -> bool:
    """The author does not tell: the token's owner may comment too."""
    return bool(_MARK.search(text[-300:]))


def link(url: str) -> str:
    """Whoever reports a check chooses its address."""
    return url if url.startswith(("https://", "http://")) else ""
