"""A source is one provider as one project knows it: its secret, and whether it is trusted."""

import hashlib
import os
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from fusion.errors import NotFound
from fusion.inputs import Input
from fusion.signals.alerts import Provider
from fusion.signals.models import Trust
from fusion.signals.providers import PROVIDERS
from fusion.store import events, secrets
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.text import listed, one_line

SUBJECT = "signals"
SecretFrom = Literal["saved", "environment"]


def _is_plain(secret: str) -> str:
    if not ((secret := secret.strip()).isascii() and secret.isprintable()):
        raise ValueError("must be one line of ASCII. Copy it again")
    return secret


class SourceChanges(Input):
    secret: Annotated[str, Field(max_length=1000), AfterValidator(_is_plain)] | None = Field(
        None, description="An empty one forgets the saved secret."
    )
    trusted: bool | None = None


@dataclass(frozen=True)
class Source:
    project: Project
    provider: Provider

    @property
    def path(self) -> str:
        """It names even an only project, so that it goes on working when a second is added."""
        return f"/api/signals/{self.provider.name}?projectId={self.project.id}"

    @property
    def variable(self) -> str:
        return _variable(self.provider)

    @property
    def secret_from(self) -> SecretFrom | None:
        if secrets.reveal(_secret_name(self.project, self.provider)):
            return "saved"
        return "environment" if secret(None, self.provider) else None

    @property
    def trusted(self) -> bool:
        return Trust.select().where(Trust.project == self.project, Trust.provider == self.provider.name).exists()

    def digest(self, name: bytes) -> str:
        """For a name that the sender chose: short, and apart from those of every other source."""
        return hashlib.sha256(f"{self.project.id} {self.provider.name} ".encode() + name).hexdigest()[:32]


def every(project: Project) -> list[Source]:
    return [Source(project, provider) for provider in PROVIDERS.values()]


def find(project: Project, name: str) -> Source:
    if name not in PROVIDERS:
        known = listed(list(PROVIDERS), len(PROVIDERS))
        raise NotFound(f"There is no source {one_line(name, 40)}. There are {known}.", "SOURCE_NOT_FOUND")
    return Source(project, PROVIDERS[name])


def secret(project: Project | None, provider: Provider) -> str:
    """The project's own, or else the environment's. Empty if there is none."""
    saved = project and secrets.reveal(_secret_name(project, provider))
    return saved or os.environ.get(_variable(provider), "").strip()


def change(source: Source, changes: SourceChanges) -> Source:
    project, provider = source.project, source.provider
    with transaction():
        if changes.secret is not None:
            secrets.save(_secret_name(project, provider), changes.secret)
            text = f"{'Saved' if changes.secret else 'Forgot'} the secret for {provider.label} signals."
            events.record("signal:secret", text, project.id, SUBJECT)
        if changes.trusted not in (None, source.trusted):
            Trust.delete().where(Trust.project == project, Trust.provider == provider.name).execute()
            if changes.trusted:
                Trust.create(project=project, provider=provider.name)
            text = f"Tasks from {provider.label} signals now {'start at once' if changes.trusted else 'wait for you'}."
            events.record("signal:trust", text, project.id, SUBJECT)
    return source


def _secret_name(project: Project, provider: Provider) -> str:
    return f"signal:{project.id}:{provider.name}"


def _variable(provider: Provider) -> str:
    return f"FUSION_SIGNAL_{provider.name.upper()}_SECRET"
