import subprocess

_begun = {}  # By branch: the folders and files of a new repository, which are quicker to copy than to make.


class Repo:
    """The user's repository."""

    def __init__(self, path, branch="main"):
        self.path, self.branch = path, branch
        path.mkdir()
        if branch not in _begun:
            self._begin()
            _begun[branch] = {each.relative_to(path): each.is_file() and each.read_bytes() for each in path.rglob("*")}
            return
        for name, content in sorted(_begun[branch].items()):
            (path / name).mkdir() if content is False else (path / name).write_bytes(content)
        self.git("update-index", "--refresh")

    def _begin(self):
        self.git("init", "-b", self.branch)
        for sample in self.path.glob(".git/hooks/*.sample"):
            sample.unlink()
        self.git("config", "user.name", "Test")
        self.git("config", "user.email", "test@example.com")
        self.commit({"README.md": "# Sample\n"})

    def git(self, *words, check=True):
        done = subprocess.run(["git", *words], cwd=self.path, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done.stdout.strip()

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def commit(self, files, message="By hand"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-m", message)
        return self.git("rev-parse", "HEAD")

    def show(self, name, at=None):
        return self.git("show", f"{at or self.branch}:{name}")

    def files(self, at=None):
        return self.git("ls-tree", "-r", "-z", "--name-only", at or self.branch).split("\0")[:-1]

    def landed(self, task_id):
        return self.git("log", self.branch, "--format=%H", f"--grep=^Fusion-Task-Id: {task_id}$").split()

    def kept(self, task_id):
        return self.git("for-each-ref", "--format=%(refname)", f"refs/fusion/{task_id.lower()}/").split()
