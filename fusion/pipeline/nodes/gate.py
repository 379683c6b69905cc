from dataclasses import dataclass

from fusion.pipeline.nodes import reviewing, script
from fusion.pipeline.visit import Assignment, Command, Prose, Seconds, Visit
from fusion.workflow.graph import Line
from fusion.workflow.kinds import Lane, Options, node_kind, option
from fusion.workflow.outcomes import Outcome

_VALUE = "The name of a field, or of a node or script that has left a value."
_EQUALS = "What that value must be, in any letter case. Left empty, anything but blank, 0, false or no."
_NOTHING = ("", "0", "false", "no", "none")


@dataclass(frozen=True)
class Gate(Options):
    prompt: Prose | None = option("What a reviewer is to check.", None)
    command: Command | None = option("A command that must succeed.", None, is_command=True)
    value: Line = option(_VALUE, "")
    equals: Line = option(_EQUALS, "")
    advisory: bool = option("A failure flags the card, and the task goes on.", False)
    timeout: Seconds = option(script.TIMEOUT, 0)

    def __post_init__(self) -> None:
        if sum(map(bool, (self.prompt, self.command, self.value))) != 1:
            raise ValueError("needs exactly one of: prompt, command or value")

    def needs(self) -> tuple[Lane, str] | None:
        return (Lane.AGENT, "reviewer") if self.prompt else None


@dataclass(frozen=True)
class Loop(Options):
    value: Line = option(f"{_VALUE} Left empty, it goes round until its edge's budget is spent.", "")
    equals: Line = option(_EQUALS, "")


@node_kind("gate", Lane.SLOT, options=Gate, yields=("success", "failure", "outcome:UNAVAILABLE", "outcome:warned"))
def gate(visit: Visit) -> Outcome:
    """Lets a task through if a reviewer, a command or a value says so."""
    options = visit.options(Gate)
    if options.prompt:
        outcome = reviewing.judged(visit, visit.do.check(Assignment(options.prompt)))
    elif options.command:
        outcome = script.ran(visit, visit.do.command(options.command, options.timeout, False))
    else:
        is_met = _is_met(visit, options)
        note = f"{visit.node.label}: {options.value} is {'' if is_met else 'not '}{options.equals or 'set'}."
        outcome = Outcome(is_met, note, patch={} if is_met else {"feedback": note})
    if outcome.success or not options.advisory:
        return outcome
    visit.do.flag(f"{visit.node.label} did not pass. It is advisory.")
    return Outcome(True, f"{outcome.note} It is advisory.", value="warned")


@node_kind("loop", Lane.SLOT, options=Loop, yields=("success", "outcome:again"))
def loop(visit: Visit) -> Outcome:
    """Sends the task round again until a value is right. The budget of its edge outcome:again bounds the rounds."""
    options = visit.options(Loop)
    if options.value and _is_met(visit, options):
        return Outcome(True, f"{visit.node.label}: done.")
    return Outcome(False, f"{visit.node.label}: not done yet.", value="again")


def _is_met(visit: Visit, options: Gate | Loop) -> bool:
    found = str({**visit.fields, **visit.values}.get(options.value, "")).strip().casefold()
    return found == options.equals.strip().casefold() if options.equals else found not in _NOTHING
