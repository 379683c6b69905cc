"""The job of a run: gather what there is to read, ask the model, and keep what has evidence."""

import hashlib
import time
from functools import partial

from fusion.engine.engine import Conclusion
from fusion.harness import prompts
from fusion.harness.tools import Arguments, Tool
from fusion.insights import history, repeats, runs
from fusion.insights.findings import Checker, Finding, SubmitInsights
from fusion.insights.models import Insight, InsightRun, RunOutcome
from fusion.insights.schemas import Plain
from fusion.memory import recall
from fusion.pipeline import consulting
from fusion.pipeline.consulting import Consulting
from fusion.store import events

MEMORY_BUDGET = 12_000
MOST_KNOWN = 150
NOTHING_NEW = "Nothing has changed in the code, the tasks or memory since the last run, so no model was asked."


class ReadTask(Arguments):
    """Read a task's description and timeline, its reviewers' objections and the output of its failed tests."""

    id: Plain

    def headline(self) -> str:
        return self.id


def look(job: Consulting) -> Conclusion:
    run = runs.find(runs.id_in(job.subject))
    memory, past = recall.digest(job.project, MEMORY_BUDGET), history.of(job.project, time.time())
    if not run.basis:  # A conversation that goes on after a pause has only read what there was at its start.
        basis = hashlib.sha256(ascii((job.target_tip, past.last_event, memory)).encode()).hexdigest()
        if run.scheduled and basis == _last_basis(run):
            return partial(runs.end, run, RunOutcome.SKIPPED, NOTHING_NEW)
        with job.attempt.transaction():
            run.basis = basis
            run.save()

    def opening() -> str:
        known = Insight.select().where(Insight.project == job.project).order_by(Insight.last_found_at.desc())
        facts = {"memory": memory, "history": past.text, "known": list(known.limit(MOST_KNOWN))}
        return prompts.render("analyst_opening", focus=run.focus, files=job.overview(), **facts)

    checker = Checker(job.project, job.files, memory)
    submitted = job.ask(
        "analyst",
        opening,
        finish=Tool("submit_insights", SubmitInsights, checker.accept),
        tools=[Tool("read_task", ReadTask, lambda call: history.of_task(job.project, call.id))],
    )
    supported = [each for each in map(checker.sifted, submitted.insights) if each.has_evidence]
    run.dropped = len(submitted.insights) - len(supported)
    return partial(_keep, run, submitted.summary, repeats.recognised(job.project, supported))


def _last_basis(run: InsightRun) -> str | None:
    """A run with a focus has not looked at everything."""
    whole = (InsightRun.project == run.project_id, InsightRun.outcome == RunOutcome.DONE, InsightRun.focus == "")
    found: str | None = InsightRun.select(InsightRun.basis).where(*whole).order_by(InsightRun.id.desc()).scalar()
    return found


def _keep(run: InsightRun, summary: str, findings: list[Finding]) -> None:
    run.added = [repeats.store(run.project, each) for each in findings if not each.known]
    run.repeated = [repeats.store(run.project, each) for each in findings if each.known]
    runs.end(run, RunOutcome.DONE, summary)
    events.record("insights:found", run.result, run.project_id, run.subject, added=run.added, repeated=run.repeated)


JOB_KIND = consulting.job_kind(runs.JOB, look)
