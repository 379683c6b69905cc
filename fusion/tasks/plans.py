"""A task's plan, and the PROMPT.md that it makes together with the user's words."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from textwrap import indent
from typing import Any

from fusion.tasks.models import Task
from fusion.text import one_line


@dataclass(frozen=True)
class Step:
    title: str
    details: str = ""
    after: tuple[int, ...] | None = None  # The numbers of the steps that it needs. None: all before it.


@dataclass(frozen=True)
class Plan:
    summary: str
    steps: tuple[Step, ...]
    file_scope: tuple[str, ...] = ()
    acceptance_criteria: tuple[str, ...] = ()

    def as_markdown(self) -> str:
        steps = [
            f"{number}. **{one_line(step.title, 200)}**\n{indent(step.details.strip(), '   ')}".rstrip()
            for number, step in enumerate(self.steps, 1)
        ]
        sections = {
            "Summary": [self.summary.strip()],
            "Steps": steps,
            "File scope": [f"- `{entry}`" for entry in self.file_scope],
            "Acceptance criteria": [f"- {criterion}" for criterion in self.acceptance_criteria],
        }
        return "\n\n".join(f"## {name}\n\n" + "\n".join(lines) for name, lines in sections.items() if lines)


def of(task: Task) -> Plan | None:
    return from_data(task.plan) if task.plan else None


def from_data(stored: Mapping[str, Any]) -> Plan:
    steps = tuple(Step(**step) for step in stored["steps"])
    return Plan(stored["summary"], steps, tuple(stored["file_scope"]), tuple(stored["acceptance_criteria"]))


def attach(task: Task, plan: Plan | None, title: str = "") -> None:
    """The caller saves the task. One without a title gets the plan's."""
    task.plan, task.scope, task.step = (asdict(plan), list(plan.file_scope), 0) if plan else (None, [], 0)
    if plan and not task.title:
        task.title = one_line(title) or one_line(plan.summary, 72).rstrip(".")


def prompt_md(task: Task) -> str:
    plan = of(task)
    parts = [f"# {task.id}: {task.headline}", "## Request", task.description, *([plan.as_markdown()] if plan else [])]
    return "\n\n".join(parts) + "\n"
