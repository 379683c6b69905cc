import pytest

from fusion.sandbox.shell import Shell
from fusion.stop import Stop, Stopped
from tests.sandbox.backends import policy_in, use
from tests.support import processes_in, until


@pytest.fixture(params=["none", "bubblewrap", "landlock"])
def shell(request, database, repo, monkeypatch):
    use(request.param, monkeypatch)
    return Shell(policy_in(repo), Stop(), allow_unsandboxed=True)


def test_a_program_is_spoken_to_and_its_errors_are_kept_apart(shell):
    with shell.attach(["sh", "-c", 'read line; echo "got $line"; echo oh dear >&2; exit 3'], 30) as program:
        program.stdin.write(b"hello\n")

        assert program.stdout.read() == b"got hello\n"
        assert (program.finished.result().exit_code, program.finished.result().output) == (3, "oh dear\n")


def test_it_is_gone_when_the_block_ends_or_a_stop_is_requested(shell):
    def running():
        return processes_in(shell.policy.worktree)

    with shell.attach(["sleep", "60"], 30):
        until(running)
    assert not running()

    with pytest.raises(Stopped), shell.attach(["sleep", "60"], 30) as program:  # noqa: PT012
        until(running)
        shell.stop.request()
        program.stdout.read()
    assert not running()
