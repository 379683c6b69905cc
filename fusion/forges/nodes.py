"""The node kinds of a pull request. Every command loads this file, so each imports its work only when it runs."""

from fusion.forges import rerouting
from fusion.pipeline.visit import Visit
from fusion.workflow import library
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Outcome

library.STRATEGIES["pull-request"] = rerouting.checked


def _yields(*values: str) -> tuple[str, ...]:
    return ("success", "failure", *(f"outcome:{each}" for each in ("closed", *values)))


@node_kind("pr-create", Lane.SLOT, yields=_yields("target-moved", "merged", "needless"), essential=True)
def create(visit: Visit) -> Outcome:
    """Tests the work on top of the target branch, pushes it, and opens or updates its pull request."""
    from fusion.forges import publishing, steps

    return steps.take(visit, publishing.publish)


@node_kind("pr-respond", Lane.SLOT, yields=_yields("outdated", "new-message"), essential=True)
def respond(visit: Visit) -> Outcome:
    """Waits for checks and approval. Review comments and failed checks make it fail, with them as feedback."""
    from fusion.forges import responding, steps

    return steps.take(visit, responding.respond)


@node_kind(
    "pr-merge",
    Lane.LANDING,
    yields=_yields("not-ready", "outdated", "target-moved", "new-message"),
    essential=True,
    lands=True,
)
def merge(visit: Visit) -> Outcome:
    """Merges the head that was approved, and brings the result to the target branch here."""
    from fusion.forges import merging, steps

    return steps.take(visit, merging.merge)
