"""That state in the words of GitHub."""

from types import MappingProxyType

from werkzeug.wrappers import Response

from tests.support.forge.state import REPOSITORY, USERS, Forge, Refusal


class GitHub(Forge):
    provider, api = "github", "/api/v3"
    events = MappingProxyType({"issues": "issues", "pulls": "pull_request"})

    def routes(self):
        at = f"/repos/{REPOSITORY}"
        return {
            ("GET", "/user"): lambda _: self._user("owner"),
            ("GET", at): lambda _: {"full_name": REPOSITORY, "allow_squash_merge": True, "allow_merge_commit": True},
            ("GET", rf"{at}/collaborators/(\w+)/permission"): self._permission,
            ("GET", f"{at}/issues"): lambda r: [self._issue(each) for each in self.opened(r.args.get("labels"))],
            ("GET", rf"{at}/issues/(\d+)"): lambda _, n: self._issue(self.item(n)),
            ("PATCH", rf"{at}/issues/(\d+)"): lambda r, n: self._issue(self._set(r, n)),
            ("GET", rf"{at}/issues/(\d+)/comments"): lambda _, n: self._notes(n, "comment"),
            ("POST", rf"{at}/issues/(\d+)/comments"): lambda r, n: self._note(self.add_note(n, r.body["body"])),
            ("GET", f"{at}/pulls"): self._find,
            ("POST", f"{at}/pulls"): self._open,
            ("GET", rf"{at}/pulls/(\d+)"): lambda _, n: self._pull(self.item(n)),
            ("PATCH", rf"{at}/pulls/(\d+)"): lambda r, n: self._pull(self._set(r, n)),
            ("GET", rf"{at}/pulls/(\d+)/comments"): lambda _, n: self._notes(n, "line"),
            ("GET", rf"{at}/pulls/(\d+)/reviews"): lambda _, n: self._notes(n, "APPROVED", "CHANGES_REQUESTED"),
            ("PUT", rf"{at}/pulls/(\d+)/merge"): self._merge,
            ("GET", rf"{at}/commits/(\w+)/check-runs"): self._runs,
            ("GET", rf"{at}/commits/(\w+)/status"): self._statuses,
            ("GET", rf"{at}/actions/jobs/(\d+)/logs"): lambda _, n: Response(
                "", 302, {"Location": f"{self.elsewhere}/{n}"}
            ),
        }

    def _user(self, name):
        return {"login": name, "id": USERS[name]}

    def _permission(self, _, name):
        if name == "stranger":
            raise Refusal(404, "Not Found")
        return {"permission": {"owner": "admin", "writer": "write", "reader": "read"}[name]}

    def _set(self, request, number):
        (item := self.item(number)).state = request.body["state"]
        return item

    def _issue(self, item):
        url, state = f"{self.url}/{REPOSITORY}/issues/{item.number}", item.state.replace("merged", "closed")
        data = {"number": item.number, "title": item.title, "body": item.body, "html_url": url, "state": state}
        data |= {"user": self._user("stranger"), "labels": [{"name": each} for each in item.labels]}
        return data | ({"pull_request": {"html_url": url}} if item.branch else {})

    def _find(self, request):
        found = (each for each in self.opened() if f"team:{each.branch}" == request.args["head"])
        return [{k: v for k, v in self._pull(each).items() if k != "mergeable_state"} for each in found]

    def _open(self, request):
        return self._pull(self.open_pull(*(request.body[name] for name in ("head", "base", "title", "body"))))

    def _pull(self, item):
        return {
            "number": item.number,
            "html_url": f"{self.url}/{REPOSITORY}/pull/{item.number}",
            "draft": False,
            "state": item.state.replace("merged", "closed"),
            "head": {"sha": item.head},
            "base": {"ref": item.base},
            "merged_at": item.commit and "2026-01-01T00:00:00Z",
            "merge_commit_sha": item.commit or "f" * 40,  # An open one has that of a trial merge.
            "mergeable_state": "dirty" if self.conflicts(item) else "clean",
        }

    def _notes(self, number, *kinds):
        return [self._note(each) for each in self.item(number).notes if each.kind in kinds]

    def _note(self, note):
        more = {"comment": {}, "line": {"path": "a", "line": 1, "original_line": 1, "pull_request_review_id": 1}}
        review = {"state": note.kind, "commit_id": note.commit}
        return {"id": note.id, "user": self._user(note.author), "body": note.body, **more.get(note.kind, review)}

    def _merge(self, request, number):
        body = request.body
        self.merge(item := self.item(number), body["sha"], f"{body['commit_title']}\n\n{body['commit_message']}")
        return {"sha": item.commit, "merged": True, "message": "Merged"}

    def _runs(self, _, commit):
        runs = [
            {"id": each.id, "name": each.name, "conclusion": None if each.state == "running" else each.state}
            | {"html_url": f"{self.url}/runs/{each.id}", "app": {"slug": "github-actions"}}
            | {"output": {"title": None, "summary": None, "text": None}}
            for each in self.runs
            if each.commit == commit and each.name != "lint"
        ]
        return {"total_count": len(runs), "check_runs": runs}

    def _statuses(self, _, commit):
        """The check named lint reports the older way."""
        statuses = [
            {"id": each.id, "context": each.name, "state": each.state.replace("running", "pending")}
            | {"target_url": "javascript:void(0)", "description": each.log}
            for each in self.runs
            if each.commit == commit and each.name == "lint"
        ]
        return {"state": "pending", "statuses": statuses}
