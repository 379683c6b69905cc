import threading

from playwright.sync_api import expect

from tests.planning.support import Talk, draft, parts, question
from tests.support import until
from tests.support.browser import DESKTOP, PHONE, assert_sound, visit
from tests.support.model import call


def test_an_idea_goes_from_a_list_on_a_desktop_to_subtasks_on_a_phone_across_a_killed_server(server, open_page):
    killed = threading.Event()
    talk = Talk(
        call("read", path="README.md"),
        lambda asked: killed.wait(60) and question("Lost with the server?"),
        question("Where should it look?", "Titles", "Bodies"),
        lambda asked: draft(description=talk.marker),
        parts([], [1], [2]),
    )
    page = open_page(server.start(), DESKTOP)
    visit(page, "/todos")
    page.get_by_label("Add an item").fill(server.model.learn(talk))
    page.keyboard.press("Enter")
    page.get_by_label("Menu of item 1").click()
    page.get_by_role("button", name="Plan it in an interview").click()
    expect(page.locator("#thinking")).to_contain_text("read README.md")

    until(lambda: len(talk.requests) == 2)
    server.kill()
    killed.set()
    server.start()
    visit(page, "/interviews/1")
    page.get_by_label("Something else").fill("Only in tags")
    expect(page.get_by_label("Other")).to_be_checked()
    assert talk.requests[2].turn == 1  # It went on after the file that it had read.
    assert_sound(page)
    page.keyboard.press("Enter")
    page.get_by_label("Title", exact=True).fill("Search by tag")
    until(lambda: server.ok("GET", "/interviews/1")["draft"]["title"] == "Search by tag")

    page = open_page(server, PHONE)
    visit(page, "/interviews/1")
    page.get_by_role("button", name="Break into subtasks").click()
    page.get_by_label("Title of subtask 3").fill("The last part")
    page.get_by_label("Remove subtask 2").click()
    page.get_by_role("button", name="Create 2 tasks").wait_for()
    page.get_by_label("Move subtask 2 up").click()
    expect(page.get_by_label("Title of subtask 1")).to_have_value("The last part")
    assert_sound(page)
    server.set(enginePaused=True)
    page.get_by_role("button", name="Create 2 tasks").click()
    expect(page.get_by_role("link", name="The last part")).to_contain_text("FN-1, after FN-2")

    visit(page, "/todos")
    page.get_by_role("checkbox").click()
    expect(page.get_by_role("checkbox")).to_be_checked()
    expect(page.get_by_role("link", name="FN-2")).to_contain_text("Queued")
    assert_sound(page)
    page.get_by_role("link", name="Import tasks").click()
    page.locator("[type=file]").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": b"title\nMore"})
    page.get_by_role("button", name="Preview").click()
    expect(page.locator("#imported")).to_contain_text("Would import 1 task")
    page.get_by_role("button", name="Import into").click()
    expect(page.locator("#imported")).to_contain_text("Imported 1 task: 1 paused.")
