from typing import cast

from flask import Blueprint
from typing_extensions import TypedDict

from fusion.api.exchange import Created
from fusion.harness import model_lists, providers
from fusion.tasks import configuration, documents, shapes
from fusion.tasks.schemas import Credentials

routes = Blueprint("providers", __name__)


class NewProvider(Credentials):
    id: str
    protocol: str = "openai-compatible"


class Model(TypedDict):
    """The id is the provider's and the name together, as settings take it."""

    id: str
    name: str


@routes.get("/providers")
def index() -> list[shapes.Provider]:
    """List the providers of models."""
    return [documents.provider(provider) for provider in providers.every().values()]


@routes.post("/providers")
def add(body: NewProvider) -> Created[shapes.Provider]:
    """Add a custom provider."""
    configuration.save_provider(providers.new(body.id, body.protocol, body.url), key=body.key)
    return documents.provider(providers.named(body.id)), 201


@routes.put("/providers/<provider_id>")
def save(provider_id: str, body: Credentials) -> shapes.Provider:
    """Change a provider's address or key."""
    configuration.save_provider(providers.named(provider_id), url=body.url, key=body.key)
    return documents.provider(providers.named(provider_id))


@routes.delete("/providers/<provider_id>")
def forget(provider_id: str) -> shapes.Provider:
    """Forget a provider's saved address and key, or remove a custom one."""
    provider = providers.named(provider_id)
    providers.forget(provider)
    return documents.provider(provider)


@routes.get("/providers/<provider_id>/models")
def models(provider_id: str) -> list[Model]:
    """Ask a provider which models it has."""
    return cast(list[Model], model_lists.read(providers.named(provider_id)).documents)
