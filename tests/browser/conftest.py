import pytest
from playwright.sync_api import expect

from tests.support import missing
from tests.support.browser import CHROMIUM, DESKTOP, LIGHT_CHROMIUM, PHONE, chromium, new_page

expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    """Not for the whole session: Playwright keeps an event loop running in this thread, which other tests need."""
    if not CHROMIUM:
        missing("Chromium is not installed")
    with chromium(LIGHT_CHROMIUM) as browser:
        yield browser


@pytest.fixture(params=[DESKTOP, PHONE], ids=["desktop", "phone"])
def device(request):
    return request.param


@pytest.fixture
def open_page(browser):
    """Opens a signed-in page. A script error or a breach of the content security policy fails the test."""
    contexts, errors = [], []

    def note(message):
        killed = ("ERR_CONNECTION", "ERR_SOCKET_NOT_CONNECTED")
        expected = any(words in message.text for words in ("status of 4", "WebSocket", "ws:error", *killed))
        if message.type == "error" and not expected:
            errors.append(message.text)

    def open_page(server, device=DESKTOP, **options):
        contexts.append(browser.new_context(base_url=server.url, **device, **options))
        page = new_page(contexts[-1])
        page.on("console", note)
        page.on("pageerror", errors.append)
        page.goto(server.link)
        return page

    yield open_page
    for context in contexts:
        context.pages[0].goto("about:blank")  # Closing a page that is still navigating can hang.
        context.close()
    assert errors == []
