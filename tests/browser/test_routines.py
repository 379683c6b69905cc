from playwright.sync_api import expect

from tests.support import processes_in, until
from tests.support.browser import DESKTOP, PHONE, assert_sound, visit


def test_a_routine_is_built_in_the_form_and_its_run_goes_on_after_a_killed_server(server, open_page, tmp_path):
    page = open_page(server.start(testCommand="true"), DESKTOP)
    page.goto("/routines/new")
    page.get_by_label("Name").fill("Nightly")
    page.get_by_label("Cron expression").fill("30 2 1 1 *")
    expect(page.locator("#times")).to_contain_text("At 02:30 on January 1")
    page.get_by_label("Command of step 1").fill("echo once >> log; cat log; sleep 60")
    page.get_by_label("Go on if it fails").check()
    page.get_by_role("button", name="File a task").click()
    expect(page.get_by_label("Description of step 2")).to_be_focused()
    page.get_by_role("button", name="Run a command").click()
    page.get_by_label("Command of step 3").fill("wc -l < log")
    page.get_by_label("Move step 3 up").click()
    expect(page.get_by_label("Command of step 2")).to_have_value("wc -l < log")
    page.get_by_label("Remove step 3").click()
    expect(page.get_by_label("Description of step 3")).to_have_count(0)
    assert_sound(page)
    page.get_by_role("button", name="Save").click()
    page.get_by_role("button", name="Run now").click()
    expect(page.locator("#step-1 pre")).to_have_text("once")

    server.kill()
    until(lambda: not processes_in(tmp_path))
    server.start()
    page.set_viewport_size(PHONE["viewport"])
    visit(page, "/routines/1/runs/1")
    expect(page.locator("#step-1")).to_contain_text("so it was not repeated")
    expect(page.locator("#step-2 pre")).to_have_text("1")
    expect(page.locator("#run-head")).to_contain_text("Succeeded")
    assert_sound(page)
