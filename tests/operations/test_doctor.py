from fusion.demo.chat_server import Refusal
from fusion.sandbox import choice
from fusion.store import files
from fusion.store.database import db
from fusion.store.home import home


def having(status, findings):
    return {each["check"]: each["message"] for each in findings if each["status"] == status}


def test_a_sound_machine_passes_every_check_and_nothing_is_left_behind(board, fusion, sandbox):
    board.set(minFreeDiskMb=1)
    assert list(having("warning", fusion("doctor", "--json"))) == ["backup"]
    fusion("backup")
    findings = fusion("doctor", "--json")

    assert {each["status"] for each in findings} == {"ok"}
    assert set(having("ok", findings)) == {"database", "git", "sandbox", "model", "disk", "backup"}
    assert "Test <test@example.com>" in having("ok", findings)["git"] and not list(home().rglob("doctor-*"))


def test_each_fault_is_named_by_its_own_check(board, fusion):
    board.set(minFreeDiskMb=10**9)
    board.repo.git("branch", "-m", "trunk")
    board.model.server.answer = lambda asked: Refusal(401, {"message": "Wrong key"})
    failed = having("failed", fusion("doctor", "--json", status=1))

    assert set(failed) == {"git", "model", "disk"}
    assert "no branch main" in failed["git"] and "refused the key" in failed["model"]


def test_a_sandbox_that_shows_the_data_folder_fails(board, fusion, sandbox):
    board.set(readablePaths=[str(home())])

    assert "read the data folder" in having("failed", fusion("doctor", "--json", status=1))["sandbox"]


def test_no_sandbox_fails_unless_the_user_has_agreed_to_it(board, fusion, monkeypatch):
    monkeypatch.setattr(choice, "in_force", lambda: choice.InForce(None, "it is not installed"))
    board.set(allowUnsandboxed=False, minFreeDiskMb=1)
    assert "No sandbox works here" in having("failed", fusion("doctor", "--json", status=1))["sandbox"]
    board.set(allowUnsandboxed=True)

    assert "unconfined" in having("warning", fusion("doctor", "--json"))["sandbox"]


def test_without_the_database_it_checks_the_rest_and_names_the_backup(fusion, sandbox):
    backup = fusion("backup", "--json")["path"]
    db.close()
    files.database_path().write_text("ruined" * 1000)
    findings = fusion("doctor", "--json", status=1)

    assert "fusion restore" in having("failed", findings)["database"]
    assert {"git", "sandbox"} < set(having("ok", findings)) and backup in having("ok", findings)["backup"]
