"""GitHub, GitHub Enterprise Cloud and GitHub Enterprise Server."""

import re
from itertools import islice
from typing import Any
from urllib.parse import quote, urlsplit

from fusion.forges.client import Client, Refused
from fusion.forges.forge import MOST_ISSUES, Check, Forge, Issue, Pull, Remark, Result, Review, State

VERSION = "2022-11-28"  # The next one no longer says which commit a merge made.

_CONCLUSIONS = {None: Result.RUNNING, "success": Result.PASSED, "failure": Result.FAILED, "timed_out": Result.FAILED}
_STATUSES = {"pending": Result.RUNNING, "success": Result.PASSED}
_METHODS = {"squash": "allow_squash_merge", "merge": "allow_merge_commit", "rebase": "allow_rebase_merge"}


class GitHub(Forge):
    name, noun, sign = "GitHub", "pull request", "#"

    def __init__(self, url: str, repository: str, token: str) -> None:
        host = urlsplit(url).netloc
        api = f"https://api.{host}" if host == "github.com" or host.endswith(".ghe.com") else f"{url}/api/v3"
        headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": VERSION}
        self.client = Client(self.name, api, token, headers)
        self._at, self._owner = f"/repos/{repository}", repository.partition("/")[0]

    def account(self) -> str:
        login: str = self.client.get("/user")["login"]
        self.client.get(self._at)
        return login

    def can_write(self, author: str) -> bool:
        if not author or author.endswith("[bot]"):
            return False
        found = self.client.get(f"{self._at}/collaborators/{quote(author, safe='')}/permission")
        return found["permission"] in ("admin", "write")

    def issues(self, label: str = "") -> list[Issue]:
        found = self.client.each(f"{self._at}/issues", state="open", **({"labels": label} if label else {}))
        return [_issue(each) for each in islice(found, MOST_ISSUES) if "pull_request" not in each]

    def issue(self, number: int) -> Issue:
        if "pull_request" in (found := self.client.get(f"{self._at}/issues/{number}")):
            raise Refused("It is a pull request.", 404)
        return _issue(found)

    def close_issue(self, number: int) -> None:
        self.client.send("PATCH", f"{self._at}/issues/{number}", state="closed", state_reason="completed")

    def comments(self, number: int, *, of_issue: bool = False) -> list[str]:
        return [each["body"] for each in self.client.each(f"{self._at}/issues/{number}/comments")]

    def comment(self, number: int, text: str, *, of_issue: bool = False) -> None:
        self.client.send("POST", f"{self._at}/issues/{number}/comments", body=text)

    def find_pull(self, branch: str) -> Pull | None:
        found = self.client.each(f"{self._at}/pulls", state="open", head=f"{self._owner}:{branch}")
        return next(map(_pull, found), None)

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        return _pull(self.client.send("POST", f"{self._at}/pulls", head=branch, base=base, title=title, body=body))

    def pull(self, number: int) -> Pull:
        return _pull(self.client.get(f"{self._at}/pulls/{number}"))

    def set_open(self, number: int, is_open: bool) -> None:
        self.client.send("PATCH", f"{self._at}/pulls/{number}", state="open" if is_open else "closed")

    def checks(self, pull: Pull) -> list[Check]:
        runs = self.client.each(f"{self._at}/commits/{pull.head}/check-runs", "check_runs")
        statuses = self.client.each(f"{self._at}/commits/{pull.head}/status", "statuses")
        counted = (each for each in runs if each["conclusion"] not in ("skipped", "neutral"))
        return [*map(_run, counted), *map(_status, statuses)]

    def log(self, job: int) -> str:
        """After the last error come only the steps that tidy up."""
        text = re.sub(r"(?m)^\d{4}-\S+Z ", "", self.client.tail(f"{self._at}/actions/jobs/{job}/logs"))
        before, error, after = text.rpartition("##[error]")
        return before + error + after.partition("\n")[0] if error else text

    def discussion(self, pull: Pull) -> tuple[list[Review], list[Remark]]:
        reviews = list(self.client.each(f"{self._at}/pulls/{pull.number}/reviews"))
        unsent = {each["id"] for each in reviews if each["state"] == "PENDING"}
        standing = {_login(each): each for each in reviews if each["state"] not in ("PENDING", "COMMENTED")}
        verdicts = [
            Review(author, each["state"] == "APPROVED", each["commit_id"] or "")
            for author, each in standing.items()
            if each["state"] != "DISMISSED"
        ]
        on_lines = self.client.each(f"{self._at}/pulls/{pull.number}/comments")
        return verdicts, [
            *(_remark("review", each) for each in reviews if each["state"] in ("CHANGES_REQUESTED", "COMMENTED")),
            *(_remark("line", each) for each in on_lines if each["pull_request_review_id"] not in unsent),
            *(_remark("comment", each) for each in self.client.each(f"{self._at}/issues/{pull.number}/comments")),
        ]

    def merge(self, number: int, head: str, message: str) -> None:
        repository = self.client.get(self._at)
        method = next((name for name, allowed in _METHODS.items() if repository.get(allowed)), "squash")
        subject, _, rest = message.partition("\n\n")
        words = {"commit_title": f"{subject} (#{number})", "commit_message": rest}
        self.client.send("PUT", f"{self._at}/pulls/{number}/merge", sha=head, merge_method=method, **words)


def _login(data: Any) -> str:
    """Empty for an account that has been deleted."""
    return str((data["user"] or {}).get("login", ""))


def _issue(data: Any) -> Issue:
    labels = [each if isinstance(each, str) else each["name"] for each in data["labels"]]
    return Issue(data["number"], data["title"], data.get("body") or "", _login(data), labels, data["html_url"])


def _pull(data: Any) -> Pull:
    state, mergeability = State.MERGED if data["merged_at"] else State(data["state"]), data.get("mergeable_state", "")
    return Pull(
        *(data["number"], data["html_url"], state, data["head"]["sha"], data["base"]["ref"]),
        commit=data["merge_commit_sha"] if state is State.MERGED else None,
        is_draft=data.get("draft", False),
        is_stale=mergeability in ("dirty", "behind"),
        mergeability=mergeability,
    )


def _run(data: Any) -> Check:
    """A check run of GitHub Actions has the id of its job."""
    result = _CONCLUSIONS.get(data["conclusion"], Result.STOPPED)
    summary = "\n".join(filter(None, map(data["output"].get, ("title", "summary", "text"))))
    job = data["id"] if (data["app"] or {}).get("slug") == "github-actions" else None
    return Check(f"run-{data['id']}", data["name"], result, data["html_url"] or "", summary, job)


def _status(data: Any) -> Check:
    result = _STATUSES.get(data["state"], Result.FAILED)
    return Check(f"status-{data['id']}", data["context"], result, data["target_url"] or "", data["description"] or "")


def _remark(kind: str, data: Any) -> Remark:
    line = data.get("line") or data.get("original_line") or 0
    return Remark(f"{kind}-{data['id']}", _login(data), data["body"] or "", data.get("path", ""), line)
