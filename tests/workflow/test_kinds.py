"""Each kind of node, with fake primitives."""

import time
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fusion.pipeline import visit as results
from fusion.pipeline.nodes import branches, gate, prompt, script, steps, waiting
from fusion.pipeline.visit import Judgement, Message, Ran, Step, Verdict, Work, Written
from fusion.workflow.outcomes import Ask, Hold, Wait
from tests.workflow.support import graph, visit

PASSED = results.Tested(True, "tree", "make", "exit code 0", "fine\n")
FAILED = results.Tested(False, "tree", "make", "exit code 2", "boom")


def at(own, node, **more):
    return replace(visit(**more), graph=own, node=own.node(node))


def test_a_prompt_writes_a_document_codes_or_reviews():
    writing = visit(
        options={"prompt": "P", "document": "notes", "choices": ["a"]}, write=Written("T", "a"), write_document=None
    )
    coded = prompt.prompt(visit(options={"prompt": "P", "coding": True}, execute=Work("Did it.", "", True)))
    judged = prompt.prompt(visit(options={"prompt": "P", "review": True}, check=Judgement(Verdict.REVISE, "N", "tree")))

    assert (prompt.prompt(writing).value, writing.do.calls[-1]) == ("a", ("write_document", "notes", "T"))
    assert (coded.success, coded.patch["summary"]) == (True, "Did it.")
    assert (judged.success, judged.value, judged.patch["feedback"]) == (False, "REVISE", "revise")


def test_a_script_leaves_its_output_and_a_failure_is_feedback():
    assert script.script(visit(options={"command": "make"}, command=PASSED)).patch == {"values": {"it": "fine"}}
    assert script.script(visit(options={"command": "make"}, command=FAILED)).patch["feedback"] == "script_failed"


def test_a_script_file_routes_by_its_json_and_can_write_only_values():
    def printing(text):
        return script.code(visit(options={"file": "a.py"}, run_file=Ran(PASSED, text)))

    outcome = printing('{"success": false, "value": "big", "note": "Too big.", "values": {"lines": 9}}')

    assert (outcome.success, outcome.value) == (False, "big")
    assert outcome.patch == {"values": {"lines": 9}, "feedback": "Too big."}
    assert printing("").success
    for text in ("fine", "[]", '{"success": "yes"}', '{"asked_to_land": true}', "[" * 100_000):
        with pytest.raises(Hold, match="must print one JSON object"):
            printing(text)


@pytest.mark.parametrize(
    ("found", "equals", "passes"), [("Yes", "", True), ("no", "", False), (None, "", False), (" HIGH", "high", True)]
)
def test_a_gate_and_a_loop_read_a_value(found, equals, passes):
    one = visit(options={"value": "x", "equals": equals}, context={"values": {"x": found}})

    assert (gate.gate(one).success, gate.loop(one).value) == (passes, None if passes else "again")


def test_an_advisory_gate_flags_the_card_and_lets_it_through():
    one = visit(options={"command": "make", "advisory": True}, command=FAILED, flag=None)
    outcome = gate.gate(one)

    assert (outcome.success, outcome.value, one.do.calls[-1][0]) == (True, "warned", "flag")
    assert "feedback" not in outcome.patch


def test_a_question_takes_only_a_later_message_that_is_one_of_its_choices():
    options = {"question": "Which?", "choices": ["red", "blue"]}
    with pytest.raises(Hold) as held:
        waiting.ask_user(visit(options=options, last_message=Message(4, "red")))
    with pytest.raises(Hold):
        waiting.ask_user(visit(options=options, context=held.value.patch, last_message=Message(5, "green")))

    answered = waiting.ask_user(visit(options=options, context=held.value.patch, last_message=Message(6, "Blue.")))

    assert (held.value.ask, answered.value, answered.patch["passed_over"]) == (Ask.ANSWER, "blue", 6)


def test_a_hold_waits_for_a_person_a_time_or_an_event():
    with pytest.raises(Hold) as held:
        waiting.hold(visit())
    with pytest.raises(Wait) as waited:
        waiting.hold(replace(visit(options={"seconds": 600}), arrived_at=time.time() - 100))
    came = waiting.hold(visit(options={"event": "ci"}, context={"events": {"ci": "green"}}))

    assert (held.value.ask, round(waited.value.seconds, -2)) == (Ask.CONTINUE, 500)
    assert came.patch == {"values": {"it": "green"}, "events": {}}
    assert waiting.hold(visit(options={"event": "ci", "seconds": 5})).value == "timeout"


@pytest.mark.parametrize(("before", "seconds"), [(0, 100), (2, 400), (900, 1000)])
def test_a_back_off_doubles_up_to_its_longest(before, seconds):
    one = visit(options={"seconds": 100, "longest": 1000}, context={"backed_off": {"it": before}})
    with pytest.raises(Wait) as waited:
        waiting.back_off(replace(one, arrived_at=time.time()))

    assert round(waited.value.seconds, -2) == seconds
    assert waiting.back_off(one).patch == {"backed_off": {"it": before + 1}}


@pytest.mark.parametrize(
    ("options", "states", "ending"),
    [
        ({}, "passed passed passed", True),
        ({}, "passed skipped passed", True),
        ({}, "failed running passed", Wait),
        ({}, "failed passed passed", False),
        ({"mode": "any"}, "failed running passed", True),
        ({"mode": "any"}, "failed running failed", Wait),
        ({"mode": "quorum", "quorum": 2}, "passed running failed", Wait),
        ({"mode": "quorum", "quorum": 2}, "failed running failed", False),
        ({"mode": "quorum", "quorum": 2}, "passed running passed", True),
    ],
)
def test_a_join_ends_as_soon_as_its_result_is_certain(options, states, ending):
    edges = [line for name in "abc" for line in (f"split {name} {name}", f"{name} success join")]
    own = graph({"split": "split", **dict.fromkeys("abc", "test"), "join": ("join", options)}, *edges)
    found = {n: {"id": n, "state": s, "summary": "", "feedback": n} for n, s in zip("abc", states.split(), strict=True)}
    one = at(own, "join", context={"strands": found}, gather=True)

    if ending is Wait:
        with pytest.raises(Wait, match="Waiting for b"):
            branches.join(one)
    else:
        assert branches.join(one).success is ending


def test_a_rethought_step_goes_back_to_its_start_in_a_new_conversation():
    own = graph({"each": "foreach", "look": "step-review"}, "each step look", "look success each", "each success done")
    context = {"step": {"number": 2, "visit": 7, "start": "abc"}}
    one = at(own, "look", context=context, review_code=Judgement(Verdict.RETHINK, "No."), reset_to=None)

    outcome = steps.step_review(replace(one, number=9))

    assert (outcome.value, outcome.patch["step"]["visit"], one.do.calls[-1]) == ("RETHINK", 9, ("reset_to", "abc"))


def test_steps_that_wait_for_a_later_one_are_sent_back():
    outcome = steps.parse_steps(visit(options={"document": "d"}, read_document="1. A (after 2)\n2. B"))

    assert (outcome.success, "can wait only for earlier ones" in outcome.patch["feedback"]) == (False, True)


TITLES = st.from_regex(r"[A-Za-zé][a-z ]{0,12}[a-z]", fullmatch=True)
FORMS = ("## Step {}: {}", "### STEP {} — **{}**", "{}. {}", "{}) {}", "- [ ] {1}")


@given(st.lists(TITLES, min_size=1, max_size=6), st.sampled_from(FORMS), st.sampled_from(["\n", "\r\n", "\n\n"]))
def test_steps_are_found_however_they_are_typed_and_never_inside_code(titles, form, newline):
    lines = ["\ufeff# The plan"]
    for number, title in enumerate(titles, 1):
        lines += [form.format(number, title + " (after 1)" * (number == 3)), "```", "## Step 9: no", "9. No", "```"]

    found = [replace(each, details="") for each in steps.parse(newline.join(lines))]

    assert found == [Step(title, after=(1,) if number == 3 else None) for number, title in enumerate(titles, 1)]
