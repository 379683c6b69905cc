from flask import Blueprint

from fusion.api import exchange
from fusion.harness import model_lists, providers
from fusion.harness.providers import Provider
from fusion.tasks import configuration, documents
from fusion.tasks.documents import Document
from fusion.tasks.schemas import Credentials

routes = Blueprint("providers", __name__)


class NewProvider(Credentials):
    id: str
    protocol: str = "openai-compatible"


@routes.get("/providers")
def index() -> list[Document]:
    return [_document(provider) for provider in providers.every().values()]


@routes.post("/providers")
def add() -> tuple[Document, int]:
    new = NewProvider.parse(exchange.body())
    configuration.save_provider(providers.new(new.id, new.protocol, new.url), key=new.key)
    return _document(providers.named(new.id)), 201


@routes.put("/providers/<provider_id>")
def save(provider_id: str) -> Document:
    provider, given = providers.named(provider_id), Credentials.parse(exchange.body())
    configuration.save_provider(provider, url=given.url, key=given.key)
    return _document(providers.named(provider_id))


@routes.delete("/providers/<provider_id>")
def forget(provider_id: str) -> Document:
    provider = providers.named(provider_id)
    providers.forget(provider)
    return _document(provider)


@routes.get("/providers/<provider_id>/models")
def models(provider_id: str) -> list[Document]:
    return model_lists.read(providers.named(provider_id)).documents


def _document(provider: Provider) -> Document:
    return {**documents.provider(provider), "protocol": provider.protocol, "custom": provider.is_custom}
