"""The job that takes a run through its phases. Each stores its work with the next phase, so a restart goes on there."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

from peewee import ModelSelect

from fusion.engine.engine import Conclusion, JobKind
from fusion.engine.jobs import Job
from fusion.errors import FusionError
from fusion.pipeline import consulting
from fusion.pipeline.consulting import Consulting
from fusion.research import asking, fetching, gathering, overview, runs, sources, together
from fusion.research.models import SUBJECT, WAITING, Phase, ResearchRun, RunStatus, SourceStatus
from fusion.stop import OutOfTime, Stopped
from fusion.store import events
from fusion.tasks.consultations import Consultation
from fusion.text import counted
from fusion.workflow.outcomes import Ask


class Conductor:
    def __init__(self, work: Consulting) -> None:
        self.work, self.settings, self.stop = work, work.settings, work.attempt.stop
        self.run, self._counted_until = _run_of(work.attempt.job), time.monotonic()

    def conduct(self) -> Conclusion:
        with self._storing() as run:
            if run.status in WAITING:
                runs.move(run, RunStatus.RUNNING, "Started.")
                self._enter(Phase.PLANNING, "Planning the searches.")
        steps = {
            Phase.PLANNING: self._plan,
            Phase.SEARCHING: self._search,
            Phase.FETCHING: self._fetch,
            Phase.SYNTHESIZING: self._synthesize,
        }
        limit = self.settings.research_timeout
        with self._time_limit(limit - run.seconds):
            while self.run.phase != Phase.FINALIZING:
                steps[Phase(self.run.phase or "")]()
        return partial(self._finalize, limit)

    def _plan(self) -> None:
        queries = asking.plan(self.work, self.run)
        with self._storing():
            self._search_for(queries)

    def _search(self) -> None:
        harvest = gathering.search(self.work, self.run)
        with self._storing() as run:
            for trouble in harvest.troubles:
                runs.note(run, "warning", trouble)
            for provider, hit in harvest.hits:
                sources.add(run, hit, provider.name, private=provider.private)
            if harvest.hits or not self._is_sound():
                self._enter(Phase.FETCHING, f"Found {counted(len(harvest.hits), 'source')}.")
            else:
                self._enter(Phase.FINALIZING, "Found no further source.")

    def _fetch(self) -> None:
        seconds = self.settings.research_fetch_timeout
        pending = [each for each in sources.of(self.run) if each.status == SourceStatus.PENDING]
        calls = {each.number: partial(fetching.page, each.url, seconds) for each in pending}
        for number, outcome in together.as_they_end(calls, self.stop, seconds + 2 * fetching.SECONDS_TO_READ):
            with self._storing() as run:
                if (source := sources.find(run, number)).status == SourceStatus.PENDING:
                    sources.settle(source, outcome)
                    said = f"Source {number} failed. {source.error}" if source.error else f"Fetched source {number}."
                    runs.note(run, "source", said, source=number)
        with self._storing() as run:
            if not (count := sum(each.status == SourceStatus.FETCHED for each in sources.of(run))):
                raise FusionError(_why_nothing(run))
            self._enter(Phase.SYNTHESIZING, f"Reading {counted(count, 'source')}.")

    def _synthesize(self) -> None:
        is_last = self.run.round >= self.settings.research_rounds
        report = asking.report(self.work, self.run, is_last=is_last)
        with self._storing() as run:
            sources.take_results(run, report)
            if is_last or (self._is_sound() and not report.queries):
                self._enter(Phase.FINALIZING, "Finishing.")
                return
            run.round += 1
            if report.queries:
                self._search_for(report.queries)
            else:
                self._enter(Phase.SYNTHESIZING, "Asking again for the quotes that failed their check.")

    def _finalize(self, limit: int) -> None:
        run = runs.find(self.run.id)
        if run.phase == Phase.FINALIZING:
            runs.move(run, RunStatus.COMPLETED, f"Completed: {sources.tally(run)}")
        elif run.summary:
            runs.move(
                run, RunStatus.COMPLETED, f"Time ran out, so the last round's report stands: {sources.tally(run)}"
            )
        else:
            runs.move(run, RunStatus.TIMED_OUT, f"It was still {run.phase} after {limit} s, the limit researchTimeout.")

    def _is_sound(self) -> bool:
        return bool(self.run.summary) and all(each["supported"] for each in self.run.findings)

    def _search_for(self, queries: list[str]) -> None:
        self.run.searches = list(dict.fromkeys(queries))
        self._enter(Phase.SEARCHING, f"Searching for {', '.join(f'“{each}”' for each in self.run.searches)}.")

    def _enter(self, phase: Phase, text: str) -> None:
        self.run.phase = phase
        runs.note(self.run, "phase", text, phase=phase, round=self.run.round)

    @contextmanager
    def _storing(self) -> Iterator[ResearchRun]:
        with self.work.attempt.transaction():
            self.run, now = runs.find(self.run.id), time.monotonic()
            self.run.seconds += now - self._counted_until
            yield self.run
            self.run.save()
        self._counted_until = now

    @contextmanager
    def _time_limit(self, seconds: float) -> Iterator[None]:
        """Ends the block early, and quietly, when the time is up."""
        try:
            with suppress(OutOfTime), self.stop.after(seconds):
                yield
        finally:
            with suppress(Stopped), self._storing():
                pass  # The time counts, however the block ended.


def _why_nothing(run: ResearchRun) -> str:
    troubles = [each.text for each in events.about(run.subject, kind="research:warning")]
    if found := sources.of(run):
        return " ".join([f"No source could be fetched, of {len(found)} found. The first: {found[0].error}", *troubles])
    return " ".join(["No source was found.", *(troubles or ["Ask in other words, or choose more providers."])])


def _run_of(job: Job) -> ResearchRun:
    return runs.find(int(job.subject.removeprefix(SUBJECT)), deleted_too=True)


def _failed(job: Job, reason: str) -> None:
    run = _run_of(job)
    run.refused = Consultation.get_by_id(job.subject).ask in (Ask.MODEL, Ask.BUDGET, Ask.SANDBOX, Ask.PERMISSION)
    runs.move(run, RunStatus.FAILED, reason)


def _cancelled(job: Job, reason: str = "") -> None:
    runs.move(_run_of(job), RunStatus.CANCELLED, "It was cancelled.")


def _admit(due: "ModelSelect[Job]", now: float) -> Job | None:
    return None if overview.crowding() else _CONSULTING.admit(due, now)


_CONSULTING = consulting.job_kind(runs.JOB, lambda work: Conductor(work).conduct(), failed=_failed, most_at_once=1000)
JOB_KINDS = (
    replace(_CONSULTING, admit=_admit),
    JobKind(runs.CANCEL_JOB, lambda attempt: partial(_cancelled, attempt.job), _cancelled),
)
