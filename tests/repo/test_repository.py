import pytest

from fusion.repo.git import GitError
from fusion.repo.repository import Repository
from fusion.store.projects import Project


def test_a_branch_is_followed_as_it_moves_whether_its_ref_is_a_file_packed_or_symbolic(repo):
    repository = Repository(Project(id=1, home_path=str(repo.path), home_git_dir=str(repo.path / ".git")))
    repo.git("symbolic-ref", "refs/heads/alias", "refs/heads/main")
    for words in (["status"], ["pack-refs", "--all"], ["status"]):
        commit = repo.commit({"a": str(repo.git("rev-list", "--count", "main"))})
        repo.git(*words)

        assert repository.tip("main") == repository.tip("alias") == repository.fork_point("main", "HEAD") == commit
        assert repository.trees("main", commit) == [repo.git("rev-parse", "main^{tree}")] * 2
    repo.git("reset", "--hard", "HEAD^")
    assert repository.fork_point("main", commit) == repo.git("rev-parse", "main")
    with pytest.raises(GitError, match="no longer exists"):
        repository.tip("absent")
