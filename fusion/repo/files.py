"""Reading a commit, or a worktree, without a shell."""

from dataclasses import dataclass
from functools import cached_property

from fusion.errors import BadInput
from fusion.repo.git import Git, Reply

LARGEST_FILE = 5_000_000


@dataclass(frozen=True)
class CommitFiles:
    git: Git
    commit: str

    @cached_property
    def names(self) -> list[str]:
        return self.git("ls-tree", "-r", "-z", "--name-only", self.commit).names

    def read(self, path: str) -> bytes:
        reply = self.git.attempt("cat-file", "blob", f"{self.commit}:{path.removeprefix('./')}", limit=LARGEST_FILE + 1)
        if reply.status:
            raise BadInput(f"There is no file {path}. Paths are relative to the repository's root.")
        return reply.raw

    def search(self, pattern: str, glob: str, limit: int) -> str:
        return _matches(_grep(self.git, pattern, glob, limit, self.commit)).replace(f"{self.commit}:", "")


def search_worktree(git: Git, pattern: str, glob: str, limit: int) -> str:
    """Walks the folders, so it sees new files and follows no links."""
    return _matches(_grep(git, pattern, glob, limit, "--untracked"))


def _grep(git: Git, pattern: str, glob: str, limit: int, where: str) -> Reply:
    options = ("-nIE", "--no-textconv", "--no-column", "-e", pattern)
    return git.attempt("grep", *options, where, "--", glob or ".", limit=limit, timeout=60)


def _matches(reply: Reply) -> str:
    if reply.status > 1:
        raise BadInput(f"The search failed: {reply.error}")
    return reply.text + ("\n[More matches are left out. Narrow the pattern or the path.]" if reply.cut else "")
