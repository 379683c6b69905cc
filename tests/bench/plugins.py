"""The board again, with the three example plugins running and a label and a CI state on every task."""

from fusion.plugins import models
from fusion.plugins.models import PluginValue
from fusion.store.database import db, transaction
from fusion.tasks.models import Task
from tests.bench.figures import Row, timed
from tests.support.receivers import http_server


def measure(server):
    with http_server() as chat:
        for name in ("auto-label", "chat-notify", "ci-status"):
            server.ok("POST", "/plugins", {"source": name})
        server.ok("PUT", "/plugins/chat-notify/settings", {"url": f"http://{chat.host}/hook"})
        server.ok("PUT", "/plugins/ci-status/settings", {"repository": "team/app", "api": f"http://{chat.host}"})
        label_everything()

        def get(_):
            assert "CI passed" in server.call("GET", "/")[1]

        def create(number):
            server.add(text=f"Fix {number}", dependencies=["FN-1"])

        yield Row("Board response, with the three example plugins", timed(get, 50), "ms", 25)
        yield Row("Create a task, with them", timed(create, 100), "ms", 10)
        for each in server.ok("GET", "/plugins"):
            assert server.ok("DELETE", f"/plugins/{each['id']}")["error"] is each["error"] is None


def label_everything():
    ids = {row.slug: row.id for row in models.every()}
    with transaction():
        for task_id in list(Task.select(Task.id).scalars()):
            PluginValue.replace(
                plugin=ids["auto-label"], task_id=task_id, key="labels", value=["bug", "docs"]
            ).execute()
            PluginValue.replace(plugin=ids["ci-status"], task_id=task_id, key="state", value="passed").execute()
    db.close()
