from playwright.sync_api import expect

from tests.harness.test_model_lists import PAGES, listing
from tests.support.browser import visit


def test_a_provider_is_added_by_its_form_and_its_models_stay_suggested_through_a_live_update(server, open_page):
    page = open_page(server.start())
    with listing(PAGES["openai"]) as lab:
        visit(page, "/settings")
        form = page.locator("#new-provider")
        form.get_by_text("Add a custom provider").click()
        form.locator("[name=id]").fill("lab")
        form.get_by_label("Address").fill(f"http://127.0.0.1:{lab.server_port}/v1")
        form.get_by_role("button").click()
        expect(page.get_by_text("Added lab.")).to_be_visible()
        page.wait_for_function("() => window.caughtUp")
        assert not lab.requests

        page.locator("#fallbackModel").focus()
        expect(page.locator("#models option[value^=lab]")).to_have_count(2)
        server.set(maxTurns=77)
        expect(page.locator("#maxTurns")).to_have_value("77")
        expect(page.locator("#models option[value^=lab]")).to_have_count(2)
