"""Keeping the user's compilers and interpreters working while their home folder is hidden."""

import os
import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from fusion.resources import CONFIG

_KNOWN = tomllib.loads((CONFIG / "toolchains.toml").read_text())


@dataclass(frozen=True)
class Toolchains:
    search_path: tuple[Path, ...]
    folders: tuple[Path, ...]
    variables: dict[str, str]


def find(off_limits: tuple[Path, ...]) -> Toolchains:
    """The server's PATH, less entries inside `off_limits`, and the folders that those programs need."""
    roots = tuple(os.environ.get(variable, "") for variable in _KNOWN["roots"])
    return _find(os.environ.get("PATH", os.defpath), Path.home(), roots, off_limits)


def environment(tools: Toolchains, cache: Path, *, network: bool) -> dict[str, str]:
    passed = [*_KNOWN["passed"], *(_KNOWN["passed_with_network"] if network else ())]
    passed += [name for name in _KNOWN["passed_if_utf8"] if "utf8" in os.environ.get(name, "").lower().replace("-", "")]
    return {
        **_KNOWN["fixed"],
        **{name: os.environ[name] for name in passed if name in os.environ},
        **{name: value.format(cache=cache) for name, value in _KNOWN["caches"].items()},
        **tools.variables,
        "HOME": str(Path.home()),
        "PATH": os.pathsep.join(map(str, tools.search_path)),
    }


def network_files() -> list[Path]:
    """The resolver's settings, often a link into /run, and any certificates that the environment names."""
    named = [os.environ.get(name, "") for name in _KNOWN["passed_with_network"] if "CERT" in name or "CA_" in name]
    return [Path(name).resolve() for name in ("/etc/resolv.conf", *named) if name]


@cache
def _find(path: str, home: Path, roots: tuple[str, ...], off_limits: tuple[Path, ...]) -> Toolchains:
    def allowed(folder: Path) -> bool:
        real = folder.resolve()
        return not home.resolve().is_relative_to(real) and not any(map(real.is_relative_to, off_limits))

    entries = [Path(entry) for entry in dict.fromkeys(path.split(os.pathsep)) if entry.startswith("/")]
    search_path = tuple(filter(allowed, entries))
    needed = [folder for entry in search_path for folder in _installation(entry)]
    # A known toolchain on the PATH shows where the others stand, even when HOME points elsewhere.
    homes = [home, *(found for entry in needed if (found := _home_around(entry)))]
    needed += [each / name for each in dict.fromkeys(homes) for name in _KNOWN["folders"]]
    variables = {}
    for (variable, usual), chosen in zip(_KNOWN["roots"].items(), roots, strict=True):
        candidates = [Path(chosen)] if chosen else [each / usual for each in homes]
        if root := next(filter(os.path.isdir, candidates), None):
            variables[variable] = str(root)
            needed.append(root)
    present = [folder for folder in dict.fromkeys(needed) if os.access(folder, os.X_OK) and allowed(folder)]
    outermost = tuple(folder for folder in present if not any(other in folder.parents for other in present))
    return Toolchains(search_path, outermost, variables)


def _installation(entry: Path) -> list[Path]:
    """A PATH entry, or the whole virtual or conda environment that it belongs to."""
    prefix = entry.parent
    if os.access(prefix / "pyvenv.cfg", os.R_OK):
        return [prefix, (entry / "python").resolve().parent.parent]
    return [prefix if os.access(prefix / "conda-meta", os.F_OK) else entry]


def _home_around(folder: Path) -> Path | None:
    for name in _KNOWN["folders"]:
        before, found, _ = f"{folder}/".partition(f"/{name}/")
        if found and name.startswith("."):
            return Path(before or "/")
    return None
