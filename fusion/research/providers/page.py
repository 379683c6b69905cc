"""The pages that the question itself names."""

import re

from fusion.research.providers.provider import Hit, Inquiry, Provider

_ADDRESS = re.compile(r"""https?://(?:[^\s<>"`()\[\]]|\([^\s()]*\))+""", re.IGNORECASE)


def search(inquiry: Inquiry) -> list[Hit]:
    return [Hit(url.rstrip(".,;:!?'")) for url in _ADDRESS.findall(inquiry.question)]


PROVIDER = Provider("page", "Links in the question", search)
