"""Who takes a brief: the built-in agent or an ACP agent, and the one in place of the other."""

import time
from contextlib import suppress
from dataclasses import replace

from fusion.engine.jobs import Attempt
from fusion.harness import backoff, fallback
from fusion.harness.acp.confinement import Workplace
from fusion.harness.acp.programs import Program, is_agent
from fusion.harness.brief import Brief
from fusion.harness.failures import Postponed, ProviderRefused, ProviderTrouble
from fusion.harness.providers import Endpoint
from fusion.harness.tools import A
from fusion.harness.transcript import Said, Transcript
from fusion.store import events
from fusion.store.events import Area
from fusion.store.settings import Settings

STARTED, ENDED = "process:agent-started", "process:agent-ended"


def run(attempt: Attempt, settings: Settings, brief: Brief[A], workplace: Workplace | None) -> A:
    """With no workplace, only the built-in agent may take it."""
    began, ending = time.monotonic(), "interrupted"
    events.audit(Area.PROCESS, "agent-started", f"The {brief.role} started.", model=settings.model)
    try:
        result, ending = _hand_over(attempt, settings, brief, workplace), "finished"
        return result
    finally:
        facts = {"model": settings.model, "ending": ending, "seconds": round(time.monotonic() - began, 3)}
        text = f"The {brief.role} {'finished' if ending == 'finished' else 'was interrupted'}."
        events.audit(Area.PROCESS, "agent-ended", text, **facts)


def _hand_over(attempt: Attempt, settings: Settings, brief: Brief[A], workplace: Workplace | None) -> A:
    if workplace and brief.no_acp and is_agent(settings.model):
        raise ProviderRefused(brief.no_acp)
    if not workplace or brief.no_acp or not (is_agent(settings.model) or is_agent(settings.fallback_model)):
        return _built_in(attempt, settings, brief)
    while True:  # Each failure rules its agent out for a while, so the next round takes the other or ends the loop.
        choice = fallback.choose_agent(settings, time.time())
        if not (chosen := choice.program or choice.endpoint):
            raise choice.give_up()
        if choice.problems:
            takes_over = f"{choice.problems[0].cause} The fallback, {chosen.name}, takes over."
            Transcript(attempt, brief.role).add(Said.NOTE, takes_over)
        try:
            if isinstance(chosen, Endpoint):
                return _built_in(attempt, settings, brief)
            with suppress(ProviderTrouble):
                return _outside(attempt, settings, brief, chosen, workplace)
        except ProviderRefused as refusal:
            fallback.note_refusal(chosen, str(refusal), time.time())
        except Postponed:
            if isinstance(chosen, Program) or not backoff.current(chosen.provider.id, time.time()):
                raise  # For a budget, which holds for the other one too.


def _built_in(attempt: Attempt, settings: Settings, brief: Brief[A]) -> A:
    from fusion.harness.agent import Agent

    return Agent(attempt, settings, brief).run()


def _outside(attempt: Attempt, settings: Settings, brief: Brief[A], program: Program, workplace: Workplace) -> A:
    from fusion.harness.acp.agent import AcpAgent

    own = replace(brief, key=f"{brief.key} {program.name}")  # No agent can read another's history.
    return AcpAgent(attempt, settings, own, program).run(workplace)
