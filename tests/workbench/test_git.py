import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.support.model import writes
from tests.support.repo import Repo


def pending(board, query=""):
    found = board.ok("GET", f"/git/status{query}")
    return [{each["path"]: each["state"] for each in found[side]} for side in ("staged", "unstaged")]


def code(board, method, address, body=None):
    return board.call(method, f"/api/git{address}", body)[1]["code"]


def sync(board, errand):
    status, reply = board.call("POST", f"/api/git/{errand}")
    assert (status, reply["latest"]["state"]) == (202, "running")
    board.settle()
    latest = board.ok("GET", "/git/sync")["latest"]
    return f"{latest['state']}: {latest['text']}"


def test_changes_are_shown_staged_and_committed_and_unstaging_loses_nothing(board):
    repo = board.repo
    repo.commit({"gone.txt": "old\n"})
    (repo.path / "gone.txt").unlink()
    repo.write({"README.md": "staged\n", "*.txt": "<b>private</b>\n", "b.txt": "b\n"})
    objects = repo.git("count-objects")

    assert pending(board) == [{}, {"*.txt": "new", "README.md": "changed", "b.txt": "new", "gone.txt": "deleted"}]
    assert "&lt;b&gt;private" in board.page("/workbench/git/diff?path=*.txt")
    assert "-old" in board.page("/api/git/diff?path=gone.txt") and repo.git("count-objects") == objects
    assert code(board, "POST", "/commits", {"message": "Nothing"}) == "NOTHING_TO_COMMIT"
    assert code(board, "POST", "/stage", {"paths": ["../x"]}) == "NO_SUCH_CHANGE"

    board.ok("POST", "/git/stage")
    repo.write({"README.md": "changed again\n"})
    assert "-# Sample\n+staged" in board.page("/api/git/diff?path=README.md&staged")
    assert "-staged\n+changed again" in board.page("/api/git/diff?path=README.md")
    board.ok("POST", "/git/unstage", {"paths": ["*.txt", "README.md"]})
    assert pending(board)[0] == {"b.txt": "new", "gone.txt": "deleted"}
    assert repo.show("README.md", repo.kept("unstaged")[0]) == "staged"

    made = board.ok("POST", "/git/commits", {"message": "#1 <b>Tidy</b>\n\nWhy."})
    assert (made["subject"], made["body"], repo.files()) == ("#1 <b>Tidy</b>", "Why.", ["README.md", "b.txt"])
    (first,) = board.ok("GET", "/git/commits?after=2")
    assert "+# Sample" in board.page(f"/api/git/commits/{first['id']}/diff")
    for page in ("/log", f"/log/{made['id']}"):
        assert "&lt;b&gt;Tidy" in board.page(f"/workbench/git{page}")
    assert code(board, "GET", "/commits/--all/diff") == "COMMIT_NOT_FOUND"


def test_only_a_merged_branch_is_deleted_and_switching_overwrites_nothing(board):
    repo = board.repo
    for name in ("merged", "work/é"):
        board.ok("POST", "/git/branches", {"name": name})
    repo.commit({".gitignore": "local\n"})
    board.ok("POST", "/git/switch", {"name": "work/é"})
    repo.commit({"local": "theirs"})

    listed = board.ok("GET", "/git/branches")
    assert {each["name"]: (each["ahead"], each["behind"]) for each in listed} == {
        "main": (0, 0),
        "merged": (0, 1),
        "work/é": (1, 1),
    }
    assert listed[0]["isCurrent"] and code(board, "DELETE", "/branches/main") == "BRANCH_NEEDED"
    board.ok("POST", "/git/switch", {"name": "main"})
    repo.write({"local": "mine"})
    assert code(board, "POST", "/switch", {"name": "work/é"}) == "GIT_FAILED"
    assert (repo.path / "local").read_text() == "mine"
    assert code(board, "DELETE", "/branches/work/é") == "BRANCH_NEEDED"
    assert {code(board, "POST", "/branches", {"name": name}) for name in ("-f", "a b", "@{-1}")} == {"BAD_BRANCH_NAME"}
    assert code(board, "POST", "/branches", {"name": "fusion"}) == "TASK_BRANCH"
    assert board.ok("DELETE", "/git/branches/merged")["commit"] == repo.git("rev-parse", *repo.kept("branches"))


def test_a_tasks_worktree_is_read_without_entering_a_nested_repository_and_its_commit_links_back(board, tmp_path):
    board.set(autoMerge=False)
    board.settle(task := board.add(writes("work.txt")))
    nested, here = Repo(board.worktree(task) / "nested"), f"?task={task}"
    board.repo.git("-C", str(board.worktree(task)), "add", "nested")
    nested.write({".gitattributes": "* filter=mark\n", "README.md": "# Simple\n"})
    nested.git("config", "filter.mark.clean", f"touch {tmp_path}/entered; cat")
    (board.worktree(task) / "work.txt").write_text("from a terminal\n")

    assert pending(board, here) == [{"nested": "new"}, {"work.txt": "changed"}]
    assert "from a terminal" in board.page(f"/workbench/git/diff{here}&path=work.txt")
    for page in ("", "/log", "/branches", "/worktrees", "/diff"):
        board.page(f"/workbench/git{page}{here}&path=nested")
    assert [each["task"] for each in board.ok("GET", "/git/worktrees")] == [None, task]
    assert code(board, "POST", f"/stage{here}") == "TASK_WORKTREE"
    assert code(board, "DELETE", "/branches/fusion/fn-1") == "TASK_BRANCH"
    board.ok("POST", f"/git/commits{here}", {"message": "By hand"})
    assert not (tmp_path / "entered").exists()

    board.ok("DELETE", f"/files{here}&path=nested")
    board.do(task, "merge")
    board.settle()
    assert board.repo.show("work.txt") == "from a terminal"
    assert f'href="/tasks/{task}"' in board.page("/workbench/git/log")


def test_a_pull_only_fast_forwards_and_a_push_is_never_forced(board, tmp_path):
    repo, other = board.repo, Repo(tmp_path / "other")
    assert code(board, "POST", "/fetch") == "NO_REMOTE"
    repo.git("init", "--bare", str(tmp_path / "remote"))
    for each in (repo, other):
        each.git("remote", "add", "origin", str(tmp_path / "remote"))

    assert sync(board, "push") == "done: The remote has all of main."
    other.git("fetch")
    other.git("reset", "--hard", "origin/main")
    other.commit({"README.md": "theirs"})
    other.git("push", "origin", "main")
    assert sync(board, "fetch") == "done: Fetched." and "behind 1" in board.page("/workbench/git")
    repo.write({"README.md": "mine"})
    assert "Your changes to README.md" in sync(board, "pull")
    repo.git("checkout", "README.md")
    assert sync(board, "pull") == "done: Pulled 1 commit into main."

    ours, theirs = repo.commit({"a": ""}), other.commit({"b": ""})
    other.git("push", "origin", "main")
    assert "never forced" in sync(board, "push") and "each have commits" in sync(board, "pull")
    assert repo.git("rev-parse", "main") == ours and theirs in repo.git("ls-remote", "origin", "main")


class WantsPassword(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(401)
        self.send_header("WWW-Authenticate", 'Basic realm="git"')
        self.end_headers()


def test_no_password_is_asked_for_or_shown(board, tmp_path):
    (asker := tmp_path / "asker").write_text(f"#!/bin/sh\ntouch {tmp_path}/asked\n")
    asker.chmod(0o755)
    board.repo.git("config", "core.askPass", str(asker))
    with HTTPServer(("127.0.0.1", 0), WantsPassword) as remote:
        threading.Thread(target=remote.serve_forever, args=[0.01], daemon=True).start()
        for name, user in (("origin", "me:hunter2@"), ("token", "hunter2@"), ("plain", "")):
            board.repo.git("remote", "add", name, f"http://{user}127.0.0.1:{remote.server_port}/x.git?key=hunter2")
        report = sync(board, "fetch")
        remote.shutdown()

    assert report.startswith("failed: Could not fetch. Fusion never asks") and not (tmp_path / "asked").exists()
    assert [
        page for page in ("/workbench/git", "/api/git/sync", "/api/audit") if "hunter2" in str(board.page(page))
    ] == []
