"""A project that several machines share. Its remote holds the target and every checkpoint, and nothing is forced.

A landing moves two refs in one atomic push, each only from the value that it saw: the target, and a fence. Whoever
takes over a landing moves the fence first, so a push that its predecessor makes late is refused by the remote itself.
"""

import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from fusion.repo import remote
from fusion.repo.git import GitError, Reply
from fusion.repo.repository import SEEN, Repository
from fusion.repo.target import TargetMoved
from fusion.text import one_line

FRESH_FOR = 10.0  # A commit that is pushed by hand is noticed this much later. A landing always looks.
FENCES = "refs/fusion/landing"
_FENCE = f"{FENCES}/fence"
WORK = "refs/fusion/work"


class Unreachable(GitError):
    """A push that ends this way may have arrived all the same."""

    code = "REMOTE_UNREACHABLE"


@dataclass(frozen=True)
class Seen:
    tip: str
    fence: str  # Empty until the first landing.


CUT_OFF: dict[Path, str] = {}
"""By git folder: why the remote could not be reached, until a push gets through."""

_fetching: defaultdict[Path, threading.RLock] = defaultdict(threading.RLock)
_fetched: dict[tuple[Path, str], tuple[float, str]] = {}  # When, and the latest landing that was known of then.


def refresh(repository: Repository, branch: str, *commits: str | None) -> None:
    """Have the target as it is, or lately was, and these commits. Does nothing unless the project is shared."""
    if not repository.is_shared:
        return
    landed = repository.project.pushed
    with _fetching[repository.git_dir]:
        at, known = _fetched.get((repository.git_dir, branch), (None, ""))
        missing = [each for each in commits if each and not repository.resolve(each)]
        is_behind = landed != known and not repository.contains(branch, landed)
        if missing or is_behind or at is None or time.monotonic() - at > FRESH_FOR:
            look(repository, branch, *missing)
        else:
            _fetched[repository.git_dir, branch] = at, landed


def have(repository: Repository, branch: str, *commits: str | None) -> None:
    """For a page, which goes to the remote only for what is missing."""
    if repository.is_shared and not all(
        repository.resolve(each) for each in (repository.ref(branch), *commits) if each
    ):
        refresh(repository, branch, *commits)


def look(repository: Repository, branch: str, *commits: str) -> Seen:
    wanted = (f"+refs/heads/{branch}:{repository.ref(branch)}", f"+{FENCES}/*:{SEEN}/landing/*", *commits)
    with _fetching[repository.git_dir]:
        reply = _talk(repository, "fetch", "--quiet", "--no-tags", "--prune", "--no-write-fetch-head", refs=wanted)
        if reply.status:
            is_there = "couldn't find remote ref" in reply.error or "not our ref" in reply.error
            problem = f"Git cannot fetch from the remote: {_said(reply)}."
            raise GitError(problem) if is_there else _cut_off(repository, problem)
        _fetched[repository.git_dir, branch] = time.monotonic(), repository.project.pushed
        return Seen(repository.tip(branch), repository.resolve(f"{SEEN}/landing/fence") or "")


def publish(repository: Repository, heads: Mapping[str, str]) -> None:
    """Put tasks' commits where other nodes can fetch them. One that does not follow the last gets a ref of its own."""
    if not (repository.is_shared and heads):
        return
    remote.send_large_files(repository, repository.project.remote_url, *heads.values())
    if _push(repository, {f"{WORK}/{task.lower()}/latest": head for task, head in heads.items()}):
        beside = {f"{WORK}/{task.lower()}/{head[:12]}": head for task, head in heads.items()}
        if refusal := _push(repository, beside):
            raise GitError(f"The remote did not take the work under {WORK}: {refusal}.")


def move(repository: Repository, branch: str, seen: Seen, new: str) -> None:
    """The compare-and-swap. `new` descends from the tip that was seen."""
    ref = f"refs/heads/{branch}"
    leases = (f"--force-with-lease={ref}:{seen.tip}", f"--force-with-lease={_FENCE}:{seen.fence}")
    remote.send_large_files(repository, repository.project.remote_url, new)
    try:
        refusal = _push(repository, {ref: new, _FENCE: new}, "--atomic", *leases)
    except Unreachable as error:  # If the remote answers now, it also says what came of the push.
        if isinstance(error.__cause__, GitError):  # Unless git was given up on, and may still be at it.
            raise
        refusal = str(error).rstrip(".")
    if not refusal:
        with _fetching[repository.git_dir]:
            repository.git.attempt("update-ref", repository.ref(branch), new, seen.tip)
    elif look(repository, branch) == seen:
        raise GitError(f"The remote did not take the push to {branch}: {refusal}.")
    elif not repository.contains(branch, new):
        raise TargetMoved


def probe(repository: Repository, branch: str) -> None:
    """Find out whether it can fetch and push again. Nothing is sent."""
    with suppress(GitError):
        _push(repository, {f"{WORK}/probe": look(repository, branch).tip}, "--dry-run")


def fence_off(repository: Repository, branch: str) -> Seen:
    """After this, no landing that was under way can still arrive. Returns how things then stand."""
    for _ in range(5):
        seen = look(repository, branch)
        post = repository.commit(repository.trees(seen.tip)[0], [seen.tip], f"Fence {uuid.uuid4().hex}")
        if not (refusal := _push(repository, {_FENCE: post}, f"--force-with-lease={_FENCE}:{seen.fence}")):
            return look(repository, branch)
    raise Unreachable(f"The remote did not take the push to {FENCES}: {refusal}.")


def _push(repository: Repository, refs: Mapping[str, str], *options: str) -> str:
    """Returns why the remote refused, if it did."""
    reply = _talk(repository, "push", "--porcelain", *options, refs=[f"{new}:{ref}" for ref, new in refs.items()])
    refusals = [line.rpartition("\t")[2] for line in reply.text.splitlines() if line.startswith("!")]
    if reply.status and (not refusals or "[remote failure]" in reply.text):
        raise _cut_off(repository, f"Git cannot push to the remote: {_said(reply)}.")
    CUT_OFF.pop(repository.git_dir, None)
    return f"{refusals[0]} {_said(reply)}" if refusals else ""


def _talk(repository: Repository, *words: str, refs: "tuple[str, ...] | list[str]") -> Reply:
    try:
        return repository.git.attempt(*words, "--", repository.project.remote_url, *refs, timeout=remote.TIMEOUT)
    except GitError as error:
        raise _cut_off(repository, str(error)) from error


def _cut_off(repository: Repository, problem: str) -> Unreachable:
    CUT_OFF[repository.git_dir] = problem
    return Unreachable(problem)


def _said(reply: Reply) -> str:
    return one_line(reply.error, 300).rstrip(".")
