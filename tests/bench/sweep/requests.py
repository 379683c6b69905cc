"""Every address that answers GET, from the route table, and the writes that can be repeated."""

import re

from fusion.web.task_tabs import TABS
from tests.bench.seed import COMMON_WORD

# They never end, end a session, or ask other services.
LEFT_OUT = re.compile(r"/live|.*/socket|/api/events|/login|/pair|/static/<.*|.*/models|/api/plugins/<plugin_id>/.*")
_VALUES = {"task_id": "FN-2", "key": "notes", "name": "notes.txt", "plugin_id": "auto-label", "commit_id": "HEAD"}
_VALUES |= {"workflow_id": "builtin:coding"}
_QUERIES = {
    "search|similar|palette": f"q={COMMON_WORD}&description={COMMON_WORD}+other+words&text={COMMON_WORD}+other+words",
    "times": "cron=0+3+*+*+*",
    "files/(content|raw|edit)|git/diff": "path=README.md",
    "/file$": "path=new.txt",
}
_MORE = [
    *(f"/tasks/FN-2/{tab}" for tab in TABS),
    *(f"{view}?q={COMMON_WORD}" for view in ("/", "/list", "/activity", "/api/tasks", "/research", "/agents")),
    "/tasks/FN-1/changes",
]

# A body's {} is the round's number.
WRITES = [
    ("POST", "/api/tasks", {"description": "New {}", "dependencies": ["FN-3"]}),
    ("PATCH", "/api/tasks/FN-4", {"title": "Title {}"}),
    ("POST", "/api/tasks/FN-4/comments", {"text": "Comment {}"}),
    ("POST", "/api/tasks/FN-4/duplicate", {}),
    ("POST", "/api/tasks/FN-4/refine", {"feedback": "More {}"}),
    ("PUT", "/api/tasks/FN-2/documents/new-{}", {"text": "Text {}"}),
    ("POST", "/api/tasks/FN-2/line-comments", {"text": "Why {}", "path": "new.txt", "line": 1}),
    ("PUT", "/api/settings", {"testCommand": "true {}"}),
    ("POST", "/api/agents", {"name": "Another {}"}),
    ("PATCH", "/api/agents/2", {"title": "Title {}"}),
    ("POST", "/api/agents/2/tasks", {"description": "Theirs {}"}),
    ("POST", "/api/mail", {"text": "Mail {}", "to": 2}),
    ("POST", "/api/chats/1/messages", {"text": "Said {}"}),
    ("POST", "/api/research/runs", {"query": "Question {}"}),
    ("POST", "/api/interviews", {"description": "Idea {}"}),
    ("POST", "/api/missions/1/parts", {"title": "Part {}"}),
    ("PATCH", "/api/routines/1", {"name": "Name {}"}),
    ("POST", "/api/memory/notes", {"text": "Note {}"}),
    ("POST", "/api/todo-lists/1/items", {"text": "Item {}"}),
    ("POST", "/api/scripts", {"name": "script-{}", "command": "true"}),
    ("POST", "/api/workflows/builtin:coding/duplicate", {}),
    ("POST", "/api/workflows/builtin:coding/dry-run", {}),
    ("POST", "/api/plugins/auto-label/reload", {}),
]


def reads(app, head):
    rules = sorted({rule.rule for rule in app.url_map.iter_rules() if "GET" in rule.methods})
    values = _VALUES | {"commit_id": head}
    for rule in (rule for rule in rules if not LEFT_OUT.fullmatch(rule) and not rule.endswith("<tab>")):
        query = next((f"?{query}" for pattern, query in _QUERIES.items() if re.search(pattern, rule)), "")
        yield re.sub(r"<(?:\w+:)?(\w+)>", lambda name: values.get(name[1], "1"), rule) + query
    yield from _MORE
