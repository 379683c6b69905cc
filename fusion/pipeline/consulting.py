"""A conversation with a model about a project, for a job that is not a task's node.

A feature declares a kind of job, adds it to `wiring.JOB_KINDS`, and begins it in the transaction that makes it due:

    def research(run: Consulting) -> Conclusion:
        report = run.ask("researcher", lambda: question, finish=Tool("submit_report", Report, agents.accept))
        return lambda: store(report)  # Called in the transaction that ends the job.

    JOB_KIND = consulting.job_kind("research", research)
    consultations.begin("research", f"research-{row.id}", project.id)

The subject names the job, its transcript and its spending, so it is unique and fit for a file's name. From
`tasks.consultations` a page gets its status, activity and reason (`standings`), and the verbs `retry` and `cancel`.

It is held to what a task's agent is: model lanes and the fallback, ACP agents, a provider's back-off, the shared
budgets, a task's budget of its own, the repository's rules, skills and MCP servers, and both pauses. It takes none of
the tasks' slots. After a pause, a wait or a crash the function runs again from its top: an `ask` that had finished
returns the same result with no call, and one that had not goes on from its last turn. So store results in the
conclusion, or under `run.attempt.transaction()` in a way that bears repeating. Any error becomes a sentence.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from typing import Any

from peewee import ModelSelect

from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Attempt, Job
from fusion.harness import dispatch, prompts, read_tools
from fusion.harness.brief import Brief
from fusion.harness.failures import Postponed
from fusion.harness.tools import A, Tool
from fusion.pipeline import agents, enclosures, extras, workplaces
from fusion.pipeline.jobs import ASKS, LONGEST_REASON
from fusion.pipeline.planning import NAMES_IN_PROMPT
from fusion.pipeline.run import ProjectRun
from fusion.repo.files import CommitFiles
from fusion.store import events
from fusion.store.changes import Change, announce
from fusion.store.projects import Project
from fusion.tasks import consultations, lanes
from fusion.tasks.consultations import Consultation
from fusion.tasks.gate import Gate
from fusion.text import clipped
from fusion.workflow.outcomes import Ask, Hold


class Consulting(ProjectRun):
    def __init__(self, attempt: Attempt) -> None:
        self.subject = attempt.job.subject
        self.prompt: Callable[[], str] = str  # Of the latest `ask`, for `extras.SOURCES` to know what it is about.
        self._stored = Consultation.get_by_id(self.subject)
        super().__init__(attempt, Project.get_by_id(self._stored.project_id))

    @cached_property
    def files(self) -> CommitFiles:
        return CommitFiles(self.repository.git, self.target_tip)

    def overview(self) -> str:
        """The repository's files, as many as suit a prompt."""
        return read_tools.overview(self.files.names, NAMES_IN_PROMPT)

    def ask(
        self,
        role: str,
        prompt: Callable[[], str],
        *,
        finish: Tool[A],
        tools: Sequence[Tool[Any]] = (),
        files: enclosures.Files = (),
        key: str = "",
        follow_up: str = "",
        sealed: bool = False,
        more: extras.Extras | None = None,
    ) -> A:
        """What the model hands to `finish`. Its instructions are config/prompts/ROLE.md.

        It reads the target's tip, and has `tools` besides. A `key` tells apart one role's conversations in one job.
        Each `begin` starts a new conversation from `prompt`, except that with a `follow_up` the earlier one of the
        same role and key goes on and is told that. `prompt` must still say everything: it may have to start anew.
        One that is `sealed` gets nothing of the project: no files, rules, skills, MCP servers or other extras.
        `more` is added last, so its limits hold for all the rest.
        """
        lane, request, self.prompt = self._stored.model_lane.partition(" ")[0], self._stored.request, prompt
        name = role.replace(" ", "_")
        readers = [enclosures.reader(lambda: files)] if files else []
        adding = nullcontext(extras.Extras()) if sealed else extras.for_agent(self, role, lane)
        with events.acting(actor=role), adding as added:
            brief = Brief(
                role=role,
                key=f"{role} {key}" if follow_up else f"{role} {key} {request}",
                request=request,
                instructions=prompts.render(name) if sealed else agents.instructions_of(self, name),
                opening=lambda: f"{prompt()}\n\n{enclosures.enclosed(files)}".strip(),
                follow_up=follow_up,
                tools=tools if sealed else [*read_tools.for_commit(self.files), *tools, *readers],
                finish=finish,
                inbox=lambda after: [],
                exhibit=partial(enclosures.exhibit, lambda: files),
                spending_since=self._stored.spending_since,
            )
            reading = partial(workplaces.for_reading, self, self.target_tip)
            workplace = partial(workplaces.empty, self) if sealed else reading
            settings = lanes.settings_needed(self.settings, self._stored.model_lane)
            brief = (more or extras.Extras()).added_to(added.added_to(brief))
            return dispatch.run(self.attempt, settings, brief, workplace)


def job_kind(
    name: str,
    work: Callable[[Consulting], Conclusion | None],
    *,
    failed: Callable[[Job, str], None] = lambda job, reason: None,
    most_at_once: int = 4,
) -> JobKind:
    """`failed` is for a feature that has more to store, in the transaction that records a failure."""

    def fail(job: Job, reason: str, ask: Ask = Ask.ERROR) -> None:
        consultations.hold(job, ask, clipped(reason, LONGEST_REASON))
        failed(job, reason)

    def run(attempt: Attempt) -> Conclusion | None:
        try:
            return work(Consulting(attempt))
        except tuple(ASKS) as error:
            return partial(fail, attempt.job, str(error), ASKS[type(error)])
        except Hold as held:
            advice = " Try again to refuse it, or set acpPermissions to allow." if held.ask is Ask.PERMISSION else ""
            return partial(fail, attempt.job, f"{held.reason.rstrip('.')}.{advice}", held.ask)
        except Postponed as postponed:
            return partial(consultations.postpone, attempt.job.subject, postponed.until)

    return JobKind(name, run, fail, _admit, most_at_once=most_at_once)


def _admit(due: "ModelSelect[Job]", now: float) -> Job | None:
    for first in list(due.select(Job.project_id, Job.need).distinct()):
        if not Gate(Project.get_by_id(first.project_id), now).consulting_obstacle(first.need):
            job: Job = due.where(Job.project_id == first.project_id, Job.need == first.need).order_by(Job.id).get()
            announce(Change(job.project_id, job.subject, chatter=True))
            return job
    return None
