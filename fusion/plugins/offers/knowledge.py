"""Plugins' research providers and memory backends, each named ID.NAME."""

from collections.abc import Callable
from functools import partial
from typing import Any

from fusion.memory.backends.protocol import Backend, Changed, Root, Unavailable
from fusion.memory.passages import Passage
from fusion.plugins import marks, views
from fusion.plugins.instance import Failed, Instance
from fusion.research.providers.provider import Hit, Inquiry, Provider

SEARCH_SECONDS = 60
MEMORY_SECONDS = 10


def providers_of(instance: Instance) -> dict[str, Provider]:
    named = {f"{instance.slug}.{mark.name}": mark for mark in instance.marked(marks.Provider)}
    return {
        name: Provider(name, one.label, partial(_search, instance, one), one.private) for name, one in named.items()
    }


def backends_of(instance: Instance) -> dict[str, Callable[[Root], Backend]]:
    return {f"{instance.slug}.{mark.name}": partial(_Memory, instance, mark) for mark in instance.marked(marks.Backend)}


def _search(instance: Instance, mark: marks.Provider, inquiry: Inquiry) -> list[Hit]:
    work = instance.bound(mark, search=views.Search(inquiry.question, inquiry.queries, inquiry.most))

    def hits() -> list[Hit]:
        return [Hit(str(each.url), str(each.title), each.text and str(each.text)) for each in work()]

    found: list[Hit] = instance.guarded(f"The provider {mark.name}", hits, SEARCH_SECONDS)
    return found


class _Memory:
    """The plugin makes its backend for each call, since making one here must do nothing slow."""

    def __init__(self, instance: Instance, mark: marks.Backend, root: Root) -> None:
        self._instance, self._make, self.writable = instance, instance.bound(mark), mark.writable

    def names(self) -> list[str]:
        return list(self._ask(lambda backend: [str(each) for each in backend.names()]))

    def read(self, name: str) -> str:
        return str(self._ask(lambda backend: backend.read(name) or ""))

    def write(self, name: str, text: str, was: str) -> None:
        self._ask(lambda backend: backend.write(name, text, was))

    def search(self, words: list[str], limit: int) -> list[Passage]:
        return list(self._ask(lambda backend: [Passage(**vars(each)) for each in backend.search(words, limit)]))

    def _ask(self, question: Callable[[Backend], object]) -> Any:
        try:
            return self._instance.guarded(
                "Its memory backend", lambda: question(self._make()), MEMORY_SECONDS, allowed=(Changed,)
            )
        except Failed as failure:
            raise Unavailable(str(failure)) from None
