from flask import Blueprint

from fusion.api import exchange
from fusion.harness import providers
from fusion.tasks import configuration, documents
from fusion.tasks.documents import Document
from fusion.tasks.schemas import Credentials

routes = Blueprint("providers", __name__)


@routes.get("/providers")
def index() -> list[Document]:
    return [documents.provider(provider) for provider in providers.PROVIDERS.values()]


@routes.put("/providers/<provider_id>")
def save(provider_id: str) -> Document:
    provider, given = providers.named(provider_id), Credentials.parse(exchange.body())
    configuration.save_provider(provider, url=given.url, key=given.key)
    return documents.provider(provider)


@routes.delete("/providers/<provider_id>")
def forget(provider_id: str) -> Document:
    provider = providers.named(provider_id)
    providers.forget(provider)
    return documents.provider(provider)
