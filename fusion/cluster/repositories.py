"""This node's repository for each project: its own checkout, one that the user has mapped, or a clone."""

import logging
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from fusion.errors import DatabaseLost, FusionError
from fusion.repo import sharing, target
from fusion.repo.git import Git, GitError
from fusion.repo.repository import LocalRepository, Repository
from fusion.store import projects, settings
from fusion.store.projects import Project
from fusion.tasks.placement import READY
from fusion.text import one_line

RETRY_AFTER = 30.0
PROBE_EVERY = 9.0
CLONE_TIMEOUT = 3600.0

log = logging.getLogger(__name__)

_troubles: dict[Path, tuple[float, str]] = {}  # By a project's folder: when cloning failed, and why.
_probed: dict[Path, float] = {}
_busy: set[Path] = set()
_followed: dict[Path, str] = {}


def state(project: Project) -> str:
    """READY, a sentence, or nothing if the project is not for this node."""
    if project.is_at_home or (project.is_shared and Path(project.git_dir).is_dir()):
        return READY
    if not project.is_shared:
        return ""
    if project.path != str(project.clone):
        return f"{project.path}, to which it is mapped, is gone."
    return _troubles.get(project.folder, (0, "It is being cloned."))[1]


def cut_off(project: Project) -> str:
    """Why this node gets none of its tasks just now."""
    return sharing.CUT_OFF.get(Path(project.git_dir), "") if project.is_shared else ""


def look_after(done: Callable[[], None]) -> None:
    """Each project in a thread of its own, since one slow remote must not hold up the others."""
    for project in (each for each in projects.every() if each.is_shared and each.folder not in _busy):
        is_missing = project.path == str(project.clone) and not Path(project.git_dir).is_dir()
        if is_missing and time.time() - _troubles.get(project.folder, (0, ""))[0] > RETRY_AFTER:
            work = _clone
        elif state(project) == READY and _followed.get(project.folder, "") != project.pushed:
            work = _follow
        elif cut_off(project) and time.time() - _probed.get(project.folder, 0) > PROBE_EVERY:
            work = _probe
        else:
            continue
        _busy.add(project.folder)
        threading.Thread(target=_do, args=(work, project, done), name="repository", daemon=True).start()


def clone(url: str, folder: Path, branch: str | None, committer: str) -> None:
    """It is there whole, or not at all."""
    draft = folder.with_name(f"{folder.name}.part")
    shutil.rmtree(draft, ignore_errors=True)
    folder.parent.mkdir(parents=True, exist_ok=True)
    Git(folder.parent)(
        "clone",
        "--quiet",
        "--no-hardlinks",
        *([f"--branch={branch}"] if branch else []),
        "--",
        url,
        str(draft),
        timeout=CLONE_TIMEOUT,
    )
    git, (name, _, email) = Git(draft), committer.removesuffix(">").partition(" <")
    if name and git.attempt("-c", "user.useConfigOnly=true", "var", "GIT_COMMITTER_IDENT").status:
        git("config", "--", "user.name", name)
        git("config", "--", "user.email", email)
    draft.rename(folder)


def _do(work: Callable[[Project], None], project: Project, done: Callable[[], None]) -> None:
    try:
        work(project)
    except DatabaseLost:
        pass
    except Exception:
        log.exception("The repository of %s could not be looked after", project.name)
        time.sleep(RETRY_AFTER)
    _busy.discard(project.folder)
    done()


def _clone(project: Project) -> None:
    try:
        clone(project.remote_url, project.clone, settings.of(project).target_branch, project.committer)
        _troubles.pop(project.folder, None)
    except (GitError, OSError) as error:
        _troubles[project.folder] = time.time(), one_line(" ".join(str(error).split()), 300)


def _probe(project: Project) -> None:
    sharing.probe(Repository(project), settings.of(project).target_branch)
    _probed[project.folder] = time.time()


def _follow(project: Project) -> None:
    """Fast-forward the local branch, or leave it alone. No work depends on it."""
    shared, own, branch = Repository(project), LocalRepository(project), settings.of(project).target_branch
    _followed[project.folder] = project.pushed
    with suppress(FusionError, target.TargetMoved):
        sharing.refresh(shared, branch)
        if (ours := own.tip(branch)) != (theirs := shared.tip(branch)) and own.is_ancestor(ours, theirs):
            target.fast_forward(own, branch, ours, theirs)
