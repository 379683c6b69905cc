import json
import os

import pytest
from click.testing import CliRunner

from fusion import cli
from fusion.forges import client
from fusion.store import secrets
from tests.support.forge import REPOSITORY, TOKEN, rate_limit
from tests.support.repo import Repo


def fusion(*words, **options):
    return CliRunner().invoke(cli.main, words, **options)


@pytest.mark.parametrize("provider", ["github", "gitlab"])
def test_issues_are_listed_over_pages_and_become_one_task_each_by_any_door(board, forge, provider):
    board.set(enginePaused=True)
    forge.page = 2
    for number in range(1, 6):
        forge.issue(
            f"<b>Fault</b> {number}",
            "Line\r\n\r\n[//]: # (Hid\0d\U000e0041en)" if number < 5 else None,
            ("auto",) * (number > 2),
        )
    forge.issue("A pull request", branch="main", base="main", labels=("auto",))

    assert [each["number"] for each in board.ok("GET", "/issues")] == [5, 4, 3, 2, 1]
    assert [each["number"] for each in board.ok("GET", "/issues?q=AUTO+fault&limit=1&after=5")] == [4]
    assert "<b>Fault</b>" not in board.page("/issues") and board.ok("GET", "/issues?q=%25") == []
    assert board.call("POST", "/api/issues/import", {"numbers": [1, 99]})[0] == 404 and board.ok("GET", "/tasks") == []
    assert fusion("issue", "import", "#3", "3").output == "#3 is now FN-1, which waits for you to start it.\n"
    assert (board.task("FN-1")["status"], board.task("FN-1")["title"]) == ("waiting", "<b>Fault</b> 3")
    assert "    [//]: # (Hidden)" in board.task("FN-1")["description"]

    assert "wait for you" in fusion("forge", "label", "auto").output
    board.settle()
    assert [(each["title"][-1], each["status"]) for each in board.ok("GET", "/tasks")[1:]] == [
        ("4", "waiting"),
        ("5", "waiting"),
    ]

    board.ok("DELETE", "/tasks/FN-2")
    board.ok("PUT", "/forge/label", {"label": "auto", "trusted": True})
    board.settle()
    forge.issue("Trusted", "a\n" * 500_000, ("auto",))
    assert [forge.tell(board, "issues", secret="wrong"), forge.tell(board, "pulls")] == [401, 200]
    assert forge.tell(board, "issues", "team/other") == 200
    board.settle(later=2)
    assert len(board.ok("GET", "/tasks")) == 2 and forge.tell(board, "issues") == 200
    assert board.ok("GET", "/signal-deliveries")[-1]["result"] == "Looking at the issues labelled auto."
    assert board.settle("FN-4", later=2)["status"] == "queued" and len(board.ok("GET", "/tasks")) == 3
    assert board.ok("POST", "/issues/import", {"numbers": [4]}) == [{"number": 4, "taskId": "FN-2", "created": False}]
    assert json.loads(fusion("issue", "list", "#4", "--json").output)[0]["taskId"] == "FN-2"
    assert "waits for you" in fusion("issue", "import", "1").output  # Trust is in the label.
    assert fusion("issue", "import", "2", "--start").output == "#2 is now FN-6.\n"

    board.ok("PUT", "/forge/label", {"label": ""})
    forge.requests.clear()
    board.settle(later=10_000)
    assert forge.requests == []


def test_a_rate_limit_stops_all_requests_until_its_time_and_no_page_is_asked_of_another_host(board, forge):
    for kind, seconds in (("primary", 900), ("secondary", 60), ("retry-after", 120)):

        def limited(request, kind=kind):
            raise rate_limit(kind)

        forge.before = limited
        forge.requests.clear()
        for _ in range(2):
            assert "rate limit of GitHub is used up" in board.call("GET", "/api/issues")[1]["error"]
        assert len(forge.requests) == 1
        assert client._resting_until.popitem()[1] - client.time.time() == pytest.approx(seconds, abs=30)

    forge.before, forge.page, forge.next_page_at = lambda request: None, 1, forge.elsewhere
    forge.issue("One"), forge.issue("Two")
    assert "The token is not sent there" in board.call("GET", "/api/issues")[1]["error"] and not forge.elsewhere_got


def test_a_token_is_kept_only_if_it_works_and_is_taken_only_for_its_own_host(board, repo, forge, tmp_path, monkeypatch):
    host = forge.url.removeprefix("http://")
    for wrong, words in (
        ({"token": "wrong"}, "does not accept the token"),
        ({"token": "two words"}, "must have no spaces"),
        ({"repository": "team/other"}, "has no repository"),
        ({"repository": "team/.."}, "owner/name"),
        ({"url": forge.elsewhere, "token": "other", "provider": "github"}, "is not the API of GitHub"),
        ({"url": f"http://me:secret@{host}"}, "must be an address"),
    ):
        assert words in board.call("PUT", "/api/forge", wrong)[1]["error"]
    assert secrets.reveal(f"forge:1:{host}") == TOKEN and TOKEN not in str(board.ok("GET", "/forge"))

    other = board.ok("POST", "/projects", {"path": str(Repo(tmp_path / "other").path)})["id"]
    forge.token = "for-the-other"
    board.ok("PUT", f"/forge?projectId={other}", {**forge.connection, "token": forge.token})
    board.ok("DELETE", f"/projects/{other}")
    forge.token = TOKEN
    assert board.ok("GET", "/issues") == []

    assert fusion("forge", "disconnect").exit_code == 0 and secrets.reveal(f"forge:1:{host}") is None
    (gh := tmp_path / "bin/gh").parent.mkdir()
    gh.write_text(f'#!/bin/sh\ntest "$*" = "auth token --hostname {host}" && echo "${{GH_ENTERPRISE_TOKEN:-$LOGIN}}"\n')
    gh.chmod(0o755)
    monkeypatch.setenv("PATH", f"{gh.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", TOKEN)
    repo.git("remote", "set-url", "origin", f"{forge.url}/{REPOSITORY}.git")
    assert "Give the provider" in fusion("forge", "connect").output
    assert "There is no token" in fusion("forge", "connect", "--provider", "github").output
    monkeypatch.setenv("LOGIN", TOKEN)
    assert "(token: gh)" in fusion("forge", "connect", "--provider", "github").output
    monkeypatch.setenv("GH_HOST", host)
    assert "(token: GH_ENTERPRISE_TOKEN)" in fusion("forge", "connect").output
    assert "(token: saved)" in fusion("forge", "connect", "--with-token", input=f"\ufeff{TOKEN}\r\n").output
