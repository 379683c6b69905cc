"""Git's side of a forge. Nothing here ever forces."""

import threading
import time
from collections import defaultdict
from pathlib import Path

from fusion.forges.client import Unavailable
from fusion.forges.models import ForgeConnection
from fusion.pipeline.run import Run
from fusion.repo import remote, sharing, target
from fusion.repo.git import Git, GitError
from fusion.repo.repository import Repository
from fusion.text import one_line
from fusion.workflow.outcomes import Ask, Hold, Wait

SLOWEST_RECHECK = 120.0

# `printf` is built into the shell, so the token is in no command line.
_HELPER = "!f() { printf 'username=x-access-token\\npassword=%s\\n' \"$FUSION_FORGE_TOKEN\"; }; f"

_fetching: defaultdict[Path, threading.Lock] = defaultdict(threading.Lock)


class Remote:
    def __init__(self, run: Run, connection: ForgeConnection, token: str) -> None:
        """Git asks the helper only for the forge's own address. The empty one keeps others from storing the token."""
        self._run, self.name = run, connection.remote
        self._repository = Repository(run.project)
        if not run.repository.config.get(f"remote.{self.name}.url") and not run.project.is_at_home:
            self.name = "origin"  # As a clone calls the remote that the project is shared by.
        if not run.repository.config.get(f"remote.{self.name}.url"):
            raise GitError(f"The repository has no remote {self.name}. Add it, or name another on the Issues page.")
        env = {"FUSION_FORGE_TOKEN": token, "GIT_CONFIG_COUNT": "2"}
        for number, helper in enumerate(("", _HELPER)):
            env |= {f"GIT_CONFIG_KEY_{number}": f"credential.{connection.url}.helper"}
            env |= {f"GIT_CONFIG_VALUE_{number}": helper}
        self._git = self._repository.git = Git(run.repository.git.folder, env)

    def tip(self, branch: str) -> str | None:
        """With its commits fetched."""
        ref, fetched = f"refs/heads/{branch}", f"refs/fusion/remote/{branch}"
        listed = (line.split("\t") for line in self._ask("ls-remote", "--", self.name, ref).splitlines())
        commit = next((commit for commit, name in listed if name == ref), None)
        if not commit or self._repository.resolve(commit):
            return commit
        with _fetching[self._repository.git_dir]:
            self._ask("fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", self.name, f"+{ref}:{fetched}")
            return self._repository.resolve(fetched)

    def target_tip(self) -> str:
        branch = self._run.settings.target_branch
        if found := self.tip(branch):
            return found
        raise GitError(f"{self.name} has no branch {branch}. Push it, or choose another target branch.")

    def catch_up(self, but: str = "") -> None:
        """Bring the local target to the remote's, or wait. `but` opens the reason."""
        run, repository, branch = self._run, self._run.repository, self._run.settings.target_branch
        seen = sharing.look(repository, branch) if repository.is_shared else None
        ours, theirs = repository.tip(branch), self.target_tip()
        if ours != theirs and not repository.is_ancestor(ours, theirs):
            reason = f"{branch} has commits that {self.name}/{branch} lacks. Push them, or move them to a branch."
            raise self._waiting(but + reason)
        try:
            if ours != theirs and seen:
                sharing.move(repository, branch, seen, theirs)
            elif ours != theirs:
                target.fast_forward(repository, branch, ours, theirs)
        except target.CheckoutInTheWay as error:
            raise self._waiting(f"{but}{branch} is behind {self.name}/{branch}. {error}") from None
        except target.TargetMoved:
            raise Wait(f"{branch} has just moved.", 1) from None
        run.target_tip = theirs

    def push(self, commit: str, branch: str) -> bool:
        """Returns False if the branch has commits that `commit` lacks."""
        return remote.send(self._repository, self.name, commit, f"refs/heads/{branch}")

    def _waiting(self, reason: str) -> Hold:
        recheck = min(max((time.time() - self._run.task.arrived_at) / 10, 3), SLOWEST_RECHECK)
        return Hold(Ask.CHECKOUT, f"{reason} It goes on by itself once that is clear.", recheck_in=recheck)

    def _ask(self, *words: str) -> str:
        reply = self._git.attempt(*words, timeout=remote.TIMEOUT)
        if reply.status:
            raise Unavailable(f"Git cannot read from {self.name}: {one_line(reply.error, 300).rstrip('.')}.")
        return reply.text
