"""What the planner, the executor and the reviewers have in common."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from fusion.harness import prompts
from fusion.harness.brief import Brief, NeedsReply
from fusion.harness.tools import A, Arguments, Tool
from fusion.pipeline.run import Run
from fusion.repo.git import Git
from fusion.store import events
from fusion.tasks import authoring, plans
from fusion.text import clipped
from fusion.workflow.outcomes import Ask, Hold

GUIDES = ("AGENTS.md", "CLAUDE.md")
LONGEST_GUIDE = 40_000


def converse(
    run: Run,
    role: str,
    *,
    tools: Sequence[Tool[Any]],
    finish: Tool[A],
    facts: Callable[[], dict[str, Any]] = dict,
    feedback: str | None = None,
    after_change: Callable[[str], None] = lambda action: None,
) -> A:
    """A role that takes `feedback` keeps its conversation from visit to visit. A reviewer starts fresh each time."""
    from fusion.harness.agent import Agent

    task, prompt = run.task, role.replace(" ", "_")
    guides = _guides(run.repository.git.folder, run.target_tip)

    def opening() -> str:
        return prompts.render(f"{prompt}_opening", task=task, plan=plans.of(task), feedback=feedback, **facts())

    brief = Brief(
        role=role,
        key=f"{role} {task.visit if feedback is None else task.context.get('round', '')}",
        request=task.visit,
        instructions=prompts.render(prompt, guides=guides, test_command=run.settings.test_command),
        opening=opening,
        follow_up=feedback or prompts.render("feedback/carry_on"),
        tools=tools,
        finish=finish,
        inbox=partial(authoring.comments_after, task.id),
        spending_since=task.spending_since,
        after_change=after_change,
    )
    with events.acting(actor=role):
        return Agent(run.attempt, run.settings, brief).run()


def accept(result: Arguments) -> str:
    return "Received."


class AskUser(Arguments):
    """Stop until the user has answered one question."""

    question: str

    def headline(self) -> str:
        return self.question


def _ask(call: AskUser) -> str:
    raise NeedsReply(Hold(Ask.ANSWER, call.question.strip() or "The agent needs your word."), "The reply follows.")


ASK_USER = Tool("ask_user", AskUser, _ask)


@lru_cache(16)
def _guides(repository: Path, commit: str) -> dict[str, str]:
    """Read from the target branch, where no agent can rewrite its own rules. One may be a link to the other."""
    git = Git(repository)
    found: dict[str, str] = {}
    for entry in git("ls-tree", "-z", commit, "--", *GUIDES).names:
        mode, _, blob, name = entry.split()
        reply = git.attempt("cat-file", "blob", blob, limit=10 * LONGEST_GUIDE)
        if mode == "120000" and reply.text not in GUIDES:
            reply = git.attempt("cat-file", "blob", f"{commit}:{reply.text}", limit=10 * LONGEST_GUIDE)
        text = clipped(reply.raw.decode("utf-8-sig", "replace").strip(), LONGEST_GUIDE)
        if text and text not in (*GUIDES, *found.values()):
            found[name] = text
    return found
