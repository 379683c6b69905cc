"""An executor hands a bounded job to a child agent.

The child runs inside the parent's tool call, so it uses the parent's slot, worktree, sandbox and budget, stops when the
parent stops, and resumes when the parent's call does.
"""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

from pydantic import Field

from fusion.errors import BadInput
from fusion.harness.failures import GoingInCircles, NoResult, OutOfTurns
from fusion.harness.tools import Arguments, Tool
from fusion.inputs import Words
from fusion.pipeline import agents
from fusion.pipeline.run import Run
from fusion.text import one_line

MOST_CHILDREN = 10
MOST_TURNS = 40


class Delegate(Arguments):
    """Have a child agent do one self-contained job in this worktree, and get its summary. It saves your context."""

    job: Words
    read_only: bool = Field(False, description="It may only read and search")

    def headline(self) -> str:
        return self.job

    def body(self) -> str:
        return self.job


class ChildDone(Arguments):
    """Finish, with all that the other agent needs to know."""

    summary: Words

    def body(self) -> str:
        return self.summary


def delegate(run: Run, tools: Sequence[Tool[Any]], after_change: Callable[[str], None], call: Delegate) -> str:
    key = hashlib.sha256(f"{run.task.visit} {call}".encode()).hexdigest()[:12]
    with run.editing() as task:
        started = list(dict.fromkeys([*task.context.get("children", []), key]))
        if len(started) > MOST_CHILDREN:
            raise BadInput(f"A task may have {MOST_CHILDREN} children. Do this one yourself.")
        task.context = {**task.context, "children": started}
    try:
        with run.attempt.joined_by(f"child: {one_line(call.job, 80)}"):
            done = agents.converse(
                run,
                "child",
                at=None,
                tools=[tool for tool in tools if not (call.read_only and tool.changes_things)],
                finish=Tool("task_done", ChildDone, agents.accept),
                facts=lambda: {"job": call.job},
                after_change=after_change,
                key=key,
                most_turns=MOST_TURNS,
            )
    except (OutOfTurns, NoResult, GoingInCircles) as error:
        raise BadInput(f"{error} Whatever it changed is still in the worktree.") from None
    return done.summary
