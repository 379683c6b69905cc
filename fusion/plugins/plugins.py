"""The verbs. Each returns once the change has taken effect, on a running server too."""

import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from peewee import ModelSelect

from fusion.engine import presence
from fusion.errors import BadInput, WrongState
from fusion.plugins import choices, copies, host, manifest, models
from fusion.plugins.instance import Failed
from fusion.plugins.models import Plugin, PluginValue
from fusion.plugins.offers import hooks, schedule
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.tasks import needs

MOST = 50
TRUST = "A plugin is trusted code. It runs outside the sandbox, and can read your keys and do all that you can."


def install(project: Project, given: str) -> Plugin:
    """It is enabled too. One that the project has already is reloaded from here, and keeps its settings and data."""
    source = copies.source_named(given)
    with _copy_of(source) as digest:
        declared = manifest.read(copies.at(digest))
        with transaction():
            row = Plugin.get_or_none(Plugin.project == project, Plugin.slug == declared.id)
            if not row and len(models.of(project)) >= MOST:
                raise BadInput(f"A project can have {MOST} plugins. Remove one first.", "TOO_MANY")
            row = row or Plugin(project=project, slug=declared.id, digest="")
            old, row.source = row.digest, source
            _offer(row, digest)
            row.enabled = True
            _renew(row, "installing", f"Installed the plugin {declared.name} from {source}.")
        return _settled(row, old)


def reload(project: Project, slug: str) -> Plugin:
    """Take its files again. If the new version does not load, the old one goes on."""
    with _copy_of(models.find(project, slug).source) as digest:
        with transaction():
            old = (row := models.find(project, slug)).digest
            _offer(row, digest)
            _renew(row, "reloading", "")
        return _settled(row, old)


def set_enabled(project: Project, slug: str, enabled: bool) -> Plugin:
    """Enabling one that is enabled starts it anew, which clears its error."""
    with transaction():
        row = models.find(project, slug)
        row.enabled, word = enabled, "enabled" if enabled else "disabled"
        _renew(row, word, f"{word.capitalize()} the plugin {row.name}.")
    return _settled(row)


def configure(project: Project, slug: str, given: Mapping[str, object]) -> Plugin:
    """All of the changes, or none."""
    with transaction():
        choices.store(row := models.find(project, slug), given)
        _renew(row, "settings-updated", f"Changed the settings of the plugin {row.name}.")
    return _settled(row)


def remove(project: Project, slug: str) -> Plugin:
    """With its settings and all that it has stored. The folder that it came from is left alone."""
    row = set_enabled(project, slug, False) if (found := models.find(project, slug)).enabled else found
    with transaction():
        PluginValue.delete().where(PluginValue.plugin == row.id).execute()
        choices.forget(row)
        row.delete_instance()
        row.tell("uninstalled", f"Removed the plugin {row.name}.")
    copies.discard(row.digest, row.candidate)
    return row


@contextmanager
def _copy_of(source: str) -> Iterator[str]:
    digest = copies.take(source)
    try:
        yield digest
    finally:
        copies.discard(digest)


def _offer(row: Plugin, digest: str) -> None:
    """A version is tried first only where there is one to fall back on."""
    declared = manifest.read(copies.at(digest))
    if declared.id != row.slug:
        raise BadInput(f"{row.source} now holds the plugin {declared.id}. Install that, and remove {row.slug}.")
    upgraded = Plugin(project=row.project_id, slug=row.slug, manifest=declared.model_dump(mode="json"))
    others = list(Plugin.select().where(Plugin.project == row.project_id))
    if (busy := next((each for each in others if each.candidate), None)) and presence.engine_is_here():
        raise WrongState(f"{busy.name} is being reloaded. Try again once it has been.", "PLUGIN_BUSY")
    models.require_no_cycle([*others, upgraded])
    if row.is_loaded and row.enabled:
        row.candidate = digest
    else:
        row.digest, row.candidate, row.manifest = digest, "", upgraded.manifest


def _renew(row: Plugin, transition: str, text: str) -> None:
    row.generation, row.is_settled, row.error = uuid.uuid4().hex, False, ""
    row.candidate *= row.enabled
    row.save()
    if not row.enabled:
        hooks.FOLLOWER.unsubscribe(str(row.id))
        schedule.follow(row, None)
    row.tell(transition, text)


def _settled(row: Plugin, replaced: str = "") -> Plugin:
    host.settle(row.id)
    copies.discard(replaced)
    if (row := models.find(row.project, row.slug)).error:
        raise Failed(f"{row.name}: {row.error}")
    return row


def _failing() -> "ModelSelect[Plugin]":
    return models.on_the_board().where(Plugin.enabled == True, Plugin.error != "")


def _needs(limit: int) -> list[needs.Need]:
    return [
        needs.Need(
            *("plugin", f"plugin-{row.id}", row.project_id, needs.Kind.FAILURE, f"The plugin {row.name} failed"),
            reason=row.error,
            since=row.error_at,
            path=row.path,
            about=row,
        )
        for row in _failing().order_by(Plugin.error_at).limit(limit)
    ]


needs.SOURCES.append(needs.of_rows(_failing, _needs))
