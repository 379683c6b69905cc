"""Which model or ACP agent can be used now: the main one, or else the fallback."""

import hashlib
from dataclasses import dataclass

from peewee import CharField, DoubleField, TextField

from fusion.errors import BadInput
from fusion.harness import backoff, providers
from fusion.harness.acp import programs
from fusion.harness.acp.programs import Program
from fusion.harness.failures import Postponed, ProviderRefused
from fusion.harness.providers import Endpoint
from fusion.store.database import Row, transaction
from fusion.store.settings import Settings

REFUSAL_LASTS = 300.0


class ModelRefusal(Row):
    """Spares each call a try at a model that has just been refused. A new key or address is tried at once."""

    digest = CharField(primary_key=True)
    until = DoubleField()
    cause = TextField()


@dataclass(frozen=True)
class Problem:
    cause: str
    until: float | None = None  # When it passes by itself, if it does.
    refused: Endpoint | Program | None = None


@dataclass(frozen=True)
class Choice:
    endpoint: Endpoint | None
    problems: list[Problem]
    """Of the models that were passed over, the main one first."""
    program: Program | None = None

    @property
    def wait(self) -> Problem | None:
        """The problem that passes soonest."""
        return min((each for each in self.problems if each.until), key=lambda each: each.until or 0, default=None)

    def give_up(self) -> Exception:
        """What a job raises when nothing can be used."""
        if self.wait and self.wait.until:
            return Postponed(self.wait.until)
        for problem in self.problems:
            if problem.refused:  # The card now waits for a person, and what they mend must be tried at once.
                forget_refusal(problem.refused)
        return ProviderRefused(" The fallback model cannot be used either. ".join(each.cause for each in self.problems))


def choose(settings: Settings, now: float) -> Choice:
    """For one call to a model, which an ACP agent cannot answer."""
    if models := [each for each in _in_order(settings) if not programs.is_agent(each)]:
        return _first_usable(models, settings, now)
    return Choice(None, [Problem(f"This needs a model, and {settings.model} is an agent. Choose one in Settings.")])


def choose_agent(settings: Settings, now: float) -> Choice:
    """For a whole brief."""
    return _first_usable(_in_order(settings), settings, now)


def note_refusal(refused: Endpoint | Program, cause: str, now: float) -> None:
    with transaction():
        forget_refusal(refused)
        ModelRefusal.insert(digest=_digest(refused), until=now + REFUSAL_LASTS, cause=cause).execute()


def forget_refusal(refused: Endpoint | Program) -> None:
    with transaction():
        ModelRefusal.delete().where(ModelRefusal.digest == _digest(refused)).execute()


def _in_order(settings: Settings) -> list[str]:
    return list(dict.fromkeys([settings.model, settings.fallback_model or settings.model]))


def _first_usable(models: list[str], settings: Settings, now: float) -> Choice:
    problems: list[Problem] = []
    for model in models:
        match _examine(model, settings, now):
            case Endpoint() as endpoint:
                return Choice(endpoint, problems)
            case Program() as program:
                return Choice(None, problems, program)
            case problem:
                problems.append(problem)
    return Choice(None, problems)


def _examine(model: str, settings: Settings, now: float) -> Endpoint | Program | Problem:
    try:
        found = programs.find(model, settings) if programs.is_agent(model) else providers.endpoint(model)
    except BadInput as missing:
        return Problem(str(missing))
    if wait := backoff.current(found.name if isinstance(found, Program) else found.provider.id, now):
        return Problem(wait.cause, until=wait.until)
    if (refusal := ModelRefusal.with_id(_digest(found))) and refusal.until > now:
        return Problem(refusal.cause, refused=found)
    return found


def _digest(of: Endpoint | Program) -> str:
    reached_by = (of.command, of.env) if isinstance(of, Program) else (of.url, of.key)
    return hashlib.sha256(repr((of.name, *reached_by)).encode()).hexdigest()
