"""Reading the event log from some point on, a page at a time. Writers take turns, so ids commit in order."""

from collections.abc import Sequence

from fusion.operations import audit
from fusion.store.changes import Change
from fusion.store.events import Event

EVENTS_A_PAGE = 100


class Follower:
    def __init__(self, filters: audit.Filters, kinds: Sequence[str], after: int | None) -> None:
        """A kind that ends in `*` is a prefix. With no `after`, it starts from now."""
        self._filters, self._kinds = filters, kinds
        self._prefixes = tuple(kind[:-1] for kind in kinds if kind.endswith("*"))
        newest = next((event.id for event in audit.latest({}, 1)), 0)
        self.position = newest if after is None else min(after, newest)  # A restored backup has a shorter log.
        self.is_behind = True

    def read(self) -> list[Event]:
        """What it wants of the next page, which may be nothing."""
        page = audit.since(self._filters, self.position, EVENTS_A_PAGE)
        self.position, self.is_behind = page[-1].id if page else self.position, len(page) == EVENTS_A_PAGE
        return [event for event in page if self._wants(event.kind)]

    def may_concern(self, change: Change) -> bool:
        return change.project_id is None or self._filters.get("projectId") in (None, change.project_id)

    def _wants(self, kind: str) -> bool:
        return not self._kinds or kind in self._kinds or kind.startswith(self._prefixes)
