from playwright.sync_api import expect

from tests.signals.support import headers_of
from tests.support.browser import DESKTOP, PHONE, assert_sound, visit


def test_a_source_is_set_up_and_its_delivery_arrives_live_and_is_replayed_on_a_phone(server, open_page):
    page = open_page(server.start(enginePaused=True), DESKTOP)
    visit(page, "/signals")
    source = page.locator("#source-webhook")
    source.locator("summary").click()
    source.get_by_role("button", name="Generate").click()
    secret, url = source.get_by_label("Secret").input_value(), source.get_by_label("Address").input_value()
    source.get_by_role("button", name="Save").click()
    page.wait_for_url("**open=webhook")
    source.get_by_role("button", name="Trust this source").click()
    expect(source.locator("summary")).to_contain_text("Trusted Secret saved")
    expect(source.get_by_label("Secret")).to_have_value("")

    body = b'{"id": "1", "title": "The <b>disk</b> is full"}'
    assert page.request.post(url, data=body, headers=headers_of("webhook", body, secret=secret)).json() == {
        "taskId": "FN-1"
    }
    expect(page.locator("#delivery-1")).to_contain_text("The <b>disk</b> is full Made a task. FN-1")

    page.set_viewport_size(PHONE["viewport"])
    server.do("FN-1", "close")
    page.get_by_role("button", name="Replay").click()
    expect(page.locator("#delivery-1")).to_contain_text("FN-2")
    assert_sound(page)
