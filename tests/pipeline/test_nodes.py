"""Runners decide from what their primitives return, and need nothing else."""

import pytest

from fusion.pipeline import visit as results
from fusion.pipeline.nodes import building, landing, reviewing
from fusion.pipeline.visit import Judgement, Missed, Verdict
from fusion.store.settings import Settings
from fusion.workflow.outcomes import Ask, Hold
from tests.workflow.support import visit


@pytest.mark.parametrize("verdict", Verdict)
def test_only_approve_is_a_success(verdict):
    outcome = reviewing.code_review(visit(review_code=Judgement(verdict, "notes", "tree")))

    assert (outcome.success, outcome.value) == (verdict is Verdict.APPROVE, verdict)


def test_a_failed_test_carries_feedback_and_the_tree_that_failed():
    failed = results.Tested(False, "tree", "make test", "exit code 2", "boom")
    outcome = building.test(visit(Settings(test_command="make test"), test=failed))

    assert (outcome.success, outcome.patch["feedback"], outcome.judged) == (False, "tests_failed", "tree")


def test_a_landing_with_nothing_to_land_is_not_a_success():
    with pytest.raises(Hold) as held:
        landing.land(visit(land=Missed.NOTHING_TO_LAND))

    assert held.value.ask is Ask.DECISION
