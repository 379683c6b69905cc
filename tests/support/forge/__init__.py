"""GitHub and GitLab on loopback, over a real bare repository. One state is told in the words of either."""

import time
from contextlib import contextmanager

from tests.support.forge.github import GitHub
from tests.support.forge.gitlab import GitLab
from tests.support.forge.state import REPOSITORY, TOKEN, Refusal


def rate_limit(kind):
    """As GitHub words its primary and secondary limits, and as GitLab words its own."""
    return {
        "primary": Refusal(403, "Limit", {"x-ratelimit-remaining": "0", "x-ratelimit-reset": int(time.time()) + 900}),
        "secondary": Refusal(403, "You have exceeded a secondary rate limit."),
        "retry-after": Refusal(429, "Retry later", {"Retry-After": "120"}),
    }[kind]


def failing(status, message, method=None):
    """For `before` or `after`."""

    def fail(request):
        if method in (None, request.method):
            raise Refusal(status, message)

    return fail


@contextmanager
def hosting(repo, provider):
    """The forge becomes the repository's origin."""
    bare = repo.path.parent / "origin.git"
    repo.git("clone", "--bare", "--template=", ".", str(bare))
    repo.git("remote", "add", "origin", str(bare))
    with {"github": GitHub, "gitlab": GitLab}[provider](bare).open() as forge:
        forge.connection = {"provider": provider, "url": forge.url, "repository": REPOSITORY, "token": TOKEN}
        yield forge
