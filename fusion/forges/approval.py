"""What a pull request waits for. No side effects."""

from dataclasses import dataclass

from fusion.forges.forge import Result
from fusion.forges.pulls import Report
from fusion.text import listed


@dataclass(frozen=True)
class Obstacle:
    reason: str  # It follows the pull request's name.
    needs_a_person: bool


def obstacle(report: Report, *, asked: bool, checks_suffice: bool) -> Obstacle | None:
    """`asked`: the user pressed Land for this head, which replaces approval and passes over checks that have ended."""
    running = _names(report, Result.RUNNING)
    if report.pull.is_draft:
        return Obstacle("is a draft. Mark it as ready.", True)
    if not asked:
        if unpassed := _names(report, Result.FAILED, Result.STOPPED):
            return _checking(running) or Obstacle(f"has not passed {unpassed}. Rerun it, or land anyway.", True)
        if objectors := [each.author for each in report.reviews if not each.approves]:
            return Obstacle(f"waits for another review by {listed(objectors)}, who asked for changes.", True)
        is_approved = any(each.commit == report.pull.head for each in report.reviews)
        if not is_approved and not (checks_suffice and report.checks):
            again = " again, as it has changed" if report.reviews else ""
            return Obstacle(f"waits to be approved{again}. Have it reviewed, or land it yourself.", True)
    return _checking(running)


def _checking(running: str) -> Obstacle | None:
    return Obstacle(f"waits for {running} to finish.", False) if running else None


def _names(report: Report, *results: Result) -> str:
    return listed([each.name for each in report.having(*results)], 3)
