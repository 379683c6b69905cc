"""The values of a plugin's settings. Secrets are sealed apart from the rest, and never shown."""

from collections.abc import Mapping
from typing import Any

from fusion.errors import BadInput
from fusion.plugins.manifest import Manifest
from fusion.plugins.models import Plugin
from fusion.store import secrets
from fusion.store.secrets import Secret
from fusion.text import listed, one_line


def resolve(row: Plugin, manifest: Manifest) -> tuple[dict[str, Any], str]:
    """The values for the plugin itself, and any reason why it cannot run with them."""
    values, problems = {}, []
    for key, setting in manifest.settings.items():
        stored = row.settings.get(key, secrets.reveal(_prefix(row) + key) if setting.type == "secret" else None)
        try:
            values[key] = setting.unset if stored is None else setting.checked(key, stored)
        except BadInput as problem:  # An upgrade has changed the setting.
            values[key] = setting.unset
            problems.append(str(problem))
    if missing := [key for key, each in manifest.settings.items() if each.required and values[key] in (None, "")]:
        problems.append(f"It starts once you set {listed(missing, 10)}.")
    return values, " ".join(problems)


def fit(row: Plugin) -> None:
    """Seal any value that an upgrade has made a secret. The caller holds the transaction, and saves the row."""
    for key in [key for key in row.settings if row.manifest["settings"].get(key, {}).get("type") == "secret"]:
        secrets.save(_prefix(row) + key, str(row.settings[key]))
        row.settings = {name: each for name, each in row.settings.items() if name != key}


def shown(row: Plugin, manifest: Manifest) -> dict[str, Any]:
    """A secret is shown as whether it is set."""
    return {
        key: bool(secrets.reveal(_prefix(row) + key)) if each.type == "secret" else row.settings.get(key, each.unset)
        for key, each in manifest.settings.items()
    }


def store(row: Plugin, given: Mapping[str, object]) -> None:
    """None, or an empty text, restores the default. The caller holds the transaction, and saves the row."""
    declared = Manifest.parse(row.manifest).settings
    for key, value in given.items():
        if key not in declared:
            known = f"It has {listed(list(declared), 20) or 'none'}."
            raise BadInput(f"{row.name} has no setting {one_line(key, 40)}. {known}", "UNKNOWN_SETTING")
        value = value.replace("\r\n", "\n").strip() if isinstance(value, str) else value
        checked = None if value in (None, "") else declared[key].checked(key, value)
        row.settings = {name: each for name, each in row.settings.items() if name != key}
        if declared[key].type == "secret":
            secrets.save(_prefix(row) + key, checked)
        elif checked not in (None, declared[key].unset):
            row.settings = {**row.settings, key: checked}


def forget(row: Plugin) -> None:
    Secret.delete().where(Secret.name.startswith(_prefix(row))).execute()


def _prefix(row: Plugin) -> str:
    return f"plugin:{row.id}:"
