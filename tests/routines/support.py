from fusion import signatures
from tests.support import until


def command(text, **more):
    return {"type": "command", "command": text, **more}


def task(text, **more):
    return {"type": "task", "description": text, **more}


class Handle:
    """One routine, through the API."""

    def __init__(self, api, *steps, trigger=None, **more):
        self.api = api
        new = {"name": "Nightly", "trigger": trigger or {"type": "manual"}, "steps": steps, **more}
        self.created = api.ok("POST", "/routines", new)
        self.id, self.path = self.created["id"], f"/routines/{self.created['id']}"

    def now(self):
        return self.api.ok("GET", self.path)

    def change(self, **changes):
        return self.api.ok("PATCH", self.path, changes)

    def trigger(self, **body):
        return self.api.ok("POST", f"{self.path}/trigger", body)["id"]

    def run(self, run_id):
        return self.api.ok("GET", f"{self.path}/runs/{run_id}")

    def settled(self, run_id):
        """The board can seem settled between two steps, since their jobs look alike."""
        until(lambda: self.api.settle() or self.run(run_id)["status"] != "running")
        return self.run(run_id)

    def statuses(self):
        return [each["status"] for each in reversed(self.api.ok("GET", f"{self.path}/runs"))]

    def deliver(self, secret, body, header=signatures.HEADER, **headers):
        signed = {header: signatures.sign(secret, body), **{name.replace("_", "-"): at for name, at in headers.items()}}
        return self.api.call("POST", f"/api{self.path}/webhook", body, signed)


def each_step(run, field):
    return [step[field] for step in run["steps"]]
