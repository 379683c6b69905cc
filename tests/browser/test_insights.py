import threading

from playwright.sync_api import expect

from tests.insights.support import analyst, finding, submit
from tests.support.browser import PHONE, assert_sound, visit
from tests.support.model import call


def test_a_run_is_followed_live_and_its_insights_are_sorted_out(server, open_page):
    seen, found = threading.Event(), submit(finding("Thin readme"), finding("Slow start", category="performance"))
    page = open_page(server.start())
    analyst(server, call("read", path="README.md"), lambda asked: seen.wait(60) and found)
    visit(page, "/insights")
    page.get_by_role("button", name="Find insights").click()
    expect(page.locator("#progress")).to_contain_text("read README.md")
    seen.set()
    page.locator("#insight-2").get_by_role("button", name="Dismiss").click()
    expect(page.get_by_role("article")).to_have_count(1)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("article")).to_have_count(2)
    assert_sound(page)

    page.set_viewport_size(PHONE["viewport"])
    page.get_by_label("Filter by category").select_option("testing")
    expect(page.get_by_role("article")).to_have_count(1)
    assert "category=testing" in page.url
    server.set(enginePaused=True)
    page.get_by_role("button", name="Make a task").click()
    expect(page.get_by_role("link", name="FN-1")).to_contain_text("Queued")
    expect(page.get_by_role("article")).to_have_count(1)
    assert_sound(page)
