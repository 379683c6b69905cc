"""What a run has found so far, as Markdown for a model or a task."""

import re

from fusion.harness import prompts
from fusion.routines import steps
from fusion.routines.steps import Work
from fusion.text import clipped, printable

LONGEST = 40_000  # For all of the output together, and again for the payload.


def of(work: Work, *, with_payload: bool) -> str:
    earlier = work.earlier
    found = [(each, steps.headline(each.definition), _fenced(each.output, LONGEST // len(earlier))) for each in earlier]
    payload = _fenced(work.run.payload_text, LONGEST) if with_payload else ""
    return prompts.render("routine_evidence", steps=found, payload=payload)


def _fenced(text: str, limit: int) -> str:
    """In a fence that nothing in it can close."""
    text = printable(clipped(text, limit)).strip("\n")
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return text and f"{fence}\n{text}\n{fence}"
