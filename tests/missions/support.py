"""A mission whose features each make a file, and a validator that really looks for it."""

import re

from fusion.demo.chat_server import Answer
from tests.support.model import Script, bash, call, done, plan


def feature(name):
    return {"title": f"Make {name}", "acceptanceCriteria": f"- The file {name} says right"}


def verdict(said, notes="Seen.", **cited):
    given = {"assertion": 1, "verdict": said, "notes": notes, "evidence": [cited] if cited else []}
    return call("submit_verdicts", verdicts=[given])


def honest(asked):
    if asked.messages[-1]["role"] != "tool":
        return call("run", command=f"cat {re.search('1. The file (.*) says', asked.prompt)[1]}")
    label, output = re.match(r"(?s)\[Run (\w+):.*?\]\n(.*)", asked.messages[-1]["content"]).groups()
    return verdict("pass" if output == "right" else "fail", f"It says {output}.", run=label, quote=output)


class Builders:
    """`wrong` gives, by file, how many tasks get it wrong before one gets it right."""

    def __init__(self, board, wrong=()):
        self.board, self.wrong, self.validator, self.validations = board, dict(wrong), honest, []
        self.script = Script([self._build], [lambda asked: plan(self._file(asked))])
        self._others, board.model.server.answer = board.model.server.answer, self._answer

    def create(self, *slices, **fields):
        listed = [{"title": f"Slice {n}", "features": list(map(feature, names))} for n, names in enumerate(slices, 1)]
        tree = {"title": "Files", "workflowId": "builtin:quick-fix", "milestones": [{"title": "All", "slices": listed}]}
        return self.board.ok("POST", "/missions", {**tree, "start": True, **fields})

    def mission(self):
        return self.board.ok("GET", "/missions/1")

    def part(self, number):
        return self.board.ok("GET", f"/missions/1/parts/{number}")

    def do(self, path, **body):
        return self.board.ok("POST", f"/missions/1/{path}", body)

    def purposes(self, number):
        return [each["purpose"] for each in self.part(number)["tasks"]]

    def _answer(self, asked) -> Answer:
        if "submit_verdicts" in asked.tools:
            self.validations.append(asked)
            return self.validator(asked)
        return self._others(asked) if "submit_step" in asked.tools else self.script.answer(asked)

    def _file(self, asked):
        return re.search(r"The file (\w+) says", asked.prompt)[1]

    def _build(self, asked):
        if asked.turn:
            return done()
        name = self._file(asked)
        failed = re.search(r"It says wrong(\d)", asked.prompt)
        tries = int(failed[1]) + 1 if failed else 1
        return bash(f"echo {f'wrong{tries}' if tries <= self.wrong.get(name, 0) else 'right'} > {name}")
