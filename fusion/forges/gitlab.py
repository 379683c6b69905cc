"""GitLab.com and self-managed GitLab."""

import re
from datetime import datetime
from itertools import islice
from typing import Any
from urllib.parse import quote

from fusion.forges.client import Client
from fusion.forges.forge import MOST_ISSUES, Check, Forge, Issue, Pull, Remark, Result, Review, State

DEVELOPER = 30

_APPROVED = "approved this merge request"
_BOT = re.compile(r"(project|group)_\d+_bot.*|service_account_.*")
_STATES = {"merged": State.MERGED, "closed": State.CLOSED}
_RESULTS = {"success": Result.PASSED, "failed": Result.FAILED, "canceled": Result.STOPPED, "manual": Result.STOPPED}


class GitLab(Forge):
    name, noun, sign = "GitLab", "merge request", "!"

    def __init__(self, url: str, repository: str, token: str) -> None:
        self.client = Client(self.name, f"{url}/api/v4", token)
        self._at = f"/projects/{quote(repository, safe='')}"
        self._ids: dict[str, int] = {}  # Of the people who have been seen, since members are looked up by id.

    def account(self) -> str:
        login: str = self.client.get("/user")["username"]
        self.client.get(self._at)
        return login

    def can_write(self, author: str) -> bool:
        if _BOT.fullmatch(author):
            return False
        member = self.client.get(f"{self._at}/members/all/{self._ids[author]}")
        return bool(member["access_level"] >= DEVELOPER and member["state"] == "active")

    def issues(self, label: str = "") -> list[Issue]:
        found = self.client.each(f"{self._at}/issues", state="opened", **({"labels": label} if label else {}))
        return [_issue(each) for each in islice(found, MOST_ISSUES)]

    def issue(self, number: int) -> Issue:
        return _issue(self.client.get(f"{self._at}/issues/{number}"))

    def close_issue(self, number: int) -> None:
        self.client.send("PUT", f"{self._at}/issues/{number}", state_event="close")

    def comments(self, number: int, *, of_issue: bool = False) -> list[str]:
        return [each["body"] for each in self.client.each(self._notes(number, of_issue), sort="asc")]

    def comment(self, number: int, text: str, *, of_issue: bool = False) -> None:
        self.client.send("POST", self._notes(number, of_issue), body=text)

    def find_pull(self, branch: str) -> Pull | None:
        found = self.client.each(f"{self._at}/merge_requests", state="opened", source_branch=branch)
        return next((_pull(each) for each in found if each["source_project_id"] == each["target_project_id"]), None)

    def open_pull(self, branch: str, base: str, title: str, body: str) -> Pull:
        fields = {"source_branch": branch, "target_branch": base, "title": title, "description": body}
        return _pull(self.client.send("POST", f"{self._at}/merge_requests", remove_source_branch=True, **fields))

    def pull(self, number: int) -> Pull:
        return _pull(self.client.get(self._request(number)))

    def set_open(self, number: int, is_open: bool) -> None:
        self.client.send("PUT", self._request(number), state_event="reopen" if is_open else "close")

    def checks(self, pull: Pull) -> list[Check]:
        """The pipeline counts too where no job explains it, as when its file is wrong or a child pipeline fails."""
        pipeline = self.client.get(self._request(pull.number)).get("head_pipeline")
        if not pipeline or pipeline["status"] == "skipped":
            return []
        if pipeline["sha"] != pull.head and not pipeline["ref"].endswith(("/merge", "/train")):
            return []  # It is that of an earlier head.
        jobs = [
            Check(f"job-{each['id']}", each["name"], _result(each), each["web_url"], job=each["id"])
            for each in self.client.each(f"/projects/{pipeline['project_id']}/pipelines/{pipeline['id']}/jobs")
            if each["status"] == "success" or not (each["allow_failure"] or each["status"] in ("skipped", "created"))
        ]
        problem = pipeline.get("yaml_errors") or ""
        whole = Check(f"pipeline-{pipeline['id']}", "pipeline", _result(pipeline), pipeline["web_url"], problem)
        return jobs if any(each.result is whole.result for each in jobs) else [*jobs, whole]

    def log(self, job: int) -> str:
        return re.sub(r"section_(start|end):\d+:\S+\r", "", self.client.tail(f"{self._at}/jobs/{job}/trace"))

    def discussion(self, pull: Pull) -> tuple[list[Review], list[Remark]]:
        """An approval names no commit and may outlive a push, so it is for the version that was newest at its time."""
        at = self._request(pull.number)
        notes = list(self.client.each(self._notes(pull.number), sort="asc"))
        approvers = [self._seen(each["user"]) for each in self.client.get(f"{at}/approvals")["approved_by"]]
        times = {
            self._seen(each["author"]): _time(each) for each in notes if each["system"] and each["body"] == _APPROVED
        }
        versions = sorted(self.client.each(f"{at}/versions"), key=_time, reverse=True) if approvers else []
        verdicts = {}
        for name in approvers:
            earlier = (each["head_commit_sha"] for each in versions if _time(each) < times.get(name, 0))
            verdicts[name] = Review(name, True, next(earlier, ""))
        for each in self.client.each(f"{at}/reviewers"):
            if each["state"] == "requested_changes":
                name = self._seen(each["user"])
                verdicts[name] = Review(name, False, "")
        said = (each for each in notes if not (each["system"] or each.get("resolved") or each.get("internal")))
        return list(verdicts.values()), [self._remark(each) for each in said]

    def merge(self, number: int, head: str, message: str) -> None:
        squash = self.client.get(self._at).get("squash_option") != "never"
        words = {"squash_commit_message" if squash else "merge_commit_message": message}
        self.client.send("PUT", f"{self._request(number)}/merge", sha=head, squash=squash, **words)

    def _request(self, number: int) -> str:
        return f"{self._at}/merge_requests/{number}"

    def _notes(self, number: int, of_issue: bool = False) -> str:
        return f"{self._at}/issues/{number}/notes" if of_issue else f"{self._request(number)}/notes"

    def _seen(self, user: Any) -> str:
        self._ids[user["username"]] = user["id"]
        return str(user["username"])

    def _remark(self, note: Any) -> Remark:
        spot = note.get("position") or {}
        path, line = spot.get("new_path") or "", spot.get("new_line") or spot.get("old_line") or 0
        return Remark(f"note-{note['id']}", self._seen(note["author"]), note["body"], path, line)


def _issue(data: Any) -> Issue:
    author, body = data["author"]["username"], data["description"] or ""
    return Issue(data["iid"], data["title"], body, author, data["labels"], data["web_url"])


def _pull(data: Any) -> Pull:
    state, mergeability = _STATES.get(data["state"], State.OPEN), data["detailed_merge_status"]
    made = data["merge_commit_sha"] or data["squash_commit_sha"] or data["sha"]  # By the project's merge method.
    return Pull(
        *(data["iid"], data["web_url"], state, data["sha"] or "", data["target_branch"]),
        commit=made if state is State.MERGED else None,
        is_draft=data["draft"],
        is_stale=data["has_conflicts"] or mergeability == "need_rebase",
        mergeability=mergeability,
    )


def _result(data: Any) -> Result:
    return _RESULTS.get(data["status"], Result.RUNNING)


def _time(data: Any) -> float:
    return datetime.fromisoformat(data["created_at"]).timestamp()
