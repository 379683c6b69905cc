from tests.support.repo import Repo

# Each side names the version that it speaks, so half of a change to both is red.
TEST_COMMAND = "cmp api/version web/version && test ! -e web/broken"
BOTH = "echo 2 > api/version && echo 2 > web/version"


class Workspace:
    """The user's plain folder of repositories."""

    def __init__(self, path):
        self.path = path
        path.mkdir()
        self.api, self.web = Repo(path / "api"), Repo(path / "web", "trunk")
        for each in (self.api, self.web):
            each.commit({"version": "1\n"})

    def landed(self, task_id):
        return [len(each.landed(task_id)) for each in (self.api, self.web)]

    def commits(self, task_id):
        """As the API should give them."""
        return [
            {"repository": each.path.name, "branch": each.branch, "commit": next(iter(each.landed(task_id)), None)}
            for each in (self.api, self.web)
        ]
