import threading

from fusion.forges.models import PullRequest
from tests.support.forge import REPOSITORY, TOKEN, hosting
from tests.support.model import runs


def test_a_server_that_is_killed_as_it_pushes_opens_and_merges_does_each_once(database, server, repo):
    script = runs("env > a; git config --list >> a")
    fatal, meeting = ["/git-receive-pack", "/pulls", "/merge"], threading.Barrier(2, timeout=60)

    def stall(request):
        """The forge has acted, and its answer is never read."""
        if fatal and request.method != "GET" and request.path.endswith(fatal[0]):
            fatal.pop(0)
            meeting.wait()
            meeting.wait()

    def kill_and_restart():
        meeting.wait()
        server.kill()
        meeting.wait()
        server.start()

    with hosting(repo, "github") as forge:
        repo.git("remote", "set-url", "origin", f"{forge.url}/{REPOSITORY}.git")
        server.start(mergeStrategy="pull-request", testCommand="true", workflow="builtin:quick-fix")
        server.ok("PUT", "/forge", forge.connection)
        forge.after = stall
        server.add(script)
        kill_and_restart()
        kill_and_restart()
        server.reaches("FN-1", "waiting")
        (pull,) = forge.pulls
        PullRequest.update(pushed_at=0).execute()  # Its checks have had their time to start.
        server.do("FN-1", "merge")
        kill_and_restart()
        task = server.reaches("FN-1", "done")

    assert repo.landed("FN-1") == [task["commit"]] == [pull.commit] and len(pull.versions) == 1
    assert [len(forge.sent(*each)) for each in (("POST", "/pulls"), ("PUT", "/merge"))] == [1, 1]
    assert "PATH=" in repo.show("a") and TOKEN not in repo.show("a") + server.log
