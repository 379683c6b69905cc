"""Importing this pays for the app and one model call, so that no forked process has to load the provider's SDK."""

import gc
from pathlib import Path

from pydantic_ai.usage import RequestUsage

import tests.proofs.hooks  # noqa: F401
from fusion.api.discovery import blueprints
from fusion.demo.chat_server import Answer, ChatServer
from fusion.harness import client, loop, providers, sdks
from fusion.repo.git import Git

blueprints("fusion.api")
blueprints("fusion.web")
Git(Path())("version")

_server = ChatServer(lambda asked: Answer("ready"))
with _server.running():
    _endpoint = providers.Endpoint(providers.PROVIDERS["openai-compatible"], "scripted", _server.url, "none")
    client.greet(_endpoint)
    client.quote(_endpoint, RequestUsage())

# The event loop's thread does not survive a fork.
loop.shared_loop().call_soon_threadsafe(loop.shared_loop().stop)
loop._started.clear()
sdks.model.cache_clear()
gc.freeze()
