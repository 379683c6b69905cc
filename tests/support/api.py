from tests.support import until


class Api:
    """The JSON API as a user's script sees it. A subclass supplies `call` and `model`."""

    def ok(self, method, path, body=None):
        status, reply = self.call(method, f"/api{path}", body)
        assert status in (200, 201), reply
        return reply

    def set(self, **settings):
        return self.ok("PUT", "/settings", settings)

    def add(self, script=None, text="", **fields):
        description = f"{self.model.learn(script) if script else ''} {text}".strip() or "Something to do"
        return self.ok("POST", "/tasks", {"description": description, **fields})["id"]

    def task(self, task_id):
        return self.ok("GET", f"/tasks/{task_id}")

    def do(self, task_id, verb, **body):
        return self.ok("POST", f"/tasks/{task_id}/{verb}", body)

    def refused(self, task_id, verb, **body):
        status, reply = self.call("POST", f"/api/tasks/{task_id}/{verb}", body)
        return status, reply.get("code")

    def checks(self, task_id, purpose):
        return [each for each in self.ok("GET", f"/tasks/{task_id}/checks") if each["purpose"] == purpose]

    def timeline(self, task_id):
        return [event["text"] for event in self.ok("GET", f"/tasks/{task_id}/events")]

    def reaches(self, task_id, *statuses, seconds=30):
        try:
            return until(lambda: (task := self.task(task_id))["status"] in statuses and task, seconds)
        except AssertionError:
            raise AssertionError(f"never {statuses}: {self.task(task_id)}") from None
