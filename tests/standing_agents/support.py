import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from fusion import wiring
from fusion.engine.engine import Engine
from fusion.engine.jobs import Job
from fusion.engine.schedules import Schedule
from fusion.store.database import db, transaction
from tests.support.model import call

FREE = dict.fromkeys(("tasks", "delegation", "steering"), "allow")


def rest(summary="Nothing more to do."):
    return call("heartbeat_done", summary=summary)


def write(to, text="Hello.", **more):
    return call("mail_send", to=to, text=text, **more)


class Team:
    """Agents on a board. Each has answers for its heartbeats: one list a heartbeat, or a function of the request."""

    def __init__(self, board):
        self.board, self.answers, self.asked, self._tasks = board, {}, [], board.model.server.answer
        board.model.server.answer = self._answer

    def add(self, name, *beats, **fields):
        agent = self.board.ok("POST", "/agents", {"name": name, "role": "engineer", **fields})
        self.answers[agent["slug"]] = list(beats)
        return agent["id"]

    def _answer(self, asked):
        if "heartbeat_done" not in asked.tools:
            return self._tasks(asked)
        slug = re.search(r"\(([\w-]+)\), a standing agent", asked.raw)[1]
        self.asked.append((slug, asked))
        beats = self.answers[slug]
        if beats and callable(beats[0]):
            return beats[0](asked)
        number = len(self.openings(slug)) - 1
        turns = beats[number] if number < len(beats) else []
        return turns[asked.turn] if asked.turn < len(turns) else rest()

    def openings(self, slug):
        return [asked.prompt for each, asked in self.asked if each == slug and not asked.turn]

    def results(self, slug):
        """Of the tools, in its latest heartbeat."""
        return results([asked for each, asked in self.asked if each == slug][-1])

    def agent(self, agent_id):
        return self.board.ok("GET", f"/agents/{agent_id}")

    def change(self, agent_id, **fields):
        return self.board.ok("PATCH", f"/agents/{agent_id}", fields)

    def do(self, agent_id, verb, **body):
        return self.board.ok("POST", f"/agents/{agent_id}/{verb}", body)

    def runs(self, agent_id):
        return [(each["trigger"], each["status"]) for each in self.board.ok("GET", f"/agents/{agent_id}/runs")][::-1]

    def mail(self, to, text="Hello."):
        return self.board.ok("POST", "/mail", {"to": to, "text": text})

    def give(self, agent_id, script):
        return self.do(agent_id, "tasks", description=self.board.model.learn(script))["id"]

    def pending(self):
        return self.board.ok("GET", "/approvals?pending")[::-1]

    def decide(self, approval, verb, **body):
        return self.board.call("POST", f"/api/approvals/{approval['id']}/{verb}", body)

    def ring(self):
        """Let the timers come due."""
        with transaction():
            Job.update(run_at=0).where(Job.subject.in_(Schedule.select(Schedule.key))).execute()
        self.board.settle()

    def restart(self):
        self.board.engine = Engine(wiring.JOB_KINDS)


def results(asked):
    return [str(each["content"]) for each in asked.messages if each["role"] == "tool"]


def at_once(count, act):
    """The results of `act` in that many threads, which start together."""
    ready = threading.Barrier(count)

    def run(number):
        ready.wait()
        with closing(db):
            return act(number)

    with ThreadPoolExecutor(count) as pool:
        return list(pool.map(run, range(count)))
