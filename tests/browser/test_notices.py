from playwright.sync_api import expect

from tests.support.browser import DESKTOP, PHONE, assert_sound, visit
from tests.support.receivers import http_server


def test_a_webhook_is_added_on_a_desktop_and_its_failure_is_dealt_with_on_a_phone(server, open_page):
    with http_server() as web:
        page = open_page(server.start(), DESKTOP)
        page.goto("/notices/new?kind=webhook")
        page.get_by_label("Address").fill(f"http://{web.host}/hook")
        page.get_by_label("A card is created").check()
        assert_sound(page)
        page.get_by_role("button", name="Add", exact=True).click()
        page.get_by_role("button", name="Send a test").click()
        expect(page.locator("#deliveries")).to_contain_text("Notices work")

        page.set_viewport_size(PHONE["viewport"])
        web.answers["/hook"] = [401]
        server.add(title="Tidy up", column="done")
        expect(page.locator("#receivers")).to_contain_text("401 Unauthorized")
        assert_sound(page)
        page.get_by_role("button", name="Send again").click()
        expect(page.locator("#receivers")).not_to_contain_text("401")
        assert [each.json["event"]["kind"] for each in web.got] == ["notice:test", "task:created", "task:created"]

        visit(page, page.get_by_role("link", name="Edit").get_attribute("href"))
        page.get_by_role("button", name="Remove").click()
        expect(page.locator("#receivers")).to_contain_text("Nobody is told yet")
