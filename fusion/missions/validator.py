"""A validation: an agent tries a part's assertions on the target branch, and the engine keeps what it can confirm."""

from collections import Counter

from fusion.harness import read_tools
from fusion.harness.failures import GoingInCircles, NoResult, OutOfTurns
from fusion.harness.tools import Tool
from fusion.missions import checkout, verdicts
from fusion.missions.checkout import RunCommand
from fusion.missions.models import MissionTask, Purpose, Verdict
from fusion.missions.verdicts import SubmitVerdicts
from fusion.pipeline import agents
from fusion.pipeline.run import Run
from fusion.repo.files import CommitFiles
from fusion.text import counted, one_line
from fusion.workflow.outcomes import Ask, Hold, Outcome


def validate(run: Run) -> Outcome:
    link = MissionTask.with_id(run.task.id)
    if not link or link.purpose != Purpose.VALIDATE:
        raise Hold(Ask.ERROR, "No mission made this task, so it has nothing to validate. Ask on a mission's page.")
    answers = run.task.context.get("answers", 0)
    try:
        _examine(run, link, f"{run.task.visit} {answers}")
    except (NoResult, GoingInCircles, OutOfTurns) as error:
        if run.task.spent:  # This was the second try.
            raise Hold(Ask.ERROR, f"There is no verdict. {error}") from None
        return Outcome(False, f"There is no verdict. {error}", value="error")
    count, of_all = Counter(link.verdicts.values()), f"of {counted(len(link.verdicts), 'assertion')}"
    if count[Verdict.FAIL]:
        return Outcome(False, f"{count[Verdict.FAIL]} {of_all} failed on {link.commit[:7]}.")
    if blocked := [text for text, verdict in link.verdicts.items() if verdict != Verdict.PASS]:
        asks = (f"Blocked on “{one_line(text)}”: {link.findings[text]['notes']}" for text in blocked)
        raise Hold(Ask.ANSWER, "\n\n".join(asks), patch={"answers": answers + 1})
    return Outcome(True, f"{count[Verdict.PASS]} {of_all} passed on {link.commit[:7]}.")


def _examine(run: Run, link: MissionTask, key: str) -> None:
    """Stores the verdicts. After a crash it comes to the same ones, from the stored conversation."""
    commit, assertions = _commit_for(run, key), list(link.verdicts)
    files = CommitFiles(run.repository.git, commit)
    with checkout.opened(run, commit) as place:

        def check(given: SubmitVerdicts) -> str:
            verdicts.checked(given, assertions, place.runs(), files)
            return agents.accept(given)

        given = agents.converse(
            run,
            "validator",
            at=commit,
            tools=[Tool("run", RunCommand, place.use), *read_tools.for_commit(files)],
            finish=Tool("submit_verdicts", SubmitVerdicts, check),
            facts=lambda: {"link": link, "commit": commit},
            key=key,
        )
        link.verdicts, link.findings = verdicts.checked(given, assertions, place.runs(), files)
    link.commit = commit
    with run.attempt.transaction():
        link.save()


def _commit_for(run: Run, key: str) -> str:
    """One conversation is about one commit, however far the target moves while it is paused or the server is down."""
    if key not in (pinned := run.task.context.get("validating", {})):
        pinned = {key: run.target_tip}
        with run.editing() as task:
            task.context = {**task.context, "validating": pinned}
    return str(pinned[key])
