"""What the planner, the executor and the reviewers have in common."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from fusion.harness import dispatch, personas, prompts
from fusion.harness.brief import Brief, NeedsReply
from fusion.harness.skills import catalog
from fusion.harness.tools import A, Arguments, Tool
from fusion.pipeline import enclosures, extras, workplaces
from fusion.pipeline.run import ProjectRun, Run
from fusion.pipeline.visit import Assignment
from fusion.repo.git import Git
from fusion.store import events
from fusion.tasks import attachments, lanes, plans, shares
from fusion.tasks.models import family
from fusion.text import clipped
from fusion.workflow.outcomes import Ask, Hold

GUIDES = ("AGENTS.md", "CLAUDE.md")
LONGEST_GUIDE = 40_000


def converse(
    run: Run,
    role: str,
    *,
    at: str | None,
    tools: Sequence[Tool[Any]],
    finish: Tool[A],
    facts: Callable[[], dict[str, Any]] = dict,
    feedback: str | None = None,
    after_change: Callable[[str], None] = lambda action: None,
    key: str = "",
    most_turns: int | None = None,
    assignment: Assignment | None = None,
) -> A:
    """`at` is the commit that it reads. With none, it works in the task's worktree.

    A role that takes `feedback` keeps its conversation from visit to visit. A reviewer starts fresh each time.
    """
    task, prompt = run.task, role.replace(" ", "_")

    lane = lanes.next_lane(task)
    settings = lanes.settings_for(run.settings, lanes.choices(task), lane)
    settings = replace(settings, max_turns=min(settings.max_turns, most_turns or settings.max_turns))
    if feedback is None or lane == "conflict_fixer":
        key = key or str(task.visit)
    step = task.context.get("step")
    thread = [task.context.get("round", ""), task.cursor if assignment else "", str(step["visit"]) if step else ""]

    def opening() -> str:
        own = prompts.render(f"{prompt}_opening", task=task, plan=plans.of(task), feedback=feedback, **facts())
        asked = prompts.render("assignment", task=task, step=step, prompt=assignment and assignment.prompt)
        return "\n\n".join(filter(None, (own, enclosures.opening(task), asked)))

    brief = Brief(
        role=role,
        key=f"{role} {key or ' '.join(filter(None, thread))}",
        request=task.visit,
        instructions="\n\n".join([instructions_of(run, prompt), *_character(run, assignment)]),
        opening=opening,
        follow_up=feedback or prompts.render("feedback/carry_on"),
        tools=[*tools, *enclosures.tools(run, role)],
        finish=finish,
        inbox=partial(enclosures.inbox, task),
        spending_since=task.spending_since,
        spends_with=family(task),
        after_change=after_change,
        may_just_stop=at is None,
        allowed=task.context.get("allowed", ()),
        exhibit=partial(enclosures.exhibit, partial(attachments.of, task)),
        idle_tools=partial(enclosures.idle_tools, task, role),
    )
    # A child is held to the tools that it is given, and an ACP agent brings its own.
    workplace = None if role == "child" else partial(workplaces.opened, run, at)
    with events.acting(actor=role), extras.for_agent(run, role, lane) as added:
        return dispatch.run(run.attempt, settings, added.added_to(brief), workplace)


def _character(run: Run, assignment: Assignment | None) -> Iterator[str]:
    """Who the workflow says that the agent is, and the skill that it is to follow."""
    if name := lanes.agent(run.task):
        if not (persona := personas.find(run.project.id, name)):
            raise Hold(Ask.ERROR, f"The workflow names the agent {name}, and there is none of that name.")
        yield persona.instructions
    if assignment and assignment.skill:
        known = catalog.at(run.repository, run.target_tip, run.settings).on
        if not (skill := next((each for each in known if each.name.lower() == assignment.skill.lower()), None)):
            raise Hold(Ask.ERROR, f"The workflow needs the skill {assignment.skill}, which is missing or turned off.")
        yield f"Follow the skill {skill.name}:\n\n{skill.body}"


def instructions_of(run: ProjectRun, prompt: str) -> str:
    """A project's own prompt is plain text, never a template. The repository's rules follow it either way."""
    default = prompts.render(prompt, test_command=run.settings.test_command)
    own = getattr(run.settings, f"{prompt}_prompt", "") or "{default}"
    guides, layout = _guides(run.repository.git.folder, run.target_tip), ""
    if members := [each.path for each in run.project.members]:
        landed = shares.landed_in(run.task) if isinstance(run, Run) else []
        layout = prompts.render("workspace", members=members, landed=landed) + "\n"
        guides = _loose_guides(Path(run.project.path))
        for member in members:
            guides |= _guides(run.repository.git.folder, run.target_tip, f"{member}/")
    rules = layout + prompts.render("guides", guides=guides)
    return f"{own.replace('{default}', default)}\n\n{rules}".strip()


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


def _loose_guides(folder: Path) -> dict[str, str]:
    """Those in a workspace's own folder, which no agent can write either."""
    texts = {name: (folder / name).read_text("utf-8-sig", "replace") for name in GUIDES if (folder / name).is_file()}
    firsts = {text.strip(): name for name, text in reversed(texts.items())}
    return {name: clipped(text, LONGEST_GUIDE) for text, name in firsts.items() if text}


@lru_cache(128)
def _guides(repository: Path, commit: str, prefix: str = "") -> dict[str, str]:
    """Read from the target branch, where no agent can rewrite its own rules. One may be a link to the other."""
    git = Git(repository)
    found: dict[str, str] = {}
    for entry in git("--literal-pathspecs", "ls-tree", "-z", commit, "--", *(prefix + each for each in GUIDES)).names:
        mode, _, blob, name = entry.split(maxsplit=3)
        reply = git.attempt("cat-file", "blob", blob, limit=10 * LONGEST_GUIDE)
        if mode == "120000" and reply.text not in GUIDES:
            reply = git.attempt("cat-file", "blob", f"{commit}:{prefix}{reply.text}", limit=10 * LONGEST_GUIDE)
        text = clipped(reply.raw.decode("utf-8-sig", "replace").strip(), LONGEST_GUIDE)
        if text and text not in (*GUIDES, *found.values()):
            found[name] = text
    return found
