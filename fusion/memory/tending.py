"""The model's side of compaction, insight extraction and dreams.

A run works from the files as it first read them, and then applies its result to the files as they are, in a way that
bears repeating. So neither an edit made meanwhile nor a crash loses anything.
"""

import time
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Literal, get_args

from pydantic import Field

from fusion.engine.engine import Conclusion
from fusion.errors import BadInput
from fusion.harness import prompts
from fusion.harness.tools import A, Arguments, Tool
from fusion.inputs import Words
from fusion.memory import chores, memory, names, passages, recall
from fusion.memory.backends.protocol import Changed
from fusion.memory.chores import COMPACT, DREAM, EXTRACT, Chore
from fusion.memory.memory import Memory, version_of
from fusion.memory.models import MemoryChore
from fusion.pipeline import agents, consulting
from fusion.pipeline.consulting import Consulting
from fusion.store import events
from fusion.text import clipped, counted

NOTES_A_RUN = 60_000  # Characters. The rest wait for the next run.
LONGEST_CONTEXT = 20_000

Line = Annotated[Words, Field(max_length=600)]
Category = Literal["Patterns", "Conventions", "Pitfalls", "Decisions"]


class Compacted(Arguments):
    """Hand in the whole of the shorter file."""

    content: Words


class Insight(Arguments):
    category: Category
    text: Line


class Pruning(Arguments):
    number: int
    reason: Line


class Extracted(Arguments):
    """Hand in the new insights, and the passages to remove."""

    insights: list[Insight] = Field(default_factory=list, max_length=30)
    prune: list[Pruning] = Field(default_factory=list, max_length=200)


class Dreamt(Arguments):
    """Hand in what the notes come to."""

    themes: list[Line] = Field(min_length=1, max_length=12)
    lasting: list[Line] = Field(default_factory=list, max_length=12, description="For MEMORY.md")


@dataclass(frozen=True)
class Tending:
    run: Consulting
    chore: Chore
    memory: Memory
    given: dict[str, str]

    def ask(self, finish: Tool[A], **facts: object) -> A:
        opening = f"{self.chore.role.replace(' ', '_')}_opening"
        result = self.run.ask(self.chore.role, lambda: prompts.render(opening, **facts), finish=finish)
        with self.run.attempt.transaction():  # Raises if it was cancelled, before any file is touched.
            return result

    def add(self, name: str, heading: str, items: list[str]) -> None:
        self.memory.change(name, lambda now: passages.with_items(now, heading, items), self.chore.label.lower())

    def context(self, name: str) -> str:
        return recall.inert(clipped(self.memory.read(name), LONGEST_CONTEXT))

    @property
    def notes(self) -> str:
        return recall.inert("\n".join(f"[{name}]\n{self.given[name]}" for name in names.daily(self.given)[::-1]))


def tend(run: Consulting) -> Conclusion:
    chore = chores.named(run.subject.split("-")[1])
    row, found = MemoryChore.get_by_id(run.subject), memory.of(run.project, run.settings)
    found.require_writable()
    if not row.given:
        row.given = _to_do(chore, row, found, run.settings.memory_compact_size)
        with run.attempt.transaction():
            row.save()
    if not row.given:
        return partial(_done, row, "There was nothing to do, so no model was asked.")
    work = {COMPACT: _compact, EXTRACT: _extract, DREAM: _dream}[chore]
    outcome, left = work(Tending(run, chore, found, row.given))
    row.seen = {**row.seen, **{name: version_of(text) for name, text in {**row.given, **left}.items()}}

    def conclude() -> None:
        _done(row, outcome)
        events.record("memory:tended", f"{chore.label} of the memory: {outcome}", run.project.id, job=chore.name)

    return conclude


def _to_do(chore: Chore, row: MemoryChore, found: Memory, compact_size: int) -> dict[str, str]:
    """Daily notes are dealt with once. MEMORY.md is always read, but alone it is reason for a run only if it is new."""
    given: dict[str, str] = {}
    room, is_due = NOTES_A_RUN, not row.scheduled
    for name in chores.sources(chore, found.files()):
        is_new = row.seen.get(name) != version_of(text := found.read(name))
        if name == names.LONG_TERM:
            given[name] = text
            is_due |= is_new and (chore is not COMPACT or len(text) > compact_size)
        elif is_new:
            given[name], room, is_due = text, room - len(text), True
            if room <= 0:
                break
    return given if is_due else {}


def _done(row: MemoryChore, outcome: str) -> None:
    row.given, row.outcome, row.done_at = {}, outcome, time.time()
    row.save()


# Each returns a sentence, and the text that it has left of any file that it was given.


def _compact(tending: Tending) -> tuple[str, dict[str, str]]:
    old = tending.given[names.LONG_TERM]
    aim = min(len(old) * 2 // 3, tending.run.settings.memory_compact_size // 2)
    new = tending.ask(Tool("submit_memory", Compacted, agents.accept), text=recall.inert(old), aim=aim).content
    if len(new := new.replace("\r", "").strip() + "\n") >= len(old):
        return f"The model's version was no shorter, so {names.LONG_TERM} is unchanged.", {}

    def compacted(now: str) -> str:
        if now.startswith(old):
            return new + now.removeprefix(old)  # With whatever was added at the end meanwhile.
        if not now.startswith(new):
            raise Changed(names.LONG_TERM)
        return now

    tending.memory.change(names.LONG_TERM, compacted, "compaction")
    return f"{names.LONG_TERM} went from {len(old):,} to {len(new):,} characters.", {names.LONG_TERM: new}


def _extract(tending: Tending) -> tuple[str, dict[str, str]]:
    old = tending.given.get(names.LONG_TERM, "")
    numbered = dict(enumerate(passages.of(names.LONG_TERM, old), 1))

    def check(result: Extracted) -> str:
        chosen = {each.number for each in result.prune}
        if chosen - numbered.keys() or 2 * len(chosen) > len(numbered):
            raise BadInput(f"Prune at most {len(numbered) // 2} passages, by their numbers from 1 to {len(numbered)}.")
        return agents.accept(result)

    shown = recall.inert("\n".join(f"({number}) [{each.source}] {each.text}" for number, each in numbered.items()))
    finish = Tool("submit_insights", Extracted, check)
    result = tending.ask(finish, passages=shown, notes=tending.notes, known=tending.context(names.INSIGHTS))
    for category in get_args(Category):
        found = [each.text for each in result.insights if each.category == category]
        tending.add(names.INSIGHTS, f"## {category}", found)
    reasons = {numbered[each.number]: passages.flat(each.reason) for each in result.prune}
    kept = {each.identity for each in numbered.values() if each not in reasons}
    unwanted = {each.identity for each in reasons} - kept  # Or the twin of a repeat would go with it.
    unwanted &= {each.identity for each in passages.of("", tending.memory.read())}
    new = tending.memory.change(names.LONG_TERM, lambda now: passages.without(now, unwanted), "pruning")
    pruned = {each: why for each, why in reasons.items() if each.identity in unwanted}
    facts = {"read": tending.given, "before": len(old), "after": len(new), "pruned": pruned}
    insights = [(each.category, passages.flat(each.text)) for each in result.insights]
    report = prompts.render("memory_audit", day=time.strftime("%Y-%m-%d"), insights=insights, **facts)
    tending.memory.save(names.AUDIT, f"{report}\n", by="a later audit")
    outcome = f"Found {counted(len(insights), 'insight')} and pruned {counted(len(pruned), 'passage')}."
    return outcome, {names.LONG_TERM: passages.without(old, unwanted)}


def _dream(tending: Tending) -> tuple[str, dict[str, str]]:
    finish = Tool("submit_dream", Dreamt, agents.accept)
    result = tending.ask(finish, notes=tending.notes, known=tending.context(names.LONG_TERM))
    days = [name.removesuffix(".md") for name in names.daily(tending.given)]
    tending.add(names.DREAMS, f"## {' to '.join(dict.fromkeys((days[-1], days[0])))}", result.themes)
    tending.add(names.LONG_TERM, "## Distilled from daily notes by a model", result.lasting)
    return f"Distilled {counted(len(days), 'day')} of notes, with {counted(len(result.lasting), 'lasting fact')}.", {}


JOB_KIND = consulting.job_kind(chores.JOB, tend, most_at_once=2)
