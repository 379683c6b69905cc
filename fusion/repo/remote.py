"""Pushing the target branch. Nothing here ever forces."""

from dataclasses import dataclass

from fusion.repo.git import GitError
from fusion.repo.repository import Repository
from fusion.text import one_line

TIMEOUT = 300.0


@dataclass(frozen=True)
class Behind:
    """The remote has commits that the target lacks."""

    name: str
    commit: str


def push(repository: Repository, branch: str) -> Behind | None:
    git, config, tip = repository.git, repository.config, repository.tip(branch)
    named = map(config.get, (f"branch.{branch}.pushremote", "remote.pushdefault", f"branch.{branch}.remote"))
    remote = next((name for name in named if name not in ("", ".")), "origin")
    ref = f"refs/heads/{branch}"  # Never the upstream's name: a branch cut from origin/main has that as its upstream.
    if not config.get(f"remote.{remote}.url"):
        raise GitError(f"The repository has no remote {remote}.")
    if send(repository, remote, tip, ref):
        return None
    fetched = f"refs/fusion/remote/{branch}"
    git("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote, f"+{ref}:{fetched}", timeout=TIMEOUT)
    theirs = git("rev-parse", fetched).text
    return None if repository.is_ancestor(tip, theirs) else Behind(f"{remote}/{branch}", theirs)


def send(repository: Repository, remote: str, tip: str, ref: str) -> bool:
    """Returns False if the remote's ref has commits that `tip` lacks."""
    send_large_files(repository, remote, tip)
    pushed = repository.git.attempt("push", "--porcelain", "--", remote, f"{tip}:{ref}", timeout=TIMEOUT)
    if not pushed.status:
        return True
    if "[rejected]" not in pushed.text:
        refusal = next((line.rpartition("\t")[2] for line in pushed.text.splitlines() if line.startswith("!")), "")
        raise GitError(f"{remote} did not take the push: {one_line(pushed.error, 300)} {refusal}".strip())
    return False


def send_large_files(repository: Repository, remote: str, *commits: str) -> None:
    """Otherwise the work of a hook, and no hook runs here."""
    git, has_lfs = repository.git, repository.config.get("filter.lfs.process")
    if has_lfs and not git.attempt("grep", "-q", "filter=lfs", *commits, "--", "*.gitattributes").status:
        git("lfs", "push", remote, *commits, timeout=TIMEOUT)
