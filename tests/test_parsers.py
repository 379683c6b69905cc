"""Each parser gets damaged copies of a good input, and must answer with a result or a stated error."""

import json
import os
import random
from contextlib import suppress
from pathlib import Path

import pytest

from fusion.companies import package
from fusion.designer import files
from fusion.errors import BadInput
from fusion.harness.skills import skill
from fusion.pipeline.chromium import actions
from fusion.pipeline.nodes import steps
from fusion.planning import task_files
from fusion.plugins import manifest
from fusion.store import settings

RUNS = int(os.environ.get("FUZZ_RUNS", "150"))
CONFIG = Path(__file__).parents[1] / "config"
SCRAPS = [*"\0\r\n\t\"'`[]{}<>:,;#&*!|-=\\%\ufeff\u2028٣²", "---\n", "\\ud83d", "9" * 5000, "[" * 3000, "1e999", "nan"]
SCRAPS += ["&a [*a]", "<<: ", "!!binary ", "2027-13-45", "? [a]: ", "0x", " " * 5000, "null"]
VALUES = [None, True, -1, 10**30, 1e300, "", "\0", "\ud83d", "²", "x" * 5000, [], [None], [[]], [{}], {}, {"": None}]
FRONT = "---\nname: Ada\ndescription: Builds it.\nreportsTo: boss\nskills:\n  - review\n---\nYou build.\n"
TASKS = [{"id": "a", "title": "One", "priority": "high"}, {"title": "Two", "dependencies": ["a"], "description": "x"}]


def damaged(text, chance):
    data = bytearray(text.encode())
    for _ in range(chance.randint(1, 3)):
        at = chance.randint(0, len(data))
        scrap = chance.choice(SCRAPS).encode()
        data[at : at + chance.choice((0, 0, 1, 4, 40))] = chance.choice((scrap, scrap, scrap, b"", chance.randbytes(1)))
    return bytes(data)


def retyped(value, chance):
    """One part of it, at any depth, becomes some other value."""
    if not value or not isinstance(value, dict | list) or chance.random() < 0.1:
        return chance.choice(VALUES)
    key, changed = chance.choice(list(value) if isinstance(value, dict) else range(len(value))), value.copy()
    changed[key] = retyped(value[key], chance)
    return changed


def text(sample):
    return lambda chance: damaged(sample, chance)


def words(sample):
    return lambda chance: damaged(sample, chance).decode(errors="replace")


def document(sample):
    return lambda chance: json.dumps(retyped(sample, chance)).encode()


def plugin(data):
    Path(manifest.FILE).write_bytes(data)
    return manifest.read(Path())


def action(line):
    with suppress(ValueError):  # Its stated error.
        actions.parse(line)


def setting(chance):
    return {chance.choice(list(settings.FIELDS)): chance.choice(VALUES + SCRAPS)}


WORKFLOW = (CONFIG / "workflows/quick-fix.yaml").read_text()
PARSERS = {
    "csv": (task_files.read, text('id,title,priority,depends on\na,"One, two",high,\nb,Three,low,a\n')),
    "checklist": (task_files.read, text("# Plan\n- [ ] One\n  priority: high\n  - [x] Two\n```\n- [ ] no\n```\n")),
    "tasks as text": (task_files.read, text(json.dumps(TASKS))),
    "tasks": (task_files.read, document(TASKS)),
    "workflow as text": (files.read, text(WORKFLOW)),
    "workflow": (files.read, document(files.syntax.parse(WORKFLOW))),
    "company": (lambda data: package.read({"COMPANY.md": data, "ada/AGENTS.md": data}), text(FRONT)),
    "skill": (lambda data: skill.read(package.InMemory("a", {"SKILL.md": data}), "SKILL.md"), text(FRONT)),
    "manifest": (plugin, text((CONFIG / "plugins/auto-label" / manifest.FILE).read_text())),
    "steps": (steps.parse, words("## Step 1: One\nx\n## Step 2: Two (after 1)\n")),
    "action": (action, words('fill "Name" with "Ada"')),
    "settings": (settings.parse, setting),
}


def test_damaged_input_gives_a_result_or_a_stated_error(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    crashes = {}
    for name, (parse, make) in PARSERS.items():
        chance = random.Random(name)
        for given in (make(chance) for _ in range(RUNS)):
            try:
                with suppress(BadInput):
                    parse(given)
            except Exception as error:
                crashes.setdefault(f"{name}: {error!r:.100}", given[:300])

    assert crashes == {}


def test_front_matter_that_is_nested_too_deep_is_refused_by_name():
    with pytest.raises(BadInput, match="nested more than 20 deep"):
        skill.split("SKILL.md", f"---\nname: {'[' * 21}{']' * 21}\n---\n")
