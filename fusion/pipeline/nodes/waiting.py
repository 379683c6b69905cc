import time
from dataclasses import dataclass
from typing import Annotated

from annotated_types import Interval, MaxLen

from fusion.pipeline.visit import Prose, Visit, Word
from fusion.workflow.graph import Id, Line
from fusion.workflow.kinds import Lane, Options, node_kind, option
from fusion.workflow.outcomes import Ask, Hold, Outcome, Wait

Span = Annotated[int, Interval(ge=0, le=366 * 24 * 3600)]


@dataclass(frozen=True)
class Question(Options):
    question: Prose = option("The answer is kept under this node's id, and later agents are told it.")
    choices: Annotated[tuple[Word, ...], MaxLen(20)] = option("The only answers. Edges match outcome:CHOICE.", ())


@dataclass(frozen=True)
class Holding(Options):
    text: Line = option("What the card says.", "")
    seconds: Span = option("How long it waits. With an event, the longest that it waits.", 0)
    event: Id | None = option("It waits until the task is sent this event.", None)


@dataclass(frozen=True)
class BackOff(Options):
    seconds: Span = option("The first wait. Each later one is twice as long.", 30)
    longest: Span = option("In seconds.", 3600)


@dataclass(frozen=True)
class Notice(Options):
    text: Prose = option("The message.")


@node_kind("ask-user", Lane.SLOT, options=Question, asks=True)
def ask_user(visit: Visit) -> Outcome:
    """Asks you a question, and waits for the answer."""
    options, last, asked = visit.options(Question), visit.do.last_message(), visit.context.get("asked", {})
    if asked.get("visit") != visit.number:
        asked = {"visit": visit.number, "after": last.number, "all_read": not last.is_unread}
    choice = next((each for each in options.choices if each.casefold() == last.text.strip(" .!\n").casefold()), None)
    if last.number <= asked["after"] or (options.choices and not choice):
        hint = f"\n\nAnswer with one of: {', '.join(options.choices)}." if options.choices else ""
        raise Hold(Ask.ANSWER, options.question + hint, patch={"asked": asked})
    # An answer is no new order, which would send work that is ready to land back to the executor.
    patch = visit.keeping(choice or last.text) | ({"passed_over": last.number} if asked["all_read"] else {})
    return Outcome(True, f"{visit.node.label}: answered.", value=choice, patch=patch)


@node_kind("hold", Lane.SLOT, options=Holding, yields=("success", "outcome:timeout"), asks=True)
def hold(visit: Visit) -> Outcome:
    """Waits for you, or else for a time or an event."""
    options, sent = visit.options(Holding), dict(visit.context.get("events", {}))
    if not (options.seconds or options.event):
        raise Hold(Ask.CONTINUE, options.text or f"{visit.node.label}: it goes on when you say so.")
    if options.event in sent:
        kept = visit.keeping(sent.pop(options.event))
        return Outcome(True, f"The event {options.event} came.", patch={**kept, "events": sent})
    if options.event and not options.seconds:
        raise Wait(f"{options.text} Waiting for the event {options.event}.".strip())
    _wait(visit, options.seconds, f"{options.text} Waiting{f' for the event {options.event},' * bool(options.event)}")
    if options.event:
        return Outcome(False, f"The event {options.event} did not come in time.", value="timeout")
    return Outcome(True, "The wait is over.")


@node_kind("back-off", Lane.SLOT, options=BackOff)
def back_off(visit: Visit) -> Outcome:
    """Waits before something is tried again, twice as long each time."""
    options, times = visit.options(BackOff), visit.context.get("backed_off", {})
    before = times.get(visit.node.id, 0)
    _wait(visit, min(options.seconds * 2**before, options.longest), "Waiting to try again")
    return Outcome(True, patch={"backed_off": {**times, visit.node.id: before + 1}})


@node_kind("notify", Lane.SLOT, options=Notice)
def notify(visit: Visit) -> Outcome:
    """Sends a message to your receivers of notices. It never fails."""
    visit.do.notify(visit.options(Notice).text)
    return Outcome(True)


def _wait(visit: Visit, seconds: float, words: str) -> None:
    until = visit.arrived_at + seconds
    if (left := until - time.time()) > 0:
        raise Wait(f"{words} until {time.strftime('%d %b %H:%M %Z', time.localtime(until))}.".strip(), left)
