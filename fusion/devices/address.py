"""Where other devices reach this board."""

import ipaddress
import re

from fusion.store import settings


def public() -> str:
    """As a browser would write it in an Origin header. Empty if it is not set."""
    url = settings.of(None).public_url.strip().lower().rstrip("/")
    return re.sub(r"^(https://.*):443$|^(http://.*):80$", r"\1\2", url)


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
