"""What a forge holds, over a real bare repository, and the server that both providers share."""

import hashlib
import json
import os
import re
import subprocess
import threading
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import count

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
