"""GitHub and GitLab on loopback, over a real bare repository. One state is told in the words of either."""

import hashlib
import json
import os
import re
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count
from types import MappingProxyType

from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from tests.signals.support import send

TOKEN = "forge-token-5f1c9e"
REPOSITORY = "team/shop"
USERS = {"owner": 1, "writer": 2, "reader": 3, "stranger": 4}
RECORD = os.environ.get(
    "FORGE_EXCHANGES"
)  # A file, for tests/forges/described.py to hold against the API descriptions.

_ids = count(1000)


def now():
    return datetime.now(UTC).isoformat().replace("+00:00", "Z")


@dataclass
class Note:
    author: str
    body: str
    kind: str = "comment"  # Or "line", or a review's state.
    commit: str = ""
    id: int = field(default_factory=lambda: next(_ids))
    at: str = field(default_factory=now)


@dataclass
class Item:
    """An issue, or with a branch a pull request."""

    number: int
    title: str
    body: str | None = None
    labels: tuple = ()
    branch: str = ""
    base: str = ""
    state: str = "open"
    head: str = ""
    commit: str | None = None
    notes: list = field(default_factory=list)
    versions: list = field(default_factory=list)

    @property
    def ours(self):
        return [each.body for each in self.notes if each.author == "owner"]


@dataclass
class Run:
    name: str
    state: str  # running, success or failure
    commit: str
    log: str = ""
    id: int = field(default_factory=lambda: next(_ids))


class Refusal(Exception):
    def __init__(self, status, message, headers=()):
        self.status, self.message, self.headers = status, message, dict(headers)


class _Quiet(WSGIRequestHandler):
    def log(self, *_):
        pass


@contextmanager
def serving(app):
    server = make_server("127.0.0.1", 0, Request.application(app), threaded=True, request_handler=_Quiet)
    thread = threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True)
    thread.start()
    try:
        yield f"http://127.0.0.1:{server.port}"
    finally:
        server.shutdown()
        thread.join()


class Forge:
    """A subclass gives `provider`, `api`, and `routes`: for each method and pattern, the function that answers."""

    def __init__(self, bare):
        self.bare, self.token, self.page = bare, TOKEN, 100
        self.items, self.runs, self.requests, self.elsewhere_got = {}, [], [], []
        self.before = lambda request: None  # It may raise a Refusal.
        self.after = lambda request: None  # The same, once the request has had its effect.
        self.next_page_at, self._conflicts = None, {}

    @contextmanager
    def open(self):
        with serving(self._answer) as self.url, serving(self._store) as self.elsewhere:
            yield self

    # What people and CI do

    def issue(self, title, body=None, labels=(), **more):
        number = len(self.items) + 1
        self.items[number] = Item(number, title, body, labels, **more)
        return self.items[number]

    @property
    def pulls(self):
        return [self._fresh(each) for each in self.items.values() if each.branch]

    def say(self, pull, author, body, kind="comment"):
        pull.notes.append(Note(author, body, kind, self._fresh(pull).head))

    def approve(self, pull, author="writer"):
        self.say(pull, author, "Looks good", "APPROVED")

    def check(self, pull, state, name="build", log=""):
        self.runs = [*(each for each in self.runs if each.name != name), Run(name, state, self._fresh(pull).head, log)]

    def merge(self, pull, sha=None, message="Merged by hand"):
        if self._fresh(pull).state != "open" or self.conflicts(pull):
            raise Refusal(405, "Not mergeable")
        if sha not in (None, pull.head):
            raise Refusal(409, "The head was modified")
        tree = self.git("merge-tree", "--write-tree", pull.base, pull.head)
        pull.commit, pull.state = self.git("commit-tree", tree, "-p", pull.base, "-m", message), "merged"
        self.git("update-ref", f"refs/heads/{pull.base}", pull.commit)

    def push(self, branch, files):
        """A commit by someone else."""
        script = f"commit refs/heads/{branch}\ncommitter Other <other@example.com> now\ndata 6\nTheirs\n"
        script += f"from {self.tip(branch)}\n"
        script += "".join(f"M 644 inline {name}\ndata {len(text)}\n{text}\n" for name, text in files.items())
        self.git("fast-import", "--quiet", "--date-format=now", input=script)
        return self.tip(branch)

    def git(self, *words, **options):
        command = ["git", "-C", self.bare, "-c", "user.name=Forge", "-c", "user.email=forge@example.com", *words]
        return subprocess.run(command, capture_output=True, text=True, check=True, **options).stdout.strip()

    def tip(self, branch):
        loose = self.bare / "refs/heads" / branch
        return loose.read_text().strip() if loose.exists() else self.git("rev-parse", branch)

    def conflicts(self, pull):
        if pull.state != "open":
            return False
        if (pair := (self.tip(pull.base), pull.head)) not in self._conflicts:
            try:
                self._conflicts[pair] = not self.git("merge-tree", "--write-tree", *pair)
            except subprocess.CalledProcessError:
                self._conflicts[pair] = True
        return self._conflicts[pair]

    def tell(self, board, about, repository=REPOSITORY, **options):
        """A signed delivery about "issues" or "pulls". Returns its status."""
        named = {"repository": {"full_name": repository}, "project": {"path_with_namespace": repository}}
        return send(board, self.provider, named, self.events[about], **options)[0]

    def sent(self, method, ending):
        return [each for each in self.requests if each.method == method and each.path.endswith(ending)]

    # For both dialects

    def item(self, number):
        if int(number) not in self.items:
            raise Refusal(404, "Not Found")
        return self._fresh(self.items[int(number)])

    def opened(self, label=None):
        found = (each for each in reversed(self.items.values()) if each.state == "open")
        return [self._fresh(each) for each in found if label in (None, *each.labels)]

    def open_pull(self, branch, base, title, body):
        if any(each.branch == branch for each in self.opened()):
            raise Refusal(422, "One already exists")
        return self._fresh(self.issue(title, body, branch=branch, base=base))

    def add_note(self, number, body):
        self.item(number).notes.append(note := Note("owner", body))
        return note

    def _fresh(self, item):
        if item.branch and item.state == "open" and (head := self.tip(item.branch)) != item.head:
            item.head = head
            item.versions.append((head, now()))
        return item

    # HTTP

    def _answer(self, request):
        self.requests.append(request)
        if ".git/" in request.path:
            return self._git_over_http(request)
        request.body = request.get_json(silent=True)
        path = request.environ["RAW_URI"].partition("?")[0].removeprefix(self.api)
        try:
            if request.headers.get("Authorization") != f"Bearer {self.token}":
                raise Refusal(401, "Bad credentials")
            self.before(request)
            response = self._route(request, path)
            self.after(request)
        except Refusal as refusal:
            response = Response(json.dumps({"message": refusal.message}), refusal.status, refusal.headers)
        request.status = response.status_code
        return response

    def _route(self, request, path):
        for (method, pattern), answer in self.routes().items():
            if method == request.method and (found := re.fullmatch(pattern, path)):
                data, status, headers = answer(request, *found.groups()), 201 if method == "POST" else 200, {}
                if isinstance(data, list):
                    data, headers = self._paged(request, data)
                self._record(request, path, data)
                if isinstance(data, Response):
                    return data
                body = json.dumps(data)
                headers["ETag"] = f'W/"{hashlib.sha256(body.encode()).hexdigest()}"'
                is_same = request.headers.get("If-None-Match") == headers["ETag"]
                return Response(body, 304 if is_same else status, headers, mimetype="application/json")
        raise Refusal(404, "Not Found")

    def _paged(self, request, items):
        size, page = min(self.page, int(request.args.get("per_page", 20))), int(request.args.get("page", 1))
        query = re.sub(r"&page=\d+", "", request.query_string.decode())
        link = (
            f"<{self.next_page_at or self.url}{request.environ['RAW_URI'].partition('?')[0]}?{query}&page={page + 1}>"
        )
        return items[(page - 1) * size : page * size], {"Link": f'{link}; rel="next"'} if page * size < len(
            items
        ) else {}

    def _record(self, request, path, data):
        if RECORD:
            asked = {"method": request.method.lower(), "path": path, "query": request.args, "body": request.body}
            with open(RECORD, "a") as file:  # noqa: PTH123
                reply = None if isinstance(data, Response) else data
                print(json.dumps({"provider": self.provider, **asked, "reply": reply}), file=file)

    def _store(self, request):
        """Another host, where logs are kept."""
        self.elsewhere_got.append(request)
        return Response(next((each.log for each in self.runs if request.path == f"/{each.id}"), "[]"))

    def _git_over_http(self, request):
        if not request.authorization or request.authorization.get("password") != self.token:
            return Response("", 401, {"WWW-Authenticate": 'Basic realm="forge"'})
        env = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.bare),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "owner",
            "REQUEST_METHOD": request.method,
            "CONTENT_TYPE": request.content_type or "",
            "PATH_INFO": request.path.partition(".git")[2],
            "QUERY_STRING": request.query_string.decode(),
        }
        done = subprocess.run(["git", "http-backend"], input=request.get_data(), env=env, capture_output=True)
        self.after(request)
        head, _, body = done.stdout.partition(b"\r\n\r\n")
        return Response(body, 200, [line.split(": ", 1) for line in head.decode().splitlines()])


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
