import html
import re

import pytest

from fusion.operations import audit
from fusion.store import events
from fusion.store.database import db
from fusion.store.events import Area
from tests.support import TOKEN
from tests.support.model import writes


def test_each_filter_narrows_the_trail_of_a_landed_task(board, fusion):
    board.add(column="done")
    board.settle(board.add(writes("a")))
    everything = board.ok("GET", "/audit")
    merge = next(event for event in everything if event["kind"] == "git:merge")

    assert (merge["task"], merge["agent"], merge["area"]) == ("FN-2", "engine", "git")
    for name in ("task", "run", "agent", "phase", "area", "projectId"):
        found = board.ok("GET", f"/audit?{name}={merge[name]}")
        assert found == [event for event in everything if event[name] == merge[name]]
    both = [event for event in everything if (event["task"], event["area"]) == ("FN-2", "git")]
    assert fusion("audit", "--task", "fn-2", "--area", "git", "--limit", 3, "--json") == both[-3:]
    assert "git merge" in fusion("audit", "--run", merge["run"])


def test_the_link_header_leads_through_every_event_once(board):
    for _ in range(5):
        board.add(column="done")
    address, seen = "/api/audit?agent=user&limit=2", []
    while address:
        reply = board.client.get(address, headers={"Authorization": f"Bearer {TOKEN}"})
        seen, address = seen + reply.json, reply.headers.get("Link", "").partition(">")[0][1:]

    assert seen == board.ok("GET", "/audit?agent=user") and len(seen) > 5


def test_the_page_links_each_value_to_its_filter_and_shows_text_as_text(board):
    with events.acting(actor="executor", subject="FN-7"):
        for number in range(60):
            events.audit(Area.FILE, "write", f"<b>file-{number}.")
    page = board.page("/audit?area=file")
    earlier = board.page(html.unescape(re.search(r'href="([^"]+)">Earlier', page)[1]))

    assert 'href="/audit?area=file&amp;agent=executor"' in page and "&lt;b&gt;file-59." in page
    assert "file-10." in page and "file-9." not in page
    assert "file-9." in earlier and "file-10." not in earlier


def test_an_unknown_area_is_refused_with_the_choices(board):
    status, reply = board.call("GET", "/api/audit?area=disk")

    assert status == 400 and "database, git, file and process" in reply["error"]


def plan(query):
    statement, values = query.sql()
    return " ".join(row[3] for row in db.execute_sql(f"EXPLAIN QUERY PLAN {statement}", values))


@pytest.mark.parametrize("name", audit.FILTERS)
def test_each_filter_reads_an_index_in_order(database, name):
    found = plan(audit._matching({name: "x"}).order_by(events.Event.id.desc()))

    assert f"({audit.FILTERS[name].name}=?)" in found and "TEMP" not in found


def test_a_timeline_is_still_read_by_its_task_and_not_by_area(database):
    timeline = events._timeline("FN-1")

    for query in (timeline, timeline.where(events.Event.id > 5)):
        assert "(subject=?" in plan(query.order_by(events.Event.id))
