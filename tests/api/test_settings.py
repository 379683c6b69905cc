import pytest


def test_a_value_comes_from_the_project_then_global_then_the_environment(board):
    def model():
        return board.ok("GET", "/settings")["model"], board.ok("GET", "/settings/sources")["model"]

    assert model() == ("openai-compatible:scripted", "environment")
    board.ok("PUT", "/settings?scope=global", {"model": "ollama:shared"})
    assert model() == ("ollama:shared", "global")
    board.set(model="ollama:own")
    assert model() == ("ollama:own", "project")
    board.set(model=None)
    assert model() == ("ollama:shared", "global")


@pytest.mark.parametrize(
    "bad",
    [
        {"maxConcurrent": 0},
        {"maxConcurrent": "many"},
        {"autoMerge": "perhaps"},
        {"colour": "red"},
        {"model": "gpt"},
        {"targetBranch": "absent"},
        {"targetBranch": "--all"},
        {"setupCommand": "a\0b"},
        {"readablePaths": ["relative"]},
        {"readablePaths": ["/a\0b"]},
    ],
)
def test_one_bad_value_refuses_the_whole_change(board, bad):
    before = board.ok("GET", "/settings")

    assert board.call("PUT", "/api/settings", {"testCommand": "new", **bad})[0] == 400
    assert board.ok("GET", "/settings") == before


def test_what_is_read_can_be_written_back(board):
    values = board.ok("GET", "/settings")

    assert board.set(**values) == values


def test_a_saved_key_is_never_sent_back(board):
    saved = board.ok("PUT", "/providers/anthropic", {"key": " sk-private-words\n"})
    refused = board.call("PUT", "/api/providers/anthropic", {"key": "sk-private-words and more"})
    seen = [saved, refused, board.ok("GET", "/providers"), *map(board.page, ("/settings", "/setup?provider=anthropic"))]

    assert (saved["keySource"], refused[0]) == ("saved", 400)
    assert "private-words" not in str(seen)
    assert board.ok("DELETE", "/providers/anthropic")["keySource"] is None
