"""Guessing a repository's test and set-up commands from its files."""

import json
import posixpath
import re
import shlex
import shutil
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from fusion.repo.files import CommitFiles


@dataclass(frozen=True)
class Commands:
    test: str = ""
    setup: str = ""


_BY_MARKER = {
    "Cargo.toml": Commands("cargo test --offline", "cargo fetch"),
    "go.mod": Commands("go test ./...", "go mod download"),
    "pom.xml": Commands("mvn --offline --batch-mode test", "mvn --batch-mode test -Dmaven.test.failure.ignore"),
}
_NODE = {
    "pnpm-lock.yaml": Commands("pnpm test", "pnpm install --frozen-lockfile"),
    "yarn.lock": Commands("yarn test", "yarn install --frozen-lockfile"),
    "bun.lock": Commands("bun run test", "bun install --frozen-lockfile"),
    "package-lock.json": Commands("npm test", "npm ci"),
    "package.json": Commands("npm test", "npm install"),
}
_TEST_SETS = ("test", "tests", "testing", "dev")


def suggest(files: CommitFiles) -> Commands:
    for guess in (_python, _node, _by_marker, _make):
        with suppress(ValueError, LookupError, TypeError):  # A manifest that does not parse suggests nothing.
            if found := guess(files):
                return found
    return Commands()


def for_folders(by_folder: Mapping[str, Commands]) -> Commands:
    """Each folder's own, one after the other."""

    def chained(commands: Mapping[str, str]) -> str:
        steps, here = [], "."
        for folder, command in ((folder, command) for folder, command in commands.items() if command):
            way = posixpath.relpath(f"/{folder}", f"/{here}")
            steps.append(f"cd {shlex.quote(f'./{way}' if way.startswith('-') else way)} && {command}")
            here = folder
        return " && ".join(steps)

    tests, setups = ({name: getattr(each, kind) for name, each in by_folder.items()} for kind in ("test", "setup"))
    return Commands(chained(tests), chained(setups))


def _python(files: CommitFiles) -> Commands | None:
    if not any(re.search(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$", name) for name in files.names):
        return None
    if "uv.lock" in files.names and shutil.which("uv"):
        return Commands("uv run --no-sync pytest", "uv sync --frozen")
    project: dict[str, Any] = tomllib.loads(_text(files, "pyproject.toml"))
    wanted = [f"-r {name}" for name in files.names if re.fullmatch(r"requirements([-_/](dev|tests?))?\.txt", name)]
    if "project" in project or "build-system" in project or "setup.py" in files.names:
        extras = [name for name in _TEST_SETS if name in project.get("project", {}).get("optional-dependencies", {})]
        wanted.append(f"-e '.[{extras[0]}]'" if extras else "-e .")
    groups = [name for name in _TEST_SETS if name in project.get("dependency-groups", {})]
    install = " ".join([".venv/bin/pip install pytest", *wanted, *(f"--group {name}" for name in groups[:1])])
    create = "python3 -m venv --upgrade-deps .venv" if groups else "python3 -m venv .venv"  # --group needs pip 25.1.
    return Commands(".venv/bin/python -m pytest", f"{create} && {install}")


def _node(files: CommitFiles) -> Commands | None:
    script = json.loads(_text(files, "package.json"))["scripts"]["test"]
    return None if "no test specified" in script else next(_NODE[name] for name in _NODE if name in files.names)


def _by_marker(files: CommitFiles) -> Commands | None:
    return next((commands for name, commands in _BY_MARKER.items() if name in files.names), None)


def _make(files: CommitFiles) -> Commands | None:
    target = re.search(r"^(test|check)\s*:", _text(files, "Makefile"), re.MULTILINE)
    return Commands(f"make {target[1]}") if target else None


def _text(files: CommitFiles, name: str) -> str:
    return files.read(name).decode("utf-8-sig", "replace") if name in files.names else ""
