"""Boards on the local network, by mDNS. An announcement is only a name and an address, and grants nothing."""

import ipaddress
import time
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from socket import gethostname
from types import ModuleType

from typing_extensions import TypedDict

from fusion.errors import BadInput, FusionError
from fusion.text import one_line, visible

SERVICE = "_fusion._tcp.local."
MOST = 100


class Board(TypedDict):
    """As its announcement says, which anyone on the network could have made."""

    name: str
    url: str
    version: str


def require_audible(host: str) -> None:
    _zeroconf()
    if not _addresses(host):
        raise BadInput("Other machines cannot reach this address, so it is not worth announcing. Add --host 0.0.0.0.")


@contextmanager
def announcing(name: str | None, host: str, port: int) -> Iterator[None]:
    zeroconf, label = _zeroconf(), (name or gethostname()).split(".")[0][:40]
    info = zeroconf.ServiceInfo(
        SERVICE,
        f"{label}.{SERVICE}",
        port=port,
        parsed_addresses=_addresses(host),
        properties={"version": version("fusion-board")},
        server=f"fusion-{label}-{port}.local.",
    )
    with zeroconf.Zeroconf(interfaces=_addresses(host)) as responder:
        responder.register_service(info, allow_name_change=True)
        yield


def boards(seconds: float = 2) -> list[Board]:
    zeroconf, names = _zeroconf(), set[str]()
    with zeroconf.Zeroconf() as asker:
        with zeroconf.ServiceBrowser(asker, SERVICE, handlers=[lambda name, **_: names.add(name)]):
            time.sleep(seconds)
        heard = [zeroconf.ServiceInfo(SERVICE, name) for name in sorted(names)[:MOST]]
        return [
            Board(
                name=one_line(visible(each.get_name()), 60),
                url=f"http://{addresses[0]}:{each.port}",
                version=one_line(visible(each.decoded_properties.get("version") or ""), 20),
            )
            for each in heard
            if each.load_from_cache(asker) and (addresses := each.parsed_addresses(zeroconf.IPVersion.V4Only))
        ]


def _addresses(host: str) -> list[str]:
    every = [each for each in _zeroconf().get_all_addresses() if not ipaddress.ip_address(each).is_loopback]
    return [each for each in every if host in ("0.0.0.0", "::", each)]


def _zeroconf() -> ModuleType:
    try:
        import zeroconf
    except ImportError:
        raise FusionError("Finding boards needs the extra `cluster`, as in pip install '.[cluster]'.") from None
    return zeroconf
