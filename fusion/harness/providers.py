"""Where a model is served, and with which key."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from fusion.errors import BadInput, NotFound
from fusion.store import events, secrets
from fusion.store.database import transaction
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
    key_source: str = ""  # "saved", or the variable's name.


@dataclass(frozen=True)
class Endpoint:
    provider: Provider
    model: str
    url: str
    key: str | None = field(repr=False)

    @property
    def name(self) -> str:
        return f"{self.provider.id}:{self.model}"


def named(provider_id: str) -> Provider:
    if provider_id not in PROVIDERS:
        raise NotFound(f"There is no provider {one_line(provider_id, 40)}. There are: {', '.join(PROVIDERS)}.")
    return PROVIDERS[provider_id]


ACP = "acp:"


def check(model: str) -> None:
    """That it is written as a model or as an ACP agent. Whether it can be reached is found out when it is needed."""
    if not model.startswith(ACP) or not model.removeprefix(ACP).strip():
        split(model)


def split(model: str) -> tuple[Provider, str]:
    provider, _, name = model.partition(":")
    if provider not in PROVIDERS or not name.strip():
        choices = ", ".join(PROVIDERS)
        raise BadInput(f"The model {one_line(model)} is not written provider:name. Providers: {choices}.", "BAD_MODEL")
    return PROVIDERS[provider], name.strip()


def endpoint(model: str, *, url: str = "", key: str = "") -> Endpoint:
    """Raises, saying what is missing, unless the model can be called. `url` and `key` are not yet saved."""
    if not model:
        raise BadInput("No model is set. Choose one in Settings.", "NO_MODEL")
    provider, name = split(model)
    found = connection(provider, url=url, key=key)
    if not found.url:
        raise BadInput(f"{model} needs its server's address. Give it in Settings or {provider.url_variable}.", "NO_URL")
    if provider.needs_key and not found.key:
        raise BadInput(f"{provider.name} needs a key. Add one in Settings or {provider.key_variables[0]}.", "NO_KEY")
    return Endpoint(provider, name, found.url, found.key)


def connection(provider: Provider, *, url: str = "", key: str = "") -> Connection:
    """A key is sent only to the address that it was saved with, or that its environment names."""
    saved_url = secrets.reveal(f"{provider.id}.url") or provider.ambient_url
    url = _checked(url) or saved_url
    if key:
        return Connection(provider, url or None, key, "saved")
    if url == saved_url and (saved_key := secrets.reveal(f"{provider.id}.key")):
        return Connection(provider, url or None, saved_key, "saved")
    variable = next((name for name in provider.key_variables if os.environ.get(name)), None)
    if variable and url and url == provider.ambient_url:
        return Connection(provider, url, os.environ[variable].strip(), variable)
    return Connection(provider, url or None, None)


def save(provider: Provider, *, url: str = "", key: str = "") -> None:
    """Blank fields keep what is there, except that a new address never inherits the old key."""
    with transaction():
        found = connection(provider, url=url, key=key)
        keeps_key = found.key_source == "saved"
        if keeps_key or found.url != connection(provider).url:
            secrets.save(f"{provider.id}.url", found.url)
        secrets.save(f"{provider.id}.key", found.key if keeps_key else None)
        events.record("provider:changed", f"Changed the connection to {provider.name}.", None)


def forget(provider: Provider) -> None:
    with transaction():
        for part in ("url", "key"):
            secrets.save(f"{provider.id}.{part}", None)
        events.record("provider:changed", f"Forgot the key and address of {provider.name}.", None)


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        if not url or (parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username):
            return url.rstrip("/")
    except ValueError:
        pass
    raise BadInput("The server's address must look like http://localhost:8080/v1, with no password in it.", "BAD_URL")
