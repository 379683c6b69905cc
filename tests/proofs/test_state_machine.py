"""A user, an unreliable model and an engine that dies, in any order. The invariants hold after every step."""

import os
import tempfile
from contextlib import ExitStack
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from fusion.demo.chat_server import Answer
from fusion.engine.jobs import Job
from fusion.store.database import transaction
from tests.proofs.mortal import Mortal
from tests.proofs.stage import stage
from tests.support.cast import WRONG_KEY, Part, Trait, own_file
from tests.support.invariants import Invariants, all_tasks, goes_on

RUNS = int(os.environ.get("PROOF_RUNS", "3"))
STEPS = 40
MOST_TASKS = 4

# What is drawn never depends on the board, whose threads keep their own time. A number picks among what is there.
picks = st.integers(0, 11)
parts = st.sampled_from([(), (Trait.LISTS,), (Trait.LISTS, Trait.POLISHES), *((each,) for each in Trait)]).map(
    lambda traits: Part(traits=traits)
)
VERBS = ["pause", "unpause", "retry", "approve-plan", "merge", "close", "archive", "unarchive", "restore"]
COLUMNS = ["triage", "todo", "in-progress", "in-review", "done", "archived"]
PLAN = {"summary": "By hand.", "steps": [{"title": "Do it"}], "fileScope": ["work/*"]}


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        folder = Path(self.stack.enter_context(tempfile.TemporaryDirectory(prefix="fusion-proof-")))
        self.board = self.stack.enter_context(stage(folder / "stage"))
        self.repo, self.checker = self.board.repo, Invariants(self.board)
        self.engine, self.mishaps, self.broken = Mortal(), [], False
        self.stack.callback(lambda: self.engine.kill())
        self.board.model.trouble = lambda task_id, asked: self.mishaps and self.mishaps.pop()

    @initialize(first=st.lists(parts, min_size=2, max_size=2), commits=st.integers(1, 150))
    def begin(self, first, commits):
        for part in first:
            self.board.add(text=part.description)
        self.work(commits)

    # The engine

    @rule(commits=st.sampled_from([1, 2, 3, 5, 8, 13, 21, 34, 55]))
    def work(self, commits):
        """A card that is not moving stays as it is, whatever an earlier attempt goes on to report."""
        still = self._still()
        with transaction():  # A landing that waits for the checkout looks again now.
            Job.update(run_at=0).where(Job.kind == "node").execute()
        self.engine.work(commits)
        assert still - self._still() == set()

    @rule()
    def settle(self):
        self.work(float("inf"))

    @rule(commits=st.integers(1, 30))
    def crash(self, commits):
        self.work(commits)
        self.engine.kill()
        self.engine = Mortal()

    @rule(mishap=st.sampled_from([WRONG_KEY, Answer("I would rather talk.")]))
    def model_misbehaves(self, mishap):
        self.mishaps[:] = [mishap]

    # The user, on the board

    @rule(part=parts, needs=st.none() | picks)
    def add(self, part, needs):
        if len(all_tasks(self.board)) < MOST_TASKS:
            self.board.add(text=part.description, dependencies=[] if needs is None else [self._pick(needs)["id"]])

    @rule(pick=picks, verb=st.sampled_from(VERBS))
    def act(self, pick, verb):
        self._ask(pick, "POST", f"/{verb}", pauses=verb in ("pause", "archive"))

    @rule(pick=picks)
    def take_what_is_offered(self, pick):
        """A card's button works, except in the moment in which the target moves."""
        if offers := [(task["id"], action) for task in all_tasks(self.board) for action in task["actions"]]:
            task_id, action = offers[pick % len(offers)]
            verb, body = ("comments", {"text": "Blue."}) if action == "answer" else (action, {})
            assert self.board.refused(task_id, verb, **body) in ((200, None), (409, "LANDING"))

    @rule(pick=picks, column=st.sampled_from(COLUMNS))
    def move(self, pick, column):
        self._ask(pick, "POST", "/move", {"column": column}, pauses=column in ("triage", "todo", "archived"))

    @rule(pick=picks, how=st.sampled_from(["comments", "send-back", "description", "plan"]))
    def write_to(self, pick, how):
        if how == "description":
            self._ask(pick, "PATCH", "", {"description": self._pick(pick)["description"] + " Please."})
        elif how == "plan":
            self._ask(pick, "PUT", "/plan", PLAN)
        else:
            self._ask(pick, "POST", f"/{how}", {"text": "Blue."})

    @rule(pick=picks, needs=picks)
    def depend(self, pick, needs):
        self._ask(pick, "PATCH", "", {"dependencies": [self._pick(needs)["id"]]})

    @rule(pick=picks, back=picks)
    def rewind(self, pick, back):
        if checkpoints := self.board.ok("GET", f"/tasks/{self._pick(pick)['id']}/checkpoints"):
            self._ask(pick, "POST", "/rewind", {"commit": checkpoints[back % len(checkpoints)]["commit"]}, pauses=True)

    @rule(pick=picks)
    def revert(self, pick):
        if not Part.read(self._pick(pick)["description"]).undoes:  # The cast cannot play the revert of a revert.
            self._ask(pick, "POST", "/revert")

    @rule()
    def restore(self):
        if task_id := min(self.checker.deleted, default=None):
            self.board.do(task_id, "restore")
            self.checker.deleted.remove(task_id)

    @rule(pick=picks)
    def delete(self, pick):
        if len(all_tasks(self.board)) > 1 and (task := self._ask(pick, "DELETE", "", pauses=True)):
            self.checker.deleted.add(task["id"])

    @rule(key=st.sampled_from(["autoMerge", "requirePlanApproval", "enginePaused", "globalPause"]))
    def switch(self, key):
        self.board.set(**{key: not self.board.ok("GET", "/settings")[key]})

    # The user, in the checkout

    @rule()
    def commit_by_hand(self):
        name = f"notes/{len(self.repo.files())}"
        self.repo.write({name: "A note\n"})
        self.repo.git("add", name)
        self.repo.git("commit", "-m", "By hand", name)

    @rule(pick=picks)
    def draft_or_discard(self, pick):
        """The file is one that a task is about to land, or one that it has landed."""
        name, drafts = own_file(self._pick(pick)["id"]), self.checker.drafts
        if drafts.pop(name, None):
            (self.repo.path / name).unlink()
            self.repo.git("checkout", "--", name, check=False)
        else:
            drafts[name] = "Mine\n"
            self.repo.write(drafts)

    @invariant()
    def holds(self):
        self.broken = True
        assert self.checker.always() == []
        self.broken = False

    def teardown(self):
        with self.stack:
            if not self.broken:
                self.board.set(enginePaused=False, globalPause=False)
                for _ in range(2):  # An attempt that was held still may report on a checkout that has since changed.
                    self.settle()
                assert self.checker.at_rest() == []

    def _pick(self, pick):
        tasks = all_tasks(self.board)
        return tasks[pick % len(tasks)]

    def _ask(self, pick, method, path, body=None, *, pauses=False):
        """A request is either done, or refused with nothing changed."""
        before = self._pick(pick)
        status, reply = self.board.call(method, f"/api/tasks/{before['id']}{path}", body or {})
        if status != 200:
            assert (status == 409 or reply["code"] == "DEPENDENCY_CYCLE") and self._pick(pick) == before, reply
            return None
        self.checker.steered.add(before["id"])
        if pauses:
            self.checker.paused.add(before["id"])
        return reply

    def _still(self):
        tasks = (task for task in all_tasks(self.board) if not goes_on(task))
        return {(task["id"], task["status"], task["node"], task["reason"], task["commit"]) for task in tasks}


def test_the_invariants_hold_whatever_happens_in_whatever_order():
    # A run takes seconds and its threads never interleave the same way twice, so a failure is shown unshrunk.
    chosen = settings(
        max_examples=RUNS, stateful_step_count=STEPS, phases=[Phase.generate], suppress_health_check=list(HealthCheck)
    )
    run_state_machine_as_test(Life, settings=chosen)
