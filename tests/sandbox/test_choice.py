import pytest

from fusion.errors import FusionError
from fusion.sandbox import bubblewrap, choice, landlock, process
from fusion.sandbox.shell import require_sandbox
from fusion.stop import Stop
from tests.sandbox.backends import under
from tests.support.model import runs


@pytest.fixture
def barred(monkeypatch):
    monkeypatch.delenv("FUSION_SANDBOX", raising=False)
    monkeypatch.setattr(bubblewrap, "problem", lambda: "bubblewrap is barred")


@under("landlock", "landlock-abi3-no-namespaces")
def test_without_bubblewrap_a_whole_task_lands_under_landlock(backend, barred, board, repo, private):
    board.set(setupCommand="git status", testCommand="grep -q 'By hand' log && git diff --quiet")
    script = runs(f"git log --format=%s > log; cat {private[0]} >> log; echo broken > .git", scope=["log"])

    assert choice.in_force().name == "Landlock"
    assert board.settle(board.add(script))["outcome"] == "landed"
    assert repo.show("log") == "By hand" and "Permission denied" in script.told("executor", 1)


@pytest.mark.parametrize(
    ("abi", "isolated", "reason"), [(0, False, "no Landlock"), (1, True, "too old"), (2, False, "too old")]
)
def test_a_kernel_too_old_to_be_safe_is_refused_with_both_reasons(barred, monkeypatch, abi, isolated, reason):
    monkeypatch.setattr(landlock, "kernel", lambda: landlock.Kernel(abi, isolated))
    monkeypatch.setattr("sys.platform", "linux")
    found = choice.in_force()

    assert found.name is None and "bubblewrap is barred" in found.problem and reason in found.problem


@pytest.mark.parametrize(("wanted", "reason"), [("bubblewrap", "is barred"), ("bublewrap", "the choices are")])
def test_nothing_takes_the_place_of_a_forced_sandbox(barred, monkeypatch, wanted, reason):
    monkeypatch.setenv("FUSION_SANDBOX", wanted)

    with pytest.raises(FusionError, match=f"FUSION_SANDBOX is {wanted}, but .*{reason}"):
        require_sandbox(allow_unsandboxed=True)


def test_a_command_never_starts_if_confining_it_fails(tmp_path):
    unmountable = (3, True, False, [(b"/", "read"), (bytes(tmp_path / "absent"), "write")])
    launch = process.Launch(["/bin/sh", "-c", "echo started"], {}, unmountable)
    done = process.run(launch, folder=tmp_path, timeout=10, stop=Stop())

    assert done.exit_code == 126 and done.output.startswith("The command could not be started")
