"""Where sources come from. A plugin adds its own with `register`."""

from fusion.errors import BadInput
from fusion.research.providers import github, local, page, web
from fusion.research.providers.provider import Provider
from fusion.text import listed, one_line

USUAL = ("page", "web")
EVERY = {each.name: each for each in (page.PROVIDER, web.PROVIDER, github.PROVIDER, local.PROVIDER)}


def register(provider: Provider) -> None:
    EVERY[provider.name] = provider


def named(name: str) -> Provider:
    if name not in EVERY:
        raise BadInput(
            f"There is no provider {one_line(name, 40)}. There are {listed(list(EVERY), 20)}.", "UNKNOWN_PROVIDER"
        )
    return EVERY[name]
