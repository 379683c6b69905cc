"""The model object for an endpoint. Each SDK is imported only if it is used.

An SDK fills what it is not given from the server's environment, whatever address it talks to. So a key is always
passed, and the rest is taken out again unless the address is the one that the environment names.
"""

import os
from contextvars import ContextVar
from functools import lru_cache
from typing import Any

from pydantic_ai.models import Model

from fusion.harness.providers import PROVIDERS, Endpoint

# A model object serves many calls at once. Each call puts its own dictionary here, and finds its headers in it.
response_headers: ContextVar[dict[str, str]] = ContextVar("response_headers")


@lru_cache(16)
def model(endpoint: Endpoint) -> Model:
    key = _key(endpoint)
    match endpoint.provider.protocol:
        case "anthropic":
            from pydantic_ai.models.anthropic import AnthropicModel
            from pydantic_ai.providers.anthropic import AnthropicProvider

            anthropic = AnthropicProvider(api_key=key, base_url=endpoint.url)
            _adapt(anthropic.client, "anthropic", endpoint)
            return AnthropicModel(endpoint.model, provider=anthropic)
        case "google":
            from pydantic_ai.models.google import GoogleModel
            from pydantic_ai.providers.google import GoogleProvider

            return GoogleModel(endpoint.model, provider=GoogleProvider(api_key=key, base_url=endpoint.url))
        case "ollama":
            from pydantic_ai.models.ollama import OllamaModel
            from pydantic_ai.providers.ollama import OllamaProvider

            ollama = OllamaProvider(api_key=key, base_url=endpoint.url)
            _adapt(ollama.client, "openai", endpoint)
            return OllamaModel(endpoint.model, provider=ollama)
        case other:
            from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
            from pydantic_ai.providers.openai import OpenAIProvider

            openai = OpenAIProvider(api_key=key, base_url=endpoint.url)
            _adapt(openai.client, "openai", endpoint)
            if other != "openai" and endpoint.url.startswith("https://openrouter.ai/") and "/" in endpoint.model:
                from pydantic_ai.models.openrouter import OpenRouterModel  # The plain one asks for no caching there.
                from pydantic_ai.providers.openrouter import OpenRouterProvider

                return OpenRouterModel(endpoint.model, provider=OpenRouterProvider(openai_client=openai.client))
            protocol = OpenAIResponsesModel if other == "openai" else OpenAIChatModel
            return protocol(endpoint.model, provider=openai)


def _adapt(client: Any, sdk: str, endpoint: Endpoint) -> None:
    client._client.event_hooks["response"].append(_keep_headers)
    if endpoint.provider.is_custom or endpoint.url != PROVIDERS[sdk].ambient_url:
        _withhold_environment(client, sdk, endpoint)


async def _keep_headers(response: Any) -> None:
    response_headers.get({}).update(response.headers)


def _withhold_environment(client: Any, sdk: str, endpoint: Endpoint) -> None:
    """From each request as it leaves: the client is copied for every call, and a copy reads the environment again."""

    async def withhold(request: Any) -> None:
        custom = os.environ.get(f"{sdk.upper()}_CUSTOM_HEADERS", "").split("\n")
        names = {"openai-organization", "openai-project", *(line.partition(":")[0].strip().lower() for line in custom)}
        for name in names & (set(request.headers) - {"anthropic-version", "content-type"}):
            if name == "authorization":
                request.headers[name] = f"Bearer {_key(endpoint)}"
            else:
                del request.headers[name]

    client._client.event_hooks["request"].append(withhold)


def _key(endpoint: Endpoint) -> str:
    return endpoint.key or "none"
