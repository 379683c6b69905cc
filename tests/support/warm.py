"""Importing this pays for what a process does once: imports, prompts, the sandbox's trial and a first model call."""

import gc
from importlib import import_module
from pathlib import Path

from pydantic_ai.messages import ModelMessagesTypeAdapter, ModelRequest
from pydantic_ai.usage import RequestUsage

from fusion.api.discovery import blueprints
from fusion.demo.chat_server import Answer, ChatServer
from fusion.harness import client, loop, prompts, providers, sdks
from fusion.repo.git import Git
from fusion.sandbox import choice
from fusion.stop import Stop
from fusion.workflow import library
from tests.support.reuse import share_compiled_pages

for _name in ("fusion.cli.serve", "fusion.harness.agent", "playhouse.migrations", "tests.proofs.hooks"):
    import_module(_name)
blueprints("fusion.api")
blueprints("fusion.web")
for _name in prompts._environment().list_templates(["md"]):
    prompts._environment().get_template(_name)
share_compiled_pages()
library.load()
choice.in_force()
Git(Path())("version")

_server = ChatServer(lambda asked: Answer("ready", [("tool", {})]))
with _server.running():
    _endpoint = providers.Endpoint(providers.PROVIDERS["openai-compatible"], "scripted", _server.url, "none")
    _answer = client.ask(_endpoint, "Answer.", [ModelRequest.user_text_prompt("Ready?")], [], Stop(), silence=60)
    ModelMessagesTypeAdapter.validate_json(ModelMessagesTypeAdapter.dump_json([_answer]))
    client.quote(_endpoint, RequestUsage())

# The event loop's thread does not survive a fork.
loop.shared_loop().call_soon_threadsafe(loop.shared_loop().stop)
loop._started.clear()
sdks.model.cache_clear()
gc.freeze()
