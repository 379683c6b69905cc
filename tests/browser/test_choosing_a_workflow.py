from playwright.sync_api import expect

from tests.support.browser import visit


def test_choosing_a_workflow_dragging_its_card_and_following_a_change_of_columns(server, open_page):
    page = open_page(server.start(enginePaused=True))
    visit(page, "/")
    page.get_by_label("Describe a task").fill("Announce it")
    expect(page.get_by_label("Fast mode")).to_be_hidden()
    page.locator(".chooser summary").click()
    page.get_by_role("combobox", name="Workflow").select_option(label="Marketing")
    page.get_by_label("Channel").select_option("Email")
    page.get_by_label("Due").fill("2030-12-31")
    page.get_by_label("Due").press("Enter")
    expect(page.locator("#pile-triage .card")).to_contain_text("Marketing · Brief")
    assert server.task("FN-1")["fields"] == {"channel": "Email", "due": "2030-12-31"}

    page.locator("#card-FN-1").drag_to(page.locator("#pile-in-review"))
    expect(page.locator("#pile-in-review .card")).to_contain_text("Editorial")
    server.set(workflow="builtin:marketing")
    expect(page.locator("#pile-editorial .card")).to_contain_text("Announce it")
