"""What this node says of itself, for placement and for the page of nodes, and the thread that keeps it true."""

import logging
import os
import platform
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from fusion.cluster import repositories
from fusion.errors import BadInput, DatabaseLost
from fusion.harness import providers
from fusion.harness.acp import programs
from fusion.plugins import models as plugins
from fusion.plugins import running
from fusion.sandbox import choice
from fusion.store import identity, projects, settings
from fusion.store.changes import Change, announce, listening
from fusion.store.database import transaction
from fusion.store.home import home
from fusion.store.nodes import Node, plugin_label

LOOK_EVERY = 10.0
SEEN_EVERY = 60.0

log = logging.getLogger(__name__)


def facts() -> dict[str, Any]:
    every, disk = projects.every(), os.statvfs(home())
    agents = {each.name for project in (None, *every) for each in programs.installed(settings.of(project))}
    lacking = {row.label for row in plugins.every() if row.is_loaded and not running.with_id(row.id)}
    return {
        "projects": {str(each.id): state for each in every if (state := repositories.state(each))},
        "cutOff": {str(each.id): problem for each in every if (problem := repositories.cut_off(each))},
        "place": f"{platform.node()}:{home()}",
        "reaches": sorted([*_providers(), *agents]),
        "labels": sorted({plugin_label(each.slug) for each in running.every()} - lacking),
        "plugins": {each.slug: each.manifest.version for each in running.every()},
        "freeMb": int(
            float(f"{disk.f_bavail * disk.f_frsize // 1_000_000:.2g}")
        ),  # Rounded, so that it seldom changes.
        "system": f"{platform.system()} {platform.machine()}",
        "python": platform.python_version(),
        "sandbox": choice.in_force().name or "",
        "timeZone": time.strftime("%z"),
    }


@contextmanager
def keeping_up() -> Iterator[None]:
    """It also clones what has been shared, and brings this machine's checkouts along after each landing."""
    wake, over = threading.Event(), threading.Event()

    def notice(change: Change) -> None:
        if change.subject in ("", plugins.SUBJECT) and not (change.chatter or change.unseen):
            wake.set()

    def keep_up() -> None:
        while not over.is_set():
            wake.clear()
            try:
                _publish()
                repositories.look_after(wake.set)
            except DatabaseLost:
                pass
            except Exception:
                log.exception("This node could not say what it can do. It will try again.")
            over.wait(0.1)
            wake.wait(LOOK_EVERY)

    with listening(notice):
        _publish()
        threading.Thread(target=keep_up, name="abilities", daemon=True).start()
        try:
            yield
        finally:
            over.set()
            wake.set()


def _publish() -> None:
    now, node = facts(), Node.with_id(identity.node_id())
    if node and (node.facts != now or time.time() - node.seen_at > SEEN_EVERY):
        with transaction():
            Node.update(facts=now, seen_at=time.time()).where(Node.id == node.id).execute()
            if node.facts != now:
                announce(Change(subject="nodes"))


def _providers() -> Iterator[str]:
    for provider in providers.every().values():
        with suppress(BadInput):
            providers.usable_url(providers.connection(provider), "")
            yield provider.id
