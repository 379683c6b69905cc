from playwright.sync_api import expect

from tests.memory.support import put
from tests.planning.support import Talk
from tests.support.browser import DESKTOP, PHONE, assert_sound, visit
from tests.support.model import call


def test_memory_is_written_compacted_and_restored_on_a_desktop_and_added_to_on_a_phone(server, open_page):
    marker = server.model.learn(Talk(call("submit_memory", content="- Tabs.")))
    page = open_page(server.start(), DESKTOP)
    page.goto("/memory/edit")
    page.get_by_label("Text of MEMORY.md").fill(f"- Always indent with tabs, {marker}.")
    put(server, "MEMORY.md", "- Saved in an editor.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("del")).to_have_text("- Saved in an editor.")
    page.get_by_role("button", name="Save").click()
    page.locator("#job-compact").get_by_role("button", name="Run now").click()
    expect(page.locator("article li")).to_have_text("Tabs.", timeout=20_000)
    page.get_by_text("Earlier versions").click()
    assert_sound(page)
    page.get_by_role("link", name="Before compaction").click()
    page.get_by_role("button", name="Restore").click()
    expect(page.get_by_role("article", name="MEMORY.md")).to_contain_text("Always indent")

    page.set_viewport_size(PHONE["viewport"])
    visit(page, "/memory?view=notes")
    page.get_by_label("A note").fill("Releases are cut on Mondays.")
    page.get_by_role("button", name="Add").click()
    expect(page.locator("article li")).to_have_text("Releases are cut on Mondays.")
    assert_sound(page)
