"""That state in the words of GitLab."""

from types import MappingProxyType

from werkzeug.wrappers import Response

from tests.support.forge.state import REPOSITORY, USERS, Forge, Refusal


class GitLab(Forge):
    provider, api = "gitlab", "/api/v4"
    events = MappingProxyType({"issues": "Issue Hook", "pulls": "Merge Request Hook"})

    def routes(self):
        at = f"/projects/{REPOSITORY.replace('/', '%2F')}"
        one, noted = rf"{at}/merge_requests/(\d+)", rf"{at}/(?:issues|merge_requests)/(\d+)/notes"
        return {
            ("GET", "/user"): lambda _: self._user("owner"),
            ("GET", at): lambda _: {"id": 7, "squash_option": "default_off"},
            ("GET", rf"{at}/members/all/(\d+)"): self._member,
            ("GET", f"{at}/issues"): self._issues,
            ("GET", rf"{at}/issues/(\d+)"): lambda _, n: self._issue(self.item(n)),
            ("PUT", rf"{at}/issues/(\d+)"): lambda r, n: self._issue(self._set(r, n)),
            ("GET", noted): lambda _, n: [self._note(each) for each in self.item(n).notes],
            ("POST", noted): lambda r, n: self._note(self.add_note(n, r.body["body"])),
            ("GET", f"{at}/merge_requests"): self._find,
            ("POST", f"{at}/merge_requests"): self._open,
            ("GET", one): lambda _, n: self._pull(self.item(n)) | {"head_pipeline": self._pipeline()},
            ("PUT", one): lambda r, n: self._pull(self._set(r, n)),
            ("GET", f"{one}/approvals"): self._approvals,
            ("GET", f"{one}/reviewers"): self._reviewers,
            ("GET", f"{one}/versions"): self._versions,
            ("PUT", f"{one}/merge"): self._merge,
            ("GET", r"/projects/7/pipelines/(\d+)/jobs"): self._jobs,
            ("GET", rf"{at}/jobs/(\d+)/trace"): lambda _, n: Response(next(r.log for r in self.runs if r.id == int(n))),
        }

    def _user(self, name):
        return {"username": name, "id": USERS[name], "state": "active"}

    def _member(self, _, user_id):
        name = list(USERS)[int(user_id) - 1]
        if name == "stranger":
            raise Refusal(404, "404 Not found")
        return self._user(name) | {"access_level": {"owner": 50, "writer": 30, "reader": 20}[name]}

    def _set(self, request, number):
        (item := self.item(number)).state = {"close": "closed", "reopen": "open"}[request.body["state_event"]]
        return item

    def _issues(self, request):
        return [self._issue(each) for each in self.opened(request.args.get("labels")) if not each.branch]

    def _issue(self, item):
        data = {"iid": item.number, "title": item.title, "description": item.body, "labels": list(item.labels)}
        return data | {"author": self._user("stranger"), "web_url": f"{self.url}/{REPOSITORY}/-/issues/{item.number}"}

    def _find(self, request):
        return [self._pull(each) for each in self.opened() if each.branch == request.args["source_branch"]]

    def _open(self, request):
        fields = (request.body[name] for name in ("source_branch", "target_branch", "title", "description"))
        return self._pull(self.open_pull(*fields))

    def _pull(self, item):
        conflicts = self.conflicts(item)
        return {
            "iid": item.number,
            "web_url": f"{self.url}/{REPOSITORY}/-/merge_requests/{item.number}",
            "state": item.state.replace("open", "opened"),
            "sha": item.head,
            "target_branch": item.base,
            "merge_commit_sha": None,
            "squash_commit_sha": item.commit,
            "draft": False,
            "has_conflicts": conflicts,
            "source_project_id": 7,
            "target_project_id": 7,
            "detailed_merge_status": "conflict" if conflicts else "mergeable",
        }

    def _note(self, note):
        data = {"id": note.id, "author": self._user(note.author), "created_at": note.at, "internal": False}
        if note.kind == "APPROVED":
            return data | {"system": True, "body": "approved this merge request"}
        spot = {"position": {"new_path": "a", "new_line": 1}, "resolved": False} if note.kind == "line" else {}
        return data | {"system": False, "body": note.body, **spot}

    def _verdicts(self, number):
        return {each.author: each.kind for each in self.item(number).notes if each.kind.isupper()}.items()

    def _approvals(self, _, number):
        return {
            "approved_by": [{"user": self._user(who)} for who, kind in self._verdicts(number) if kind == "APPROVED"]
        }

    def _reviewers(self, _, number):
        states = {"APPROVED": "approved", "CHANGES_REQUESTED": "requested_changes"}
        return [{"user": self._user(who), "state": states[kind]} for who, kind in self._verdicts(number)]

    def _versions(self, _, number):
        return [{"head_commit_sha": head, "created_at": at} for head, at in reversed(self.item(number).versions)]

    def _merge(self, request, number):
        self.merge(item := self.item(number), request.body["sha"], request.body["squash_commit_message"])
        return self._pull(item)

    def _pipeline(self):
        """The newest one, even if a push has left it behind."""
        if not self.runs:
            return None
        states = {each.state for each in self.runs if each.commit == self.runs[-1].commit}
        status = next(each for each in ("running", "failure", "success") if each in states).replace("failure", "failed")
        data = {"id": 5, "project_id": 7, "sha": self.runs[-1].commit, "ref": "branch", "status": status}
        return data | {"web_url": f"{self.url}/pipelines/5", "yaml_errors": None}

    def _jobs(self, *_):
        return [
            {"id": each.id, "name": each.name, "status": each.state.replace("failure", "failed")}
            | {"allow_failure": False, "web_url": f"{self.url}/jobs/{each.id}"}
            for each in self.runs
            if each.commit == self.runs[-1].commit
        ]
