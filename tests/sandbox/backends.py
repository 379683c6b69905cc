"""The sandboxes under test. A lesser kernel is played by using only what it would offer."""

import shlex

import pytest

from fusion.repo.branch import TaskBranch
from fusion.sandbox import choice, landlock
from fusion.sandbox.policy import policy_for
from fusion.store.settings import Settings
from fusion.tasks.configuration import add_project
from tests.support import missing

LESSER = {
    "landlock-no-namespaces": (None, False),
    "landlock-abi2": (2, True),
    "landlock-abi3-no-namespaces": (3, False),
}
SANDBOXES = ["bubblewrap", "landlock", *LESSER]
WITH_NAMESPACES = [name for name in SANDBOXES if "no-namespaces" not in name]


def under(*names):
    return pytest.mark.parametrize("backend", names, indirect=True)


def use(name, monkeypatch):
    if name == "none":
        monkeypatch.setattr(choice, "in_force", lambda: choice.InForce(None, "none is installed"))
        return
    monkeypatch.setenv("FUSION_SANDBOX", name.partition("-")[0])
    if problem := choice.in_force().problem:
        missing(problem)
    if name != "bubblewrap" and name in WITH_NAMESPACES and not landlock.kernel().isolated:
        missing("user namespaces are barred")
    if name in LESSER:
        abi, isolated = LESSER[name]
        lesser = landlock.Kernel(abi or landlock.kernel().abi, isolated)
        monkeypatch.setattr(landlock, "kernel", lambda: lesser)


def policy_in(repo, network=False, task="FN-1", **settings):
    project = add_project(str(repo.path))
    branch = TaskBranch(project, task, "main")
    branch.start("main")
    worktree = branch.worktree
    return policy_for(project, Settings(**settings), worktree.path, worktree.public_config, network=network)


def python(code):
    return f"python -c {shlex.quote(code)}"
