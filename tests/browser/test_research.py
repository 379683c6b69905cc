import threading

from playwright.sync_api import expect

from tests.research.support import WAL, Researcher, finding, report
from tests.support import until
from tests.support.browser import DESKTOP, PHONE, assert_sound, visit


def test_a_run_is_followed_live_across_a_killed_server_to_a_passage_and_a_task(server, open_page):
    """Only the repository is searched, since a server of its own cannot be kept from the real web."""
    server.repo.commit({"notes.md": "Other sqlite notes.\n" * 200 + WAL})
    killed, answer = threading.Event(), report(finding("Readers go on", (1, WAL)))
    researcher = Researcher(lambda asked: killed.wait(60) and answer, answer)
    page = open_page(server.start(), DESKTOP)
    visit(page, "/research")
    page.get_by_label("A question to research").fill(server.model.learn(researcher))
    page.get_by_label("The web").uncheck()
    page.get_by_label("This repository").check()
    page.get_by_role("button", name="Research", exact=True).click()
    expect(page.locator("[aria-current=step]")).to_have_text("Synthesizing")
    expect(page.locator("#source-1")).to_contain_text("notes.md")
    assert_sound(page)

    until(lambda: researcher.read)
    server.kill()
    killed.set()
    page = open_page(server.start(), PHONE)
    visit(page, "/research/1")
    page.get_by_role("button", name="Create task").click()
    expect(page.locator("#finding-1")).to_contain_text("In FN-1")
    assert len(researcher.planned) == 1 and len(server.ok("GET", "/research/runs/1")["sources"]) == 1
    assert_sound(page)
    page.locator("#finding-1").get_by_role("link", name="notes.md").click()
    expect(page.locator("mark")).to_have_text(WAL)
    expect(page.locator("mark")).to_be_in_viewport()
