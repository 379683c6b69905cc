"""Where a model is served, and with which key."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from fusion.errors import BadInput, NotFound, WrongState
from fusion.harness import backoff, rate_limits
from fusion.store import events, secrets, settings
from fusion.store.database import postgres, transaction
from fusion.store.shapes import CustomProvider
from fusion.text import one_line


@dataclass(frozen=True)
class Provider:
    id: str
    name: str
    key_variables: tuple[str, ...]
    url_variable: str
    usual_url: str | None
    needs_key: bool
    example_model: str
    like: str = ""  # For a custom provider, the built-in one whose protocol it speaks.

    @property
    def is_custom(self) -> bool:
        return bool(self.like)

    @property
    def protocol(self) -> str:
        return self.like or self.id

    @property
    def ambient_url(self) -> str:
        """The address that the environment's key and other credentials are meant for."""
        return (os.environ.get(self.url_variable) or self.usual_url or "").rstrip("/")


PROVIDERS = {
    each.id: each
    for each in (
        Provider(
            "anthropic",
            "Anthropic",
            ("ANTHROPIC_API_KEY",),
            "ANTHROPIC_BASE_URL",
            "https://api.anthropic.com",
            needs_key=True,
            example_model="claude-sonnet-5-6",
        ),
        Provider(
            "openai",
            "OpenAI",
            ("OPENAI_API_KEY",),
            "OPENAI_BASE_URL",
            "https://api.openai.com/v1",
            needs_key=True,
            example_model="gpt-6.2-sol",
        ),
        Provider(
            "google",
            "Google",
            ("GOOGLE_API_KEY", "GEMINI_API_KEY"),
            "GOOGLE_GEMINI_BASE_URL",
            "https://generativelanguage.googleapis.com",
            needs_key=True,
            example_model="gemini-3.8-flash",
        ),
        Provider(
            "ollama",
            "Ollama",
            ("OLLAMA_API_KEY",),
            "OLLAMA_BASE_URL",
            "http://localhost:11434/v1",
            needs_key=False,
            example_model="qwen3-coder",
        ),
        Provider(
            "openai-compatible",
            "OpenAI-compatible server",
            ("OPENAI_API_KEY",),
            "OPENAI_BASE_URL",
            None,
            needs_key=False,
            example_model="",
        ),
    )
}


@dataclass(frozen=True)
class Connection:
    provider: Provider
    url: str | None
    key: str | None = field(repr=False)
    key_source: str = ""  # "saved", "shared", or the variable's name.


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    model: str
    url: str
    key: str | None = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider.id}:{self.model}"


def every() -> dict[str, Provider]:
    """The built-in ones, and then the custom ones."""
    return {**PROVIDERS, **{name: _custom(name, definition) for name, definition in _definitions().items()}}


def named(provider_id: str) -> Provider:
    known = every()
    if provider_id not in known:
        raise NotFound(f"There is no provider {one_line(provider_id, 40)}. There are: {', '.join(known)}.")
    return known[provider_id]


ACP = "acp:"
SETTING = "customProviders"


def check(model: str) -> None:
    """That it is written as a model or as an ACP agent. Whether it can be reached is found out when it is needed."""
    if not model.startswith(ACP) or not model.removeprefix(ACP).strip():
        split(model)


def split(model: str) -> tuple[Provider, str]:
    provider_id, _, name = model.partition(":")
    provider = PROVIDERS.get(provider_id) or every().get(provider_id)  # A built-in one needs no query.
    if not provider or not name.strip():
        choices = ", ".join(every())
        raise BadInput(f"The model {one_line(model)} is not written provider:name. Providers: {choices}.", "BAD_MODEL")
    return provider, name.strip()


def endpoint(model: str, *, url: str = "", key: str = "") -> Endpoint:
    """Raises, saying what is missing, unless the model can be called. `url` and `key` are not yet saved."""
    if not model:
        raise BadInput("No model is set. Choose one in Settings.", "NO_MODEL")
    provider, name = split(model)
    found = connection(provider, url=url, key=key)
    return Endpoint(provider, name, usable_url(found, model), found.key)


def usable_url(found: Connection, asker: str) -> str:
    """Raises, saying what is missing, unless it has an address and any key that it needs."""
    provider = found.provider
    if not found.url:
        raise BadInput(f"{asker} needs its server's address. Give it in Settings or {provider.url_variable}.", "NO_URL")
    if provider.needs_key and not found.key:
        raise BadInput(f"{provider.name} needs a key. Add one in Settings or {provider.key_variables[0]}.", "NO_KEY")
    return found.url


def connection(provider: Provider, *, url: str = "", key: str = "") -> Connection:
    """A key is sent only to the address that it was saved with, or that its environment names."""
    saved_url, saved_key, source = _saved(provider)
    url = _checked(url) or (provider.ambient_url if provider.is_custom else saved_url) or ""
    if key:
        return Connection(provider, url or None, key, "saved")
    if url == (saved_url or "") and saved_key:
        return Connection(provider, url or None, saved_key, source)
    variable = next((name for name in provider.key_variables if os.environ.get(name)), None)
    if variable and url and url == provider.ambient_url:
        return Connection(provider, url, os.environ[variable].strip(), variable)
    return Connection(provider, url or None, None)


def save(provider: Provider, *, url: str = "", key: str = "") -> None:
    """Blank fields keep what is there, except that a new address never inherits the old key."""
    with transaction():
        found = connection(provider, url=url, key=key)
        keeps_key = found.key_source == "saved"
        if provider.is_custom:
            _define({**_definitions(), provider.id: {"protocol": provider.protocol, "url": found.url}})
        if keeps_key or found.url != connection(provider).url:
            secrets.save(f"{provider.id}.url", found.url, own=True)
        secrets.save(f"{provider.id}.key", found.key if keeps_key else None, own=True)
        events.record("provider:changed", f"Changed the connection to {provider.name}.", None)


def share(provider: Provider, is_shared: bool = True) -> None:
    """Give this machine's key and address to every node that has none of its own, or take them back."""
    if not postgres():
        raise WrongState("This board is on one machine, so there is nobody to share with.", "NO_CLUSTER")
    with transaction():
        found = connection(provider)
        if is_shared:
            usable_url(found, provider.name)
        secrets.save(f"{provider.id}.url", found.url if is_shared else None)
        secrets.save(f"{provider.id}.key", found.key if is_shared else None)
        events.record("provider:changed", f"{'Shared' if is_shared else 'Stopped sharing'} {provider.name}.", None)


def is_shared(provider: Provider) -> bool:
    return bool(postgres()) and secrets.is_shared(f"{provider.id}.url")


def forget(provider: Provider) -> None:
    """A custom provider is nothing but its key and address, so it is removed."""
    with transaction():
        _drop_state(provider.id)
        if provider.is_custom:
            _define({name: each for name, each in _definitions().items() if name != provider.id})
        events.record("provider:changed", f"Forgot the key and address of {provider.name}.", None)


def new(name: str, protocol: str, url: str) -> Provider:
    """A custom provider, for `save` to add."""
    if name in _definitions():
        raise WrongState(f"There is a provider {name} already. Change that one, or choose another name.", "NAME_TAKEN")
    return _custom(name, settings.parse({SETTING: {name: {"protocol": protocol, "url": url}}})[SETTING][name])


def prepare_for(definitions: Mapping[str, CustomProvider]) -> None:
    """Check what the setting is about to become, and drop all that belonged to an address which it no longer has."""
    for name, definition in definitions.items():
        if name.lower() in PROVIDERS or f"{name.lower()}:" == ACP:
            raise BadInput(f"The name {name} is built in. Give the custom provider another.", "NAME_TAKEN")
        if not _checked(definition["url"]):
            raise BadInput(f"{name} needs its server's address, such as http://localhost:8080/v1.", "BAD_URL")
    for name, old in _definitions().items():
        if name not in definitions or definitions[name]["url"].rstrip("/") != old["url"].rstrip("/"):
            _drop_state(name)


def _saved(provider: Provider) -> tuple[str | None, str | None, str]:
    """An address, its key, and their source. Whatever this machine has of its own comes before what is shared."""
    url, key = (secrets.reveal(f"{provider.id}.{part}", own=True) for part in ("url", "key"))
    if postgres() and not (url or key or any(map(os.environ.get, (*provider.key_variables, provider.url_variable)))):
        url, key = (secrets.reveal(f"{provider.id}.{part}") for part in ("url", "key"))
        return url or provider.ambient_url, key, "shared"
    return url or provider.ambient_url, key, "saved"


def _define(given: Mapping[str, object]) -> None:
    values = settings.parse({SETTING: given})
    prepare_for(values[SETTING])
    if values[SETTING] != _definitions():
        settings.save(None, values)


def _definitions() -> dict[str, CustomProvider]:
    return settings.of(None).custom_providers


def _custom(name: str, definition: CustomProvider) -> Provider:
    """It has no variables, so nothing of the environment's is meant for it."""
    return Provider(
        name, name, (), "", definition["url"], needs_key=False, example_model="", like=definition["protocol"]
    )


def _drop_state(provider_id: str) -> None:
    for part in ("url", "key"):
        secrets.save(f"{provider_id}.{part}", None, own=True)
        secrets.save(f"{provider_id}.{part}", None)
    backoff.forgive(provider_id, math.inf)
    rate_limits.forget(provider_id)


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_web = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if not url or (is_web and "@" not in parts.netloc and url.isprintable() and " " not in url):
            return url.rstrip("/")
    except ValueError:
        pass
    raise BadInput("The server's address must look like http://localhost:8080/v1, with no password in it.", "BAD_URL")
