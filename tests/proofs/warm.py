"""Importing this pays for one model call, so that no forked engine has to load the provider's SDK and its prices."""

import gc

from fusion.demo.chat_server import ChatServer
from fusion.harness import agent, client, providers
from fusion.stop import Stop
from tests.support.model import done

_server = ChatServer(lambda asked: done())
with _server.running():
    _endpoint = providers.Endpoint(providers.PROVIDERS["openai-compatible"], "scripted", _server.url, "none")
    _response = client.ask(_endpoint, "Hello", [client.ModelRequest.user_text_prompt("Hello")], [], Stop())
    agent.client.price(_response)

# The event loop's thread does not survive a fork.
client._loop().call_soon_threadsafe(client._loop().stop)
client._loop.cache_clear()
client._model.cache_clear()
gc.freeze()
