"""What a run has found so far, as Markdown for a model or a task."""

import re

from fusion.harness import prompts
from fusion.routines import steps
from fusion.routines.steps import Work
from fusion.text import clipped, visible

LONGEST = 40_000  # For all of the output together, and again for the payload.


def of(work: Work) -> str:
    earlier = work.earlier
    found = [(each, steps.headline(each.definition), _fenced(each.output, LONGEST // len(earlier))) for each in earlier]
    payload = _fenced(work.run.payload_text, LONGEST)
    return prompts.render("routine_evidence", steps=found, payload=payload)


def _fenced(text: str, limit: int) -> str:
    """In a fence that nothing in it can close, and with nothing that a person who reads it would not see."""
    text = visible(clipped(text, limit)).strip("\n")
    fence = max(["``", *re.findall("`+", text)], key=len) + "`"
    return text and f"{fence}\n{text}\n{fence}"
