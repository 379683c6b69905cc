from dataclasses import replace

from fusion.pipeline.visit import Judgement, Verdict, Visit
from fusion.workflow.kinds import Lane, node_kind
from fusion.workflow.outcomes import Outcome

_NOTES = {
    Verdict.APPROVE: "The reviewer approved {}.",
    Verdict.REVISE: "The reviewer asked for changes to {}.",
    Verdict.RETHINK: "The reviewer rejected the approach of {}.",
    Verdict.UNAVAILABLE: "The reviewer gave no readable verdict on {}.",
}
VERDICTS = tuple(f"outcome:{each}" for each in Verdict if each is not Verdict.APPROVE)


@node_kind("plan-review", Lane.AGENT, agent="reviewer", yields=("success", "failure", *VERDICTS))
def plan_review(visit: Visit) -> Outcome:
    """A reviewer judges the plan."""
    prompts = {Verdict.REVISE: "plan_rejected", Verdict.RETHINK: "plan_rejected"}
    return _outcome(visit, visit.do.review_plan(), "the plan", prompts)


@node_kind("code-review", Lane.AGENT, agent="reviewer", yields=("success", "failure", *VERDICTS))
def code_review(visit: Visit) -> Outcome:
    """A reviewer judges the whole change."""
    return _outcome(visit, visit.do.review_code(), "the work", {Verdict.REVISE: "revise", Verdict.RETHINK: "rethink"})


def judged(visit: Visit, review: Judgement) -> Outcome:
    """For a review after which no work is set aside."""
    outcome = _outcome(visit, review, "it", dict.fromkeys((Verdict.REVISE, Verdict.RETHINK), "revise"))
    patch = {**outcome.patch, **visit.keeping(review.verdict)}
    return replace(outcome, note=f"{visit.node.label}: {outcome.note}", patch=patch)


def _outcome(visit: Visit, review: Judgement, subject: str, prompts: dict[Verdict, str]) -> Outcome:
    prompt = prompts.get(review.verdict)
    return Outcome(
        success=review.verdict is Verdict.APPROVE,
        note=_NOTES[review.verdict].format(subject),
        value=review.verdict,
        patch={"feedback": visit.do.feedback(prompt, notes=review.notes) if prompt else ""},
        judged=review.judged if prompt else "",
    )
