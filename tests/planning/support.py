import uuid

from tests.support.model import call


def question(text, *options, **more):
    return call("submit_step", question={"question": text, "options": options, **more})


def draft(title="Add search", description="Search the titles."):
    return call("submit_step", draft={"title": title, "description": description})


def parts(*needs):
    listed = [{"title": f"Part {n}", "description": f"Do {n}.", "depends_on": each} for n, each in enumerate(needs, 1)]
    return call("submit_subtasks", subtasks=listed)


class Talk:
    """The model's answers in order, the last one repeating. An answer may be a function of the request."""

    def __init__(self, *answers):
        self.answers, self.requests, self.marker = answers, [], f"case-{uuid.uuid4().hex[:8]}"

    def answer(self, asked):
        self.requests.append(asked)
        answer = self.answers[min(len(self.requests), len(self.answers)) - 1]
        return answer(asked) if callable(answer) else answer


class Session:
    """One interview, through the API."""

    def __init__(self, api, started):
        self.api, self.id, self.path = api, started["id"], f"/interviews/{started['id']}"

    @classmethod
    def start(cls, api, talk, **more):
        return cls(api, api.ok("POST", "/interviews", {"description": f"{api.model.learn(talk)} search", **more}))

    def now(self):
        return self.api.ok("GET", self.path)

    def settled(self, later=0):
        self.api.settle(later=later)
        return self.now()

    def do(self, verb, **body):
        return self.api.ok("POST", f"{self.path}/{verb}", body)

    def refused(self, verb, method="POST", **body):
        status, reply = self.api.call(method, f"/api{self.path}/{verb}", body)
        assert status in (400, 409), reply
        return reply["error"]
