import threading

from fusion.forges.models import PullRequest
from tests.support.forge import REPOSITORY, TOKEN, hosting
from tests.support.model import runs


def test_a_server_that_is_killed_as_it_pushes_opens_and_merges_does_each_once(database, server, repo):
    script = runs("env > a; git config --list >> a")
    fatal, killed = ["/git-receive-pack", "/pulls", "/merge"], threading.Semaphore(0)

    def kill(request):
        """The forge has acted, and its answer is never read."""
        if fatal and request.method != "GET" and request.path.endswith(fatal[0]):
            fatal.pop(0)
            server.kill()
            killed.release()

    def revive():
        assert killed.acquire(timeout=60)
        server.start()

    with hosting(repo, "github") as forge:
        repo.git("remote", "set-url", "origin", f"{forge.url}/{REPOSITORY}.git")
        server.start(mergeStrategy="pull-request", testCommand="true", workflow="builtin:quick-fix")
        server.ok("PUT", "/forge", forge.connection)
        forge.after = kill
        server.add(script)
        revive()
        revive()
        server.reaches("FN-1", "waiting")
        (pull,) = forge.pulls
        # Its checks have had their time to start.
        PullRequest.update(pushed_at=0).execute()
        server.do("FN-1", "merge")
        revive()
        task = server.reaches("FN-1", "done")

    assert repo.landed("FN-1") == [task["commit"]] == [pull.commit] and len(pull.versions) == 1
    assert [len(forge.sent(*each)) for each in (("POST", "/pulls"), ("PUT", "/merge"))] == [1, 1]
    assert "PATH=" in repo.show("a") and TOKEN not in repo.show("a") + server.log
