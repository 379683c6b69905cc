"""Checking that a folder can be a project, and finding the branch its work should land on."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from fusion.errors import BadInput
from fusion.repo.config import Config
from fusion.repo.git import Git
from fusion.text import listed, one_line

OLDEST_GIT = (2, 39)

_FILTERINGS = ("clean", "smudge", "process")


@dataclass(frozen=True)
class Found:
    root: Path
    git_dir: Path


def discover(path: str) -> Found:
    folder = Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on an unknown user.
    if not os.path.isdir(folder):  # noqa: PTH112 - Path.is_dir raises on a name that is too long.
        raise BadInput(f"There is no folder {one_line(path, 300)}.", "NO_FOLDER")
    git = Git(folder)
    check_version(git)
    places = git.attempt("rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir")
    if "dubious ownership" in places.error:
        mend = f"git config --global --add safe.directory {folder}"
        raise BadInput(f"{folder} belongs to another user. If you trust it, run `{mend}`.", "DUBIOUS_OWNERSHIP")
    if places.status:
        raise BadInput(f"{folder} is not a git checkout. Run `git init` there and commit.", "NOT_A_REPOSITORY")
    root, git_dir = (Path(os.fsdecode(line)).resolve() for line in places.raw.splitlines())
    if not branches(git):
        raise BadInput(f"{root} has no commits on any branch. Make a first commit.", "NO_COMMITS")
    if git.attempt("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT").status:
        raise BadInput(f"Git does not know who commits in {root}. Set user.name and user.email.", "NO_IDENTITY")
    return Found(root, git_dir)


def repositories_in(folder: Path) -> list[str]:
    """The names of the subfolders that are checkouts. A worktree comes after the repository that it may belong to."""
    try:
        inside = [each for each in folder.iterdir() if not (each.name.startswith(".") or each.is_symlink())]
    except OSError:
        return []
    found = [each for each in inside if os.path.exists(each / ".git")]  # noqa: PTH110 - it may be closed to us.
    return [each.name for each in sorted(found, key=lambda each: (not (each / ".git").is_dir(), each.name))]


def filters_in_use(git: Git, tree: str) -> list[str]:
    """Those, such as LFS, that the tree's attributes name and the config defines."""
    named = git.attempt("grep", "-hE", "^[^#]*[[:space:]]filter=", tree, "--", ":(glob)**/.gitattributes").text
    names = dict.fromkeys(re.findall(r"\sfilter=(\S+)", named))
    config = Config(git) if names else None
    return [name for name in names if config and any(config.get(f"filter.{name}.{way}") for way in _FILTERINGS)]


def branches(git: Git) -> list[str]:
    names = git("for-each-ref", "--format=%(refname:lstrip=2)", "refs/heads").text.splitlines()
    return [name for name in names if not name.startswith("fusion/")]


def require_branch(git: Git, name: str) -> str:
    if name not in (known := branches(git)):
        raise BadInput(f"There is no branch {one_line(name)}. The repository has {listed(known)}.", "NO_BRANCH")
    return name


def target_branch(git: Git, wanted: str | None) -> str:
    """Unless one is wanted: the branch that is checked out, else the remote's default, else the only plausible one."""
    if wanted:
        return require_branch(git, wanted)
    known = branches(git)
    for ref, prefix in (("HEAD", "refs/heads/"), ("refs/remotes/origin/HEAD", "refs/remotes/origin/")):
        if (name := git.attempt("symbolic-ref", "--quiet", ref).text.removeprefix(prefix)) in known:
            return name
    plausible = [name for name in known if name in ("main", "master", "trunk")] or known
    if len(plausible) > 1:
        raise BadInput(f"Name the branch that work should land on: there are {listed(plausible)}.", "WHICH_BRANCH")
    return plausible[0]


def check_version(git: Git) -> None:
    version = git("version").text.split()[2]
    if tuple(int(part) for part in version.split(".")[:2]) < OLDEST_GIT:
        raise BadInput(f"git {version} is too old. Install {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or newer.", "OLD_GIT")
