"""What an author starts from: a new plugin's folder, and the skill that teaches an agent to write one."""

import shutil
from pathlib import Path
from string import Template

from fusion.errors import BadInput
from fusion.plugins import copies
from fusion.plugins.manifest import Manifest
from fusion.resources import CONFIG

SKILL = "create-fusion-plugin"


def create(folder: Path) -> Manifest:
    """The plugin is named for the folder."""
    name = folder.name.replace("-", " ").replace("_", " ")
    declared = Manifest.parse({"id": "-".join(name.split()), "name": name.capitalize() or "-", "version": "0.1.0"})
    try:
        if folder.exists() and any(folder.iterdir()):
            raise BadInput(f"{folder} has files already. Choose another name.")
        folder.mkdir(parents=True, exist_ok=True)
        for file in (CONFIG / "new_plugin").glob("*.in"):
            text = Template(file.read_text()).substitute(id=declared.id, name=declared.name)
            (folder / file.stem.replace("test_plugin", f"test_{declared.id.replace('-', '_')}")).write_text(text)
    except OSError as error:
        raise BadInput(f"Cannot write {folder}: {error.strerror}.") from None
    return declared


def write_skill(skills: Path) -> Path:
    """With the example plugins inside it, for the agent to read."""
    leaving = shutil.ignore_patterns("__pycache__")
    try:
        shutil.copytree(CONFIG / "skills" / SKILL, skills / SKILL, dirs_exist_ok=True)
        shutil.copytree(copies.EXAMPLES, skills / SKILL / "examples", ignore=leaving, dirs_exist_ok=True)
    except OSError as error:
        raise BadInput(f"Cannot write {skills / SKILL}: {error.strerror or error}.") from None
    return skills / SKILL
