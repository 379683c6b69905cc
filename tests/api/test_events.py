import http.client
import json
import signal
from contextlib import closing
from itertools import islice

from fusion.api import streams
from fusion.operations import following
from fusion.store import events
from fusion.store.database import db, transaction
from tests.support import TOKEN, until

BEARER = {"Authorization": f"Bearer {TOKEN}"}


def record(*kinds, project_id=1, subject="FN-1"):
    with transaction():
        for kind in kinds:
            events.record(kind, "Two\nlines,\r\u2028é\n\ndata: forged", project_id, subject)


def follow(board, query="", **headers):
    return closing(board.client.get(f"/api/events?{query}", headers=BEARER | headers))


def messages(chunks):
    """Each message's fields. A comment's name is empty."""
    rest = ""
    for chunk in chunks:
        *blocks, rest = (rest + chunk.decode()).split("\n\n")
        yield from (dict(line.split(": ", 1) for line in block.splitlines()) for block in blocks)


def take(stream, count):
    found = list(islice((each for each in stream if "data" in each), count))
    assert [int(each["id"]) for each in found] == [json.loads(each["data"])["id"] for each in found]
    return [json.loads(each["data"]) for each in found]


def test_a_stream_resumes_with_nothing_lost_or_doubled(board, monkeypatch):
    monkeypatch.setattr(following, "EVENTS_A_PAGE", 4)
    with follow(board) as response:
        start = next(messages(response.response))["id"]
        assert response.mimetype == "text/event-stream" and response.headers["X-Accel-Buffering"] == "no"
    record(*(f"note:{number}" for number in range(10)))

    with follow(board, f"after={start}") as response:
        first = take(messages(response.response), 3)
    with follow(board, "after=0", **{"Last-Event-ID": str(first[-1]["id"])}) as response:
        chunks = []
        stream = messages(chunks.append(chunk) or chunk for chunk in response.response)
        rest = take(stream, 7)
        assert db.is_closed() and [chunk.count(b"\ndata: ") for chunk in chunks] == [0, 4, 3]
        record("note:10")
        rest += take(stream, 1)

    assert [each["kind"] for each in first + rest] == [f"note:{number}" for number in range(11)]
    assert first + rest == board.ok("GET", f"/audit?after={start}")


def test_a_stream_filters_keeps_alive_and_survives_an_id_from_a_longer_log(board, monkeypatch):
    monkeypatch.setattr(streams, "KEEP_ALIVE", 0)
    with follow(board, "projectId=1&task=fn-1&kinds=task:*,note&after=999999") as response:
        stream = messages(response.response)
        record("task:elsewhere", project_id=2)
        record("task:other", subject="FN-2")
        record("task:moved", "notes", "note")

        assert [each["kind"] for each in take(stream, 2)] == ["task:moved", "note"]
        assert next(stream) == {"": "keep-alive"}
    for query, status in {"after=-1": 400, "area=moon": 400, "projectId=nowhere": 404}.items():
        assert board.call("GET", f"/api/events?{query}")[0] == status
    assert board.call("GET", "/api/events", headers=BEARER | {"Last-Event-ID": "x"})[0] == 400


def test_streams_hear_the_command_line_are_capped_and_end_with_their_client_or_the_server(server):
    def connect(method="GET"):
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=streams.KEEP_ALIVE - 1)
        connection.request(method, "/api/events?kinds=settings:changed", headers=BEARER)
        return connection, connection.getresponse()

    server.start()
    assert connect("HEAD")[1].status == 200
    opened = [until(lambda: (pair := connect())[1].status == 200 and pair) for _ in range(streams.MOST_STREAMS)]
    status, refusal = server.call("GET", "/api/events")
    assert (status, refusal["code"]) == (429, "TOO_MANY_STREAMS")

    for each in opened.pop():
        each.close()
    opened.append(until(lambda: (pair := connect())[1].status == 200 and pair, streams.KEEP_ALIVE - 1))
    assert server.cli("settings", "maxConcurrent", "2").returncode == 0
    assert {take(messages(response), 1)[0]["text"] for _, response in opened} == {"Changed maxConcurrent."}

    server.process.send_signal(signal.SIGTERM)
    assert {response.read() for _, response in opened} == {b""}  # One that was cut off would raise.
    assert server.process.wait() == 0 and "Traceback" not in server.log
