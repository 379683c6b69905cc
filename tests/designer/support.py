import html
import re
from urllib.parse import urlencode

from fusion.designer import drafts
from tests.support import TOKEN
from tests.workflow.support import graph

HEADERS = {"Authorization": f"Bearer {TOKEN}", "HX-Request": "true"}

SMALL = """\
name: Lint first
columns:
  - {id: doing, name: Doing, role: work, entry: lint}
  - {id: done, name: Done, role: done, entry: done}
  - {id: archived, name: Archived, role: archive}
nodes:
  - id: lint
    kind: script
    label: Lint
    column: doing
    options:
      command: echo imported
  - {id: done, kind: end, label: Done, column: done}
edges:
  - {source: lint, when: success, target: done}
"""


def forked(mode="all", left="true", right="true"):
    """A split whose left branch may try twice, and whose right one is optional."""
    nodes = {
        "fork": "split",
        "left": ("script", {"command": left}),
        "right": ("script", {"command": right}, {"group": "more"}),
        "meet": ("join", {"mode": mode}),
    }
    edges = ("fork a left", "fork b right", "left success meet", "left failure left 1", "right success meet")
    return graph(nodes, *edges, "meet success done", groups=[{"id": "more", "name": "More", "default": True}])


def post(board, path, **fields):
    """As htmx sends a form. Returns the status, and the page that it leads to or else the reply."""
    response = board.client.post(path, data=fields, headers=HEADERS)
    return response.status_code, response.headers.get("HX-Redirect") or html.unescape(response.text)


class Tab:
    """A part's form, as it was when it was opened."""

    def __init__(self, board, workflow_id, **part):
        self.board, self.base, self.part = board, f"/workflows/{workflow_id}", part
        self.seen = _seen(board.page(f"{self.base}?{urlencode(part)}"))

    def change(self, options={}, **fields):  # noqa: B006
        fields |= {f"options.{name}": value for name, value in options.items()}
        status, reply = post(self.board, f"{self.base}/change?{urlencode(self.part)}", seen=self.seen, **fields)
        self.seen = _seen(reply) if "workflow-seen" in reply else self.seen
        return status, reply

    def press(self, verb):
        ((sort, key),) = self.part.items()
        return post(self.board, f"{self.base}/{verb}/{sort}?{urlencode({'key': key})}", seen=self.seen)


def press(board, workflow_id, verb, **fields):
    return post(board, f"/workflows/{workflow_id}/{verb}", **{"seen": drafts.find(workflow_id).version, **fields})


def _seen(page):
    return re.search(r'workflow-seen"[^>]*><input [^>]*value="(\w+)"', page)[1]
