"""Fetch, pull and push, as jobs. A pull only fast-forwards, and a push is never forced."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from fusion.engine import jobs
from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.errors import WrongState
from fusion.repo import remote, target
from fusion.repo.git import GitError
from fusion.repo.repository import LocalRepository, Repository
from fusion.store import events, nodes
from fusion.store.changes import Change, announce
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.text import counted
from fusion.workbench.git import branches, turns
from fusion.workbench.spots import Spot

_NEVER_ASK = {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never", "GCM_INTERACTIVE": "never"}
_WANTS_A_PASSWORD = re.compile("prompts disabled|Authentication failed|Permission denied \\(|Host key verification")
_SIGN_IN = "Fusion never asks for a password. Set up a credential helper or an SSH agent, and try it in a terminal."


class Errand(StrEnum):
    FETCH = "fetch"
    PULL = "pull"
    PUSH = "push"


@dataclass(frozen=True)
class Report:
    state: str  # running, done or failed.
    text: str
    at: float | None = None


def start(spot: Spot, errand: Errand) -> None:
    project = turns.checkout_of(spot)
    if not remotes(project):
        raise WrongState("The repository has no remote. Add one with `git remote add origin URL`.", "NO_REMOTE")
    if not (branch := branches.current(project)) and errand is not Errand.FETCH:
        raise WrongState(f"The checkout is on no branch, so there is nothing to {errand}.", "NO_BRANCH")
    with transaction():
        if (under_way := latest(project)) and under_way.state == "running":
            raise WrongState(f"{under_way.text} Wait for that to end.", "SYNC_UNDER_WAY")
        here = nodes.own_id()
        jobs.enqueue(JOB_KIND.name, turns.subject(project), project.id, phase=errand, need=branch or "", pin=here)
        announce(Change(project.id, turns.subject(project), chatter=True))


def latest(project: Project) -> Report | None:
    if job := Job.get_or_none(Job.subject == turns.subject(project)):
        return Report("running", "Fetching…" if job.phase == Errand.FETCH else f"{job.phase.title()}ing {job.need}…")
    last = events.latest(turns.subject(project), 1)
    return Report(last[0].data["state"], last[0].text, last[0].at) if last else None


def remotes(project: Project) -> dict[str, str]:
    """Their addresses, without credentials."""
    found = LocalRepository(project).git.attempt("config", "-z", "--get-regexp", r"^remote\..*\.url$").names
    pairs = (each.partition("\n") for each in found)
    return {key[len("remote.") : -len(".url")]: _public(re.sub("://.*@", "://", url)) for key, _, url in pairs}


def _run(attempt: Attempt) -> Conclusion:
    job = attempt.job
    repository = LocalRepository(Project.get_by_id(job.project_id))
    repository.git = replace(repository.git, env=_NEVER_ASK)
    try:
        with events.acting(actor="user"):
            text = {Errand.FETCH: _fetch, Errand.PULL: _pull, Errand.PUSH: _push}[Errand(job.phase)](
                repository, job.need
            )
    except (GitError, target.CheckoutInTheWay) as error:
        return partial(_failed, job, str(error))
    return partial(_note, job, "done", text)


def _fetch(repository: Repository, branch: str) -> str:
    repository.git("fetch", "--quiet", "--all", "--no-prune", "--no-write-fetch-head", timeout=remote.TIMEOUT)
    return "Fetched."


def _pull(repository: Repository, branch: str) -> str:
    source = repository.config.get(f"branch.{branch}.remote")
    if source:
        repository.git("fetch", "--quiet", "--no-prune", "--no-write-fetch-head", "--", source, timeout=remote.TIMEOUT)
    if not (theirs := repository.resolve(f"{branch}@{{upstream}}")):
        raise GitError(f"{branch} follows no branch of a remote. Push it first.")
    if repository.is_ancestor(theirs, ours := repository.tip(branch)):
        return f"{branch} is up to date."
    if not repository.is_ancestor(ours, theirs):
        raise GitError(f"{branch} and {source} each have commits that the other lacks. Merge or rebase in a terminal.")
    try:
        target.fast_forward(repository, branch, ours, theirs)
    except target.TargetMoved:
        raise GitError(f"{branch} moved meanwhile. Pull again.") from None
    count = int(repository.git("rev-list", "--count", f"{ours}..{theirs}").text)
    return f"Pulled {counted(count, 'commit')} into {branch}."


def _push(repository: Repository, branch: str) -> str:
    if behind := remote.push(repository, branch):
        raise GitError(
            f"{behind.name} has commits that {branch} lacks, and a push is never forced. Bring them in first."
        )
    if not repository.config.get(f"branch.{branch}.remote"):
        repository.git.attempt("branch", f"--set-upstream-to=refs/remotes/origin/{branch}", "--", branch)
    return f"The remote has all of {branch}."


def _failed(job: Job, reason: str) -> None:
    advice = f"{_SIGN_IN}\n" if _WANTS_A_PASSWORD.search(reason) else ""
    _note(job, "failed", f"Could not {job.phase}. {advice}{_public(reason)}")


def _note(job: Job, state: str, text: str) -> None:
    events.record(f"project:{job.phase}", text, job.project_id, job.subject, state=state)


def _public(text: str) -> str:
    """A token may be in an address's query too."""
    return re.sub(r"(://[^\s?]*)\?[^\s']*", r"\1", text)


JOB_KIND = JobKind("git-sync", _run, _failed, timeout=4 * remote.TIMEOUT)
