"""The invariants of docs/architecture.md, as every proof checks them. Each check yields a sentence per violation."""

import re
import subprocess
import tempfile
from collections import defaultdict
from itertools import pairwise

import psutil

from fusion.engine.jobs import Job
from fusion.store.home import home
from fusion.tasks.evidence import Check, Purpose
from tests.support import reasons
from tests.support.cast import TEST_COMMAND, Part

MOVING = ("queued", "running")


class Invariants:
    """Call it only while nothing writes. It remembers what it has seen, so one instance serves one board."""

    def __init__(self, api):
        self.api, self.repo = api, api.repo
        self.drafts = {}  # The user's uncommitted files, and their text.
        self.steered, self.paused, self.deleted = set(), set(), set()  # What the user has done, to which tasks.
        self.known = {}  # Every task as it was last seen, deleted or not.
        self._judged_moves, self._work = set(), set()

    def always(self):
        """What holds at every moment, even just after a crash."""
        self._look()
        checks = (self._target, self._landings, self._jobs, self._events, self._checkout, self._kept)
        return [violation for check in checks for violation in check()]

    def at_rest(self):
        """What also holds once the engine has nothing left to do."""
        found = self.always()
        return found + [violation for check in (self._endings, self._content, self._leftovers) for violation in check()]

    def apart_from_the_cast(self):
        """What holds at rest for tasks of any workflow."""
        return [*self.always(), *self._leftovers()]

    @property
    def moves(self):
        """How many moves of the target it has judged."""
        return len(self._judged_moves)

    def is_green(self, commit):
        """By running the test command here, and not by Fusion's word."""
        with tempfile.TemporaryDirectory() as folder:
            script = f'git -C "$0" archive {commit} | tar -x && {TEST_COMMAND}'
            return subprocess.run(["sh", "-c", script, self.repo.path], cwd=folder, timeout=60).returncode == 0

    def _look(self):
        self.tasks = {task["id"]: task for task in all_tasks(self.api)}
        self.known |= self.tasks
        self.landed = defaultdict(list)
        log = self.repo.git("log", self.repo.branch, "--format=%H %(trailers:key=Fusion-Task-Id,valueonly,separator=)")
        for commit, _, task_id in (line.partition(" ") for line in log.splitlines()):
            self.landed[task_id].append(commit)
        self.by_hand = self.landed.pop("", [])

    def _target(self):
        """It only moves forward, and Fusion moves it only to a tree that it has tested."""
        reflog = self.repo.git("reflog", "show", "--format=%H %T", f"refs/heads/{self.repo.branch}").splitlines()
        for (new, tree), (old, _) in pairwise(line.split() for line in reflog):
            if (old, new) in self._judged_moves:
                continue
            self._judged_moves.add((old, new))
            if self.repo.git("rev-list", "-1", f"{new}..{old}"):
                yield f"The target moved back or sideways, from {old} to {new}."
            if not self.is_green(new):
                yield f"The target was red at {new}."
            passed = Check.select().where(Check.tree == tree, Check.purpose == Purpose.TEST, Check.passed)
            if new not in self.by_hand and not passed.exists():
                yield f"The target moved to {new}, whose tree Fusion never tested."

    def _landings(self):
        for task_id, commits in self.landed.items():
            if len(commits) > 1:
                yield f"{task_id} landed {len(commits)} times."
            if task_id in self.deleted:
                continue
            task = self.tasks[task_id]
            if task["outcome"] != "landed" and not (task["node"] == "land" and goes_on(task)):
                yield f"{task_id} is on the target, but its card is {task['status']} at {task['node']}."
        for task_id, task in self.tasks.items():
            if task["outcome"] == "landed" and task["commit"] not in self.landed.get(task_id, ()):
                yield f"{task_id} is said to have landed as {task['commit']}, which is not its commit on the target."

    def _jobs(self):
        """A card that will go on by itself has one job, for its node. No other card has any."""
        phases = defaultdict(list)
        for job in Job.select().where(Job.kind == "node"):
            phases[job.subject].append(job.phase)
        for task_id, task in self.tasks.items():
            if (jobs := phases.pop(task_id, [])) != ([task["node"]] if goes_on(task) else []):
                yield f"{task_id} is {task['status']} at {task['node']}, and its jobs are {jobs}."
            if task["status"] not in (*MOVING, "done") and not (task["reason"] and task["actions"]):
                yield f"{task_id} is {task['status']} with no reason or no action."
        yield from (f"{task_id} is gone, but has a job." for task_id in phases)

    def _events(self):
        """No card is anywhere that its timeline does not account for."""
        for task_id, task in self.tasks.items():
            told = [event for event in self.timeline(task_id) if "to" in event["data"]][-1]["data"]["to"]
            if told != task["node"]:
                yield f"{task_id} is at {task['node']}, but its timeline ends at {told}."

    def timeline(self, task_id):
        return self.api.ok("GET", f"/tasks/{task_id}/events?limit=1000")

    def _checkout(self):
        status = self.repo.git("--no-optional-locks", "status", "--porcelain", "--untracked-files=all")
        if (changed := {line.split()[-1] for line in status.splitlines()}) != set(self.drafts):
            yield f"The user's checkout has changes in {sorted(changed)}, and the user's are in {sorted(self.drafts)}."
        for name, text in self.drafts.items():
            if not (path := self.repo.path / name).exists() or path.read_text() != text:
                yield f"The user's {name} was overwritten."

    def _kept(self):
        """Whatever a task's branch has held is still held by some ref."""
        self._work |= set(self.repo.git("for-each-ref", "--format=%(objectname)", "refs/heads/fusion/").split())
        if self._work and (lost := self.repo.git("rev-list", *self._work, "--not", "--branches", "--glob=refs/fusion")):
            yield f"Work was dropped without being saved: {lost.split()}."

    def _endings(self):
        for task_id, task in self.tasks.items():
            if task["status"] != "done" and not reasons.is_true(task, self):
                yield f"{task_id} is {task['status']} at {task['node']}, and the facts do not say: {task['reason']!r}"

    def _content(self):
        """Each commit holds its task's work and nobody else's, and nothing but a revert has undone it."""
        parts = {task_id: Part.read(self.known[task_id]["description"]) for task_id in self.landed}
        for task_id, part in parts.items():
            commit = self.landed[task_id][0]
            patch = self.repo.git("show", "--format=", "--unified=0", commit)
            changes = set(re.findall(r"^[-+](?![-+]{2} ).*", patch, re.MULTILINE))
            if changes - {"+polished", "-polished"} != {f"-{part.undoes}" if part.undoes else f"+{task_id}"}:
                yield f"The commit of {task_id} makes these changes: {sorted(changes)}."
            if not self.repo.kept(task_id):
                yield f"{task_id} landed, and its own commits are not kept under refs/fusion."
            made = self._files_that_name(task_id, commit)
            # A user who cuts the executor short may land less than the whole.
            wanted = set() if task_id in self.steered or part.undoes else part.files(task_id)
            if not wanted <= made:
                yield f"The commit of {task_id} lacks {sorted(wanted - made)}."
            is_undone = any(other.undoes == task_id for other in parts.values())
            if (left := self._files_that_name(task_id, self.repo.branch)) != (set() if is_undone else made):
                yield f"{task_id} landed in {sorted(made)}, and the target has it in {sorted(left)}."

    def _files_that_name(self, task_id, commit):
        found = self.repo.git("grep", "-lw", task_id, commit, check=False)
        return {line.partition(":")[2] for line in found.splitlines()}

    def _leftovers(self):
        """Beside the landing's own checkout, only unfinished tasks have a worktree or a branch."""
        live = {key.lower() for key, task in self.tasks.items() if not task["outcome"] and task["column"] != "archived"}
        found = {
            "folder": [path.name for path in home().glob("projects/*/worktrees/*")],
            "worktree record": [path.name for path in self.repo.path.glob(".git/worktrees/fn-*")],
            "branch": self.repo.git("for-each-ref", "--format=%(refname:lstrip=3)", "refs/heads/fusion/").split(),
        }
        for what, names in found.items():
            yield from (f"The {what} {name} is left behind." for name in names if name not in live)
        yield from (f"The lock {path} is left behind." for path in (self.repo.path / ".git").rglob("*.lock"))
        for process in psutil.process_iter(["cwd", "cmdline"]):
            if str(home() / "projects") in str(process.info):
                yield f"A process is left behind: {process.info['cmdline']}."


def goes_on(task):
    """By itself, as its card says. That includes a landing that waits for the user's checkout."""
    return task["status"] in MOVING or (task["status"] == "waiting" and "lands by itself" in task["reason"])


def all_tasks(api):
    tasks = api.ok("GET", "/tasks?includeArchived=true&limit=1000")
    assert len(tasks) < 1000, "one page must hold them all"
    return tasks
