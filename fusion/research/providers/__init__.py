"""Where sources come from."""

from fusion.errors import BadInput
from fusion.registry import Registry
from fusion.research.providers import github, local, page, web
from fusion.research.providers.provider import Provider
from fusion.text import listed, one_line

USUAL = ("page", "web")
EVERY = Registry({each.name: each for each in (page.PROVIDER, web.PROVIDER, github.PROVIDER, local.PROVIDER)})


def named(name: str, project_id: int) -> Provider:
    if name not in (known := EVERY.of(project_id)):
        raise BadInput(
            f"There is no provider {one_line(name, 40)}. There are {listed(list(known), 20)}.", "UNKNOWN_PROVIDER"
        )
    return known[name]
