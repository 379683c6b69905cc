"""Tasks with traits, a repository for them, and a model that plays them from the conversation alone.

The model counts nothing, since a request is repeated after a kill. Its commands can run twice for the same reason.
"""

import re
import sys
import time
from dataclasses import dataclass
from enum import StrEnum
from json import JSONDecodeError

from fusion.demo.chat_server import Answer, Refusal
from fusion.sandbox import choice
from tests.support.model import Model, bash, call, done, plan, review

TEST_COMMAND = "sh check.sh"
CHECK = """\
test ! -e broken || exit 1
test -z "$(ls seats | cut -d. -f1 | uniq -d)" || exit 2
"""
QUESTION = "Which colour should it be?"
WRONG_KEY = Refusal(401, {"message": "No such key"})
WORKED = "worked"


class Trait(StrEnum):
    LISTS = "lists"  # Adds a line to its group's list, which its plan does not mention, so it conflicts.
    POLISHES = "polishes"  # The reviewer asks for one change.
    YIELDS = "yields"  # Takes its group's one seat: green alone, red together. Gives it up when told.
    INSISTS = "insists"  # The same, but never gives it up.
    REJECTED = "rejected"  # No change satisfies the reviewer.
    RETHOUGHT = "rethought"  # The reviewer rejects every approach.
    BREAKS = "breaks"  # Never passes the tests.
    ASKS = "asks"  # Does nothing before it has an answer.
    IDLES = "idles"  # Claims success and changes nothing.


@dataclass(frozen=True)
class Part:
    """What one task is to do. Its description says all of it."""

    group: int = 0
    traits: tuple[Trait, ...] = ()
    undoes: str = ""  # Fusion words the description of a revert.

    @property
    def description(self):
        return f"Play in group {self.group}: [{' '.join(self.traits)}]"

    @classmethod
    def read(cls, text):
        if revert := re.search(r"Undo (FN-\d+) \(commit", text):
            return cls(undoes=revert[1])
        found = re.search(r"Play in group (\d+): \[(.*?)\]", text)
        return cls(int(found[1]), tuple(map(Trait, found[2].split())))

    @property
    def list_file(self):
        return f"lists/{self.group}"

    def files(self, task_id):
        """Those that hold the task's id once it has landed."""
        return {own_file(task_id), *([self.list_file] if Trait.LISTS in self.traits else [])}

    def seat(self, task_id):
        return f"seats/{self.group}.{task_id}"


def own_file(task_id):
    return f"work/{task_id}"


def set_stage(api, **settings):
    api.repo.commit({"check.sh": CHECK, "seats/.keep": "", "lists/.keep": "", "work/.keep": ""})
    unconfined = {"allowUnsandboxed": True} if choice.in_force().problem else {}
    api.set(testCommand=TEST_COMMAND, **unconfined, **settings)


class Cast(Model):
    def __init__(self):
        super().__init__()
        self.trouble = lambda task_id, asked: None  # What it returns replaces the answer.
        self.requests = []
        self.last_answer, self.key_refused_at = {}, []  # For the checker. No answer depends on them.
        self._print_error, self.server.handle_error = self.server.handle_error, self._handle_error

    def answer(self, asked):
        task_id, part = re.search(r'<task id="(\S+)">', asked.prompt)[1], Part.read(asked.prompt)
        self.requests.append(asked.raw)
        self.last_answer[task_id] = answer = self.trouble(task_id, asked) or _play(task_id, part, asked)
        if answer is WRONG_KEY:
            self.key_refused_at.append(time.time())
        return answer

    def _handle_error(self, request, address):
        if not isinstance(sys.exception(), JSONDecodeError | ConnectionError):  # A kill can cut a request short.
            self._print_error(request, address)


def _play(task_id, part, asked) -> Answer:
    if "submit_plan" in asked.tools:
        return plan(own_file(task_id))
    if "submit_review" in asked.tools:
        return _judge(part, asked.prompt.partition("<diff>")[2])
    heard = [str(message["content"]) for message in asked.messages if message["role"] != "assistant"]
    if Trait.IDLES in part.traits or heard[-1].strip() == WORKED:
        return done()
    if Trait.ASKS in part.traits and not any("The user wrote" in text for text in heard):
        return call("ask_user", question=QUESTION)
    return bash(" && ".join([*_commands(task_id, part, heard), f"echo {WORKED}"]))


def _judge(part, diff):
    if diff and Trait.RETHOUGHT in part.traits:
        return review("RETHINK", "Find another way.")
    if diff and (Trait.REJECTED in part.traits or (Trait.POLISHES in part.traits and "+polished" not in diff)):
        return review("REVISE", "Polish it.")
    return review("APPROVE")


def _commands(task_id, part, heard):
    if part.undoes:
        yield f"rm -f {own_file(part.undoes)} seats/*.{part.undoes}"
        yield f"find lists -type f -exec sed -i '/^[<=>|]/d; /^{part.undoes}$/d' {{}} +"
        return
    own, revisions = own_file(task_id), sum("Polish it." in text for text in heard)
    yield f"(test -s {own} || echo {task_id} > {own})"  # A conflict fixer has not heard of earlier revisions.
    if revisions:
        yield f"echo {task_id} > {own}"
        yield f"printf 'polished\\n%.0s' $(seq {revisions}) >> {own}"
    if Trait.LISTS in part.traits:
        # Both sides of a conflict are kept, and its markers dropped.
        yield f"echo {task_id} >> {part.list_file}"
        yield f"lines=$(grep -v '^[<=>|]' {part.list_file} | sort -u) && echo \"$lines\" > {part.list_file}"
    if Trait.YIELDS in part.traits and any("The tests fail" in text for text in heard):
        yield f"rm -f {part.seat(task_id)}"
    elif {Trait.YIELDS, Trait.INSISTS} & set(part.traits):
        yield f"echo {task_id} > {part.seat(task_id)}"
    if Trait.BREAKS in part.traits:
        yield "touch broken"
