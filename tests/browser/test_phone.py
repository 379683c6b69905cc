import json

import pytest
from playwright.sync_api import expect

from tests.support import REAL_ENVIRONMENT, until
from tests.support.browser import CHROMIUM, PHONE, assert_sound, new_page, visit
from tests.support.push_service import PushService

CACHED = """async () => {
  const found = {};
  for (const name of await caches.keys()) {
    const cache = await caches.open(name);
    for (const key of await cache.keys()) found[new URL(key.url).pathname] = await (await cache.match(key)).text();
  }
  return found;
}"""
NOTIFICATIONS = """async () => (await (await navigator.serviceWorker.ready).getNotifications())
  .map(({ title, data }) => [title, data.url])"""
# The socket still looks open, and nothing arrives.
DEAFEN = """() => document.querySelector("[hx-ws\\\\:connect]")._htmx.ws.connection.abortController.abort()"""
WAKE = "document.dispatchEvent(new Event('visibilitychange'))"
# A browser opens a window only for a real tap.
TAP = """() => new Promise((opened) => {
  clients.openWindow = opened;
  const notification = { close() {}, data: { url: "/tasks/FN-1" } };
  dispatchEvent(Object.assign(new Event("notificationclick"), { notification, waitUntil() {} }));
})"""
SHARE = """(fields) => {
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const form = make("form", { action: "/share", method: "post", enctype: "multipart/form-data" });
  for (const [name, value] of Object.entries(fields)) form.append(make("input", { name, value }));
  const shared = new DataTransfer();
  shared.items.add(new File(["It broke."], "log.txt"));
  form.append(make("input", { type: "file", name: "files", files: shared.files }));
  document.body.appendChild(form).submit();
}"""


@pytest.fixture
def phone(browser, server, tmp_path):
    """A profile of its own, since a private window cannot install. It resolves no name, so it finds no push service."""
    server.start(enginePaused=True)
    context = browser.browser_type.launch_persistent_context(
        tmp_path / "profile",
        executable_path=CHROMIUM,
        env=REAL_ENVIRONMENT,
        args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"],
        base_url=server.url,
        permissions=["notifications"],
        **PHONE,
    )
    page, errors = new_page(context), []
    page.on("pageerror", errors.append)
    page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
    yield page
    context.close()
    assert errors == []


@pytest.fixture
def browser(browser):
    """Only the whole browser shows notifications."""
    with browser.browser_type.launch(executable_path=CHROMIUM, env=REAL_ENVIRONMENT) as whole:
        yield whole


def test_a_phone_pairs_installs_gets_a_push_shares_catches_up_and_is_revoked(server, phone, open_page):
    server.add(text="A private thought")
    laptop = open_page(server)
    visit(laptop, "/devices")
    laptop.get_by_label("Public address").fill(server.url)
    laptop.get_by_role("button", name="Save").click()
    expect(laptop.get_by_text("not HTTPS")).to_be_visible()
    laptop.get_by_role("button", name="Show a pairing code").click()
    expect(laptop.get_by_role("img", name="QR code")).to_be_visible()
    phone.goto(f"/pair?code={laptop.locator('.pairing-code').inner_text()}")
    assert_sound(phone)
    phone.get_by_role("button", name="Pair").click()
    expect(laptop.get_by_role("img", name="QR code")).to_be_hidden()
    expect(laptop.locator(".device")).to_have_count(2)
    expect(laptop.locator(".device.here")).to_have_count(1)

    devtools, registrations = phone.context.new_cdp_session(phone), []
    phone.wait_for_function("() => navigator.serviceWorker.controller")
    assert devtools.send("Page.getInstallabilityErrors")["installabilityErrors"] == []
    assert devtools.send("Page.getAppManifest")["errors"] == []

    with PushService().serving() as service:
        phone.evaluate("(made) => { PushManager.prototype.subscribe = async () => made }", service.subscription)
        phone.get_by_role("button", name="Turn on notifications").click()
        laptop.get_by_role("button", name="Send a test").click()
        expect(laptop.get_by_text("Sent a notification")).to_be_visible()
    assert_sound(phone)
    devtools.on("ServiceWorker.workerRegistrationUpdated", lambda event: registrations.extend(event["registrations"]))
    devtools.send("ServiceWorker.enable")
    until(lambda: phone.title() and registrations)
    push = {"origin": server.url, "registrationId": registrations[0]["registrationId"]}
    devtools.send("ServiceWorker.deliverPushMessage", {**push, "data": json.dumps(service.messages[0])})
    assert until(lambda: phone.evaluate(NOTIFICATIONS), every=0.2) == [["Notifications work", "/devices"]]

    assert phone.context.service_workers[0].evaluate(TAP) == f"{server.url}/tasks/FN-1"

    phone.evaluate(SHARE, {"title": "A bug", "text": "<b>See", "url": "https://example.com/1"})
    expect(phone.get_by_label("Description")).to_have_value("<b>See\n\nhttps://example.com/1")
    assert len(server.ok("GET", "/tasks")) == 1
    phone.get_by_role("button", name="Add the task").click()
    expect(phone.get_by_role("heading", name="A bug")).to_be_visible()
    assert [each["name"] for each in server.ok("GET", "/tasks/FN-2/attachments")] == ["log.txt"]

    elsewhere = f'<form method="post" action="{server.url}/share"><input name="text"><button>Send</button></form>'
    phone.route("http://127.0.0.1:1234/", lambda route: route.fulfill(content_type="text/html", body=elsewhere))
    phone.goto("http://127.0.0.1:1234/")
    phone.get_by_role("button").click()
    expect(phone.get_by_text("other sites are refused")).to_be_visible()
    phone.unroute_all()

    visit(phone, "/")
    cached = phone.evaluate(CACHED)
    assert {path for path in cached if not path.startswith("/static/")} == {"/offline"}
    assert not any("private thought" in text or 'name="csrf"' in text for text in cached.values())

    for number, sign in enumerate(("dispatchEvent(new Event('online'))", WAKE)):
        phone.evaluate(DEAFEN)
        server.add(text=f"Missed {number}")
        phone.evaluate(sign)
        expect(phone.locator(".card", has_text=f"Missed {number}")).to_be_attached()

    visit(laptop, "/")
    laptop.get_by_label("Describe a task").fill("Half a thought")
    laptop.route("**/connection", lambda route: route.fulfill(json={"version": "newer"}), times=1)
    with laptop.expect_event("load"):
        laptop.evaluate("dispatchEvent(new Event('online'))")
    expect(laptop.get_by_label("Describe a task")).to_have_value("Half a thought")

    laptop.goto("about:blank")
    server.kill()
    phone.goto("/tasks/FN-1")
    expect(phone.get_by_role("heading", name="Fusion cannot be reached")).to_be_visible()
    server.start()
    expect(phone.get_by_role("heading", name="A private thought")).to_be_visible()

    phone.wait_for_function("() => window.caughtUp")
    assert server.cli("device", "revoke", server.ok("GET", "/devices")[1]["id"]).returncode == 0
    phone.wait_for_url("/login?next=/tasks/FN-1")
    assert "Traceback" not in server.log
