"""Which model can be called now: the main one, or else the fallback."""

import hashlib
from dataclasses import dataclass

from peewee import CharField, DoubleField, TextField

from fusion.errors import BadInput
from fusion.harness import backoff, providers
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
    refused: Endpoint | None = None


@dataclass(frozen=True)
class Choice:
    endpoint: Endpoint | None
    problems: list[Problem]
    """Of the models that were passed over, the main one first."""

    @property
    def wait(self) -> Problem | None:
        """The problem that passes soonest."""
        return min((each for each in self.problems if each.until), key=lambda each: each.until or 0, default=None)


def choose(settings: Settings, now: float) -> Choice:
    problems: list[Problem] = []
    for model in dict.fromkeys([settings.model, settings.fallback_model or settings.model]):
        found = _examine(model, now)
        if isinstance(found, Endpoint):
            return Choice(found, problems)
        problems.append(found)
    return Choice(None, problems)


def note_refusal(endpoint: Endpoint, cause: str, now: float) -> None:
    with transaction():
        forget_refusal(endpoint)
        ModelRefusal.insert(digest=_digest(endpoint), until=now + REFUSAL_LASTS, cause=cause).execute()


def forget_refusal(endpoint: Endpoint) -> None:
    with transaction():
        ModelRefusal.delete().where(ModelRefusal.digest == _digest(endpoint)).execute()


def _examine(model: str, now: float) -> Endpoint | Problem:
    try:
        endpoint = providers.endpoint(model)
    except BadInput as missing:
        return Problem(str(missing))
    if wait := backoff.current(endpoint.provider.id, now):
        return Problem(wait.cause, until=wait.until)
    if refusal := ModelRefusal.get_or_none(ModelRefusal.digest == _digest(endpoint), ModelRefusal.until > now):
        return Problem(refusal.cause, refused=endpoint)
    return endpoint


def _digest(endpoint: Endpoint) -> str:
    return hashlib.sha256(repr((endpoint.name, endpoint.url, endpoint.key)).encode()).hexdigest()
