"""The demo's model. It keeps no state: the conversation that it is sent tells it where it is."""

import re
from functools import cache
from typing import Any

import yaml

from fusion.demo.chat_server import Answer, Asked
from fusion.resources import CONFIG
from fusion.text import one_line

_FIRST_LOOK = {"say": "I will read the repository first.", "read": {"path": "README.md"}}


@cache
def scenario() -> dict[str, Any]:
    loaded: dict[str, Any] = yaml.safe_load((CONFIG / "demo.yaml").read_bytes())
    return loaded


class Script:
    def __init__(self, pace: float) -> None:
        self.pace = pace

    def answer(self, asked: Asked) -> Answer:
        if asked.tools & {"submit_step", "submit_subtasks"}:
            return self._say(_planning(asked) if asked.turn else _FIRST_LOOK)
        found = re.match(r'<task id="(\S+)">\n(.*?)\n</task>', asked.prompt, re.DOTALL)
        if not found:
            return Answer("ready")
        task_id, request = found.groups()
        scripted = (each for each in scenario()["tasks"] if each["description"] in request)
        task = next(scripted, None) or _improvised(task_id, request)
        if "submit_plan" in asked.tools:
            turn = {"submit_plan": task["plan"]} if asked.turn else _FIRST_LOOK
        elif "submit_review" in asked.tools:
            turn = _review(task, asked.prompt)
        else:
            turn = task["turns"][min(asked.turn, len(task["turns"]) - 1)]
        return self._say(turn)

    def _say(self, turn: dict[str, Any]) -> Answer:
        return Answer(turn.get("say", ""), [call for call in turn.items() if call[0] != "say"], self.pace)


def _planning(asked: Asked) -> dict[str, Any]:
    script = scenario()["interview"]
    if "submit_subtasks" in asked.tools:
        return {"submit_subtasks": {"subtasks": script["subtasks"]}}
    latest = str([message for message in asked.messages if message["role"] == "user"][-1]["content"])
    answers = re.findall(r"<question>(.*?)</question>\n<answer>(.*?)</answer>", latest, re.DOTALL)
    if len(answers) < len(script["questions"]) and "Questions left" in latest:
        return {"submit_step": {"question": script["questions"][len(answers)]}}
    idea = asked.prompt.removeprefix("<idea>\n").partition("\n</idea>")[0]
    decided = "".join(f"\n- {question} {answer}" for question, answer in answers)
    description = f"{idea}\n\nDecided in the interview:\n{decided}" if answers else idea
    return {"submit_step": {"draft": {"title": one_line(idea, 60), "description": description}}}


def _review(task: dict[str, Any], prompt: str) -> dict[str, Any]:
    _, is_code, diff = prompt.partition("<diff>")
    demand = task.get("reviewer")
    if is_code and demand and demand["wants"] not in diff:
        return {"submit_review": {"verdict": "REVISE", "notes": demand["notes"]}}
    notes = "It does what was asked." if is_code else "The plan covers the request."
    return {"submit_review": {"verdict": "APPROVE", "notes": notes}}


def _improvised(task_id: str, request: str) -> dict[str, Any]:
    """A script cannot do what a visitor types, so it says so and lands the request as a note."""
    path = f"notes/{task_id.lower()}.md"
    summary = "The demo's model is a script and cannot do new work. It writes your request down as a note."
    steps = [{"title": "Write the request down", "details": f"In `{path}`."}]
    return {
        "plan": {"title": f"Note: {one_line(request, 60)}", "summary": summary, "steps": steps, "file_scope": [path]},
        "turns": [
            {"say": summary, "write": {"path": path, "content": f"{request}\n"}},
            {"task_done": {"summary": summary}},
        ],
    }
