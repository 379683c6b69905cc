"""Keeping the plugins that run in this process in step with what the database says."""

import logging
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, redirect_stdout, suppress
from enum import Enum, auto
from functools import partial

from fusion.engine import presence
from fusion.errors import BadInput, FusionError, WrongState
from fusion.plugins import choices, copies, manifest, models, offers, running, views
from fusion.plugins.context import Context
from fusion.plugins.instance import HOOK_SECONDS, IMPORT_SECONDS, Failed, Instance, note_error
from fusion.plugins.manifest import Manifest
from fusion.plugins.models import Plugin
from fusion.plugins.offers import hooks, schedule
from fusion.store.changes import Change, announce, listening
from fusion.store.database import db, postgres, transaction
from fusion.text import listed

log = logging.getLogger(__name__)


class Mode(Enum):
    SERVE = auto()
    TRY = auto()  # With no server, a command finds out whether a plugin loads. No hook is called.
    BORROW = auto()  # A command needs plugins' workflows and the like. It changes nothing about them.


class _Waits(Exception):
    pass


class _NeedsSettings(_Waits):
    pass


_NO_FILES = "NO_FILES"
_lock = threading.RLock()
_mode: Mode | None = None
_dealt_with: dict[int, tuple[str, ...]] = {}  # By row, what `_situation` was.


@contextmanager
def serving() -> Iterator[None]:
    """A thread follows what other processes change."""
    wake, over = threading.Event(), threading.Event()

    def follow() -> None:
        while wake.wait() and not over.is_set():
            wake.clear()
            try:
                sync()
            except Exception:
                log.exception("The plugins could not be brought up to date")
            db.close()

    def notice(change: Change) -> None:
        if change == Change() or change.subject == models.SUBJECT:
            wake.set()

    with _open(Mode.SERVE), listening(notice):
        sync()
        threading.Thread(target=follow, name="plugins", daemon=True).start()
        try:
            yield
        finally:
            over.set()
            wake.set()


@contextmanager
def borrowing() -> Iterator[None]:
    with _open(Mode.BORROW):
        sync()
        yield


def settle(row_id: int) -> None:
    """Return once the row's latest generation has been acted on, here or by the server."""
    if _mode is Mode.SERVE:  # The thread may have settled the row, and still be starting those that depend on it.
        return sync()
    deadline = time.monotonic() + IMPORT_SECONDS + 4 * HOOK_SECONDS
    while (row := Plugin.with_id(row_id)) and not row.is_settled:
        if not presence.engine_is_here():
            with _open(Mode.TRY):
                return sync()
        if time.monotonic() > deadline:
            raise WrongState(f"The server has not dealt with {row.name} yet. `fusion plugin list` shows when it has.")
        time.sleep(0.01)
    return None


def sync() -> None:
    with _lock:
        if not _mode:
            return
        rows = models.in_order(models.every())
        rows = _worth_borrowing(rows) if _mode is Mode.BORROW else rows
        able: set[tuple[int, str]] = set()
        for row in rows:
            if row.enabled and all((row.project_id, each) in able for each in row.needs):
                able.add((row.project_id, row.slug))
        kept = {(row.id, row.slug) for row in rows if (row.project_id, row.slug) in able}
        for instance in reversed(running.every()):
            if (instance.id, instance.slug) not in kept:
                _stop(instance)
        for gone in _dealt_with.keys() - {row.id for row in rows}:
            del _dealt_with[gone]
        for row in rows:
            is_another_nodes = row.candidate and postgres() and not copies.is_here(row.candidate, row.source)
            if _dealt_with.get(row.id) != _situation(row) and not is_another_nodes:
                # What a plugin prints must not get into a command's own output.
                with nullcontext() if _mode is Mode.SERVE else redirect_stdout(sys.stderr):
                    _bring_up_to_date(row)
                _dealt_with[row.id] = _situation(row)


def _worth_borrowing(rows: list[Plugin]) -> list[Plugin]:
    """Those that work and add something that a command can name, with what they depend on."""
    wanted: set[tuple[int, str]] = set()
    for row in reversed(rows):
        if row.is_loaded and (models.NAMED & row.adds.keys() or (row.project_id, row.slug) in wanted):
            wanted |= {(row.project_id, slug) for slug in (row.slug, *row.needs)}
    return [row for row in rows if (row.project_id, row.slug) in wanted]


def _situation(row: Plugin) -> tuple[str, ...]:
    return row.generation, row.digest, _lacking(row.project_id, row.needs)


@contextmanager
def _open(mode: Mode) -> Iterator[None]:
    global _mode
    if _mode:
        yield
        return
    _mode = mode
    try:
        yield
    finally:
        with _lock:
            for instance in reversed(running.every()):
                _stop(instance)
            _mode = None
            _dealt_with.clear()


def _bring_up_to_date(row: Plugin) -> None:
    error = reason = ""
    if row.enabled and row.candidate and _mode is not Mode.BORROW:
        error = _try_candidate(row)
    old = running.with_id(row.id)
    if row.enabled and not (old and (error or old.generation == row.generation) and not _is_orphan(old)):
        try:
            if old:
                _stop(old)
            _start(row, row.digest)
        except _Waits as waits:
            reason = str(waits)
        except FusionError as failure:
            if failure.code == _NO_FILES and postgres():  # The page of nodes shows which of them lack it.
                return
            error = error or f"It could not start. {failure}"
    if _mode is Mode.SERVE or (_mode is Mode.TRY and not row.error):  # Only the server can tell that an error is over.
        _report(row, error, reason)


def _try_candidate(row: Plugin) -> str:
    """Returns the error, if the old version stays."""
    try:
        # One that imports, and lacks only a setting, is taken all the same. Or that setting could never be given.
        with suppress(_NeedsSettings):
            _start(row, row.candidate)
    except (FusionError, _Waits) as failure:
        return f"The reload failed, so version {row.version} stays. {failure}"
    row.digest, row.manifest = row.candidate, manifest.read(copies.at(row.candidate)).model_dump(mode="json")
    return ""


def _start(row: Plugin, digest: str) -> None:
    if not copies.is_here(digest, row.source):
        raise Failed(
            f"That version's files are not on this machine. Reload it to take them from {row.source}.", _NO_FILES
        )
    declared = manifest.read(folder := copies.at(digest))
    if lacking := _lacking(row.project_id, declared.dependencies):
        raise _Waits(f"It starts once {lacking} has. Install and enable what it depends on.")
    values, problem = choices.resolve(row, declared)
    if problem and digest == row.digest:
        raise _NeedsSettings(problem)
    hidden = [values[key] for key, each in declared.settings.items() if each.type == "secret"]
    new = Instance(row, declared, Context(row, folder, values, hidden, partial(_dependency, row.project_id, declared)))
    try:
        new.load()
        offers.gather(new)
        if problem:
            raise _NeedsSettings(problem)
        _swap(running.with_id(row.id), new)
    except BaseException:
        new.forget()
        raise
    finally:
        offers.publish()


def _swap(old: Instance | None, new: Instance) -> None:
    """The old one ends before the new one begins, since both may want one port or file."""
    if old:
        _unload(old)
    try:
        _hook(new, "on_load")
    except Failed:
        if old:
            try:
                _hook(old, "on_load")
            except Failed:
                running.remove(old)
        raise
    running.put(new)


def _stop(instance: Instance) -> None:
    _unload(instance)
    running.remove(instance)
    offers.publish()


def _unload(instance: Instance) -> None:
    with suppress(Failed):  # The log has it, and nothing is left to protect.
        _hook(instance, "on_unload")


def _hook(instance: Instance, name: str) -> None:
    if _mode is Mode.SERVE:
        instance.run_hook(name)


def _report(tried: Plugin, error: str, reason: str) -> None:
    instance = running.with_id(tried.id)
    with transaction():
        if not (row := Plugin.with_id(tried.id)) or row.generation != tried.generation:
            return
        was = row.state, row.digest
        if instance:
            hooks.subscribe(row, list(instance.offered["hooks"]))
            row.adds = {sort: list(found) for sort, found in instance.offered.items() if found}
        row.error = row.error if row.is_loaded and instance else ""
        row.digest, row.manifest, row.candidate = tried.digest, tried.manifest, ""
        row.is_settled, row.is_loaded, row.reason = True, bool(instance), reason
        choices.fit(row)
        row.save()
        schedule.follow(row, instance)
        if error and (error != tried.error or not tried.is_settled):
            note_error(row, error)
        elif error:
            Plugin.update(error=error).where(Plugin.id == row.id).execute()
        elif row.digest != was[1]:
            row.tell("reloaded", f"Reloaded the plugin {row.name}, which is at version {row.version}.")
        elif row.state != was[0]:
            row.tell(str(row.state), "")
        announce(Change(row.project_id, models.SUBJECT))


def _lacking(project_id: int, dependencies: list[str]) -> str:
    return listed([each for each in dependencies if not running.named(project_id, each)], 50)


def _is_orphan(instance: Instance) -> bool:
    return bool(_lacking(instance.project_id, instance.manifest.dependencies))


def _dependency(project_id: int, declared: Manifest, slug: str) -> views.Dependency:
    if slug not in declared.dependencies or not (other := running.named(project_id, slug)):
        raise BadInput(f"{declared.name} does not depend on {slug}. Add it to `dependencies` in {manifest.FILE}.")
    return views.Dependency(other.module, other.context)
