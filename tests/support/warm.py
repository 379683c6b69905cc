"""Importing this pays for one model call, so that no forked engine has to load the provider's SDK and its prices."""

import gc

from pydantic_ai.usage import RequestUsage

import fusion.harness.agent  # noqa: F401 - the pipeline imports it on first use
from fusion.demo.chat_server import Answer, ChatServer
from fusion.harness import client, loop, providers, sdks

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
