import random
import time

from fusion.demo.chat_server import Refusal
from fusion.engine.jobs import Job
from fusion.store.database import open_database
from tests.support.cast import WRONG_KEY, Part, Trait, set_stage
from tests.support.invariants import Invariants, all_tasks

AT_ONCE = 6
GROUP = 10  # Neighbours share a list and a seat, so those that are at work together collide.
DEPENDENT = 0.08
REQUESTS_A_TASK = 6  # A little under the mean, so that the last kill still finds work to cut off.
MIX = {
    (): 36,
    (Trait.LISTS,): 30,
    (Trait.LISTS, Trait.POLISHES): 4,
    (Trait.POLISHES,): 6,
    (Trait.YIELDS,): 9,
    (Trait.INSISTS,): 6,
    (Trait.REJECTED,): 3,
    (Trait.RETHOUGHT,): 1,
    (Trait.BREAKS,): 2,
    (Trait.ASKS,): 2,
    (Trait.IDLES,): 1,
}
NEVER_LAND = {Trait.REJECTED, Trait.RETHOUGHT, Trait.BREAKS, Trait.ASKS, Trait.IDLES}

ERROR_RATE = 0.04
HANG_UP = object()
ERRORS = [
    *3 * [Refusal(429, {"message": "Slow down"}, {"Retry-After": "1"})],
    *3 * [Refusal(529, {"message": "Overloaded"})],
    *3 * [Refusal(500, {"message": "It broke"})],
    *3 * [HANG_UP],
    WRONG_KEY,
]


class Soak:
    def __init__(self, server, seed, seconds):
        self.server, self.cast, self.invariants = server, server.model, Invariants(server)
        self.random, self.weather = random.Random(seed), random.Random(f"provider {seed}")
        self.started = time.monotonic()
        self.deadline = self.started + seconds
        self.errors, self.jobs_cut_off, self.figures = 0, [], {}
        self.cast.trouble = self._provider_error

    def run(self, tasks, kills):
        """Returns the violations."""
        self.server.start()
        open_database()
        set_stage(self.server, maxConcurrent=AT_ONCE, enginePaused=True)
        self._add(tasks)
        self.server.set(enginePaused=False)
        for requests in sorted(self.random.randrange(tasks * REQUESTS_A_TASK) for _ in range(kills)):
            if self._wait(requests):
                self._kill()
        late = [] if self._wait(float("inf")) else ["The board did not come to rest in time."]
        violations = [*late, *self.invariants.at_rest(), *self._wrong_landings()]
        if "Traceback" in self.server.log:
            violations.append("The server's log has a traceback.")
        self._count()
        return violations

    def _add(self, count):
        added = []
        for number, traits in enumerate(self.random.choices(list(MIX), list(MIX.values()), k=count)):
            needs = [self.random.choice(added[-GROUP:])] if added and self.random.random() < DEPENDENT else []
            added.append(self.server.add(text=Part(number // GROUP, traits).description, dependencies=needs))

    def _provider_error(self, task_id, asked):
        if self.weather.random() >= ERROR_RATE:
            return None
        self.errors += 1
        if (error := self.weather.choice(ERRORS)) is HANG_UP:
            raise ConnectionError
        return error

    def _wait(self, requests):
        """Until the model has had so many requests, or the board is at rest. Returns whether that was in time."""
        work = Job.select().where(Job.attempt.is_null(False) | (Job.kind.in_(["node", "tidy"]) & ~Job.blocked))
        while len(self.cast.requests) < requests and work.exists() and time.monotonic() < self.deadline:
            time.sleep(0.05)
        return time.monotonic() < self.deadline

    def _kill(self):
        time.sleep(self.random.uniform(0, 0.4))  # Or every kill would come just after a model request.
        self.server.kill()
        self.jobs_cut_off.append([job.phase for job in Job.select().where(Job.attempt.is_null(False))])
        self.server.start()

    def _wrong_landings(self):
        for task in all_tasks(self.server):
            if task["outcome"] == "closed":
                yield f"{task['id']} was closed, and nobody asked for that."
            if task["outcome"] == "landed" and NEVER_LAND & set(Part.read(task["description"]).traits):
                yield f"{task['id']} landed, and should not have: {task['description']}"

    def _count(self):
        tasks = all_tasks(self.server)
        said = [event["text"] for task in tasks for event in self.invariants.timeline(task["id"])]
        self.figures = {
            "Tasks": len(tasks),
            "Landed": sum(task["outcome"] == "landed" for task in tasks),
            "Waiting for a person": sum(task["status"] in ("waiting", "failed") for task in tasks),
            "Waiting behind one of those": sum(task["status"] == "queued" for task in tasks),
            "Kills": len(self.jobs_cut_off),
            "Kills that cut off a job": sum(map(bool, self.jobs_cut_off)),
            "Kills that cut off a landing": sum("land" in phases for phases in self.jobs_cut_off),
            "Model requests": len(self.cast.requests),
            "Provider errors": self.errors,
            "Landings that met a conflict": sum(text.startswith("It conflicts") for text in said),
            "Landings that were red with the target": sum(text.startswith("Combined with") for text in said),
            "Moves of the target, each tested again": self.invariants.moves,
            "Seconds": round(time.monotonic() - self.started),
        }
