"""The node kinds of a pull request. Every command loads this file, so each imports its work only when it runs."""

from fusion.pipeline.visit import Visit
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Outcome


@node_kind("pr-create", Lane.SLOT)
def create(visit: Visit) -> Outcome:
    from fusion.forges import publishing, steps

    return steps.take(visit, publishing.publish)


@node_kind("pr-respond", Lane.SLOT)
def respond(visit: Visit) -> Outcome:
    from fusion.forges import responding, steps

    return steps.take(visit, responding.respond)


@node_kind("pr-merge", Lane.LANDING)
def merge(visit: Visit) -> Outcome:
    from fusion.forges import merging, steps

    return steps.take(visit, merging.merge)
