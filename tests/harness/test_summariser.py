from tests.harness.test_overflow import ASK, Cramped, long_input


def test_the_summariser_lane_is_asked_for_the_summary_and_for_nothing_else(board):
    board.set(summariserModel="openai-compatible:brief")
    script = Cramped([*map(long_input, range(5)), ASK], context=45_000)
    board.settle(board.add(script, column="todo"))

    assert [asked.model for asked in script.asked_to_summarise] == ["brief"]
    assert {asked.model for _, asked in script.requests} == {"scripted"}
    assert "The gist of it." in script.asked("executor")[-1].raw
