from base64 import b64encode

from playwright.sync_api import expect

from tests.describing.support import picture
from tests.support.browser import assert_sound, visit

HAND_OVER = """(element, [how, name, encoded]) => {
  const transfer = new DataTransfer();
  const bytes = Uint8Array.from(atob(encoded), (each) => each.charCodeAt());
  transfer.items.add(new File([bytes], name, { type: "image/png" }));
  const options = { bubbles: true, cancelable: true, clipboardData: transfer, dataTransfer: transfer };
  element.dispatchEvent(how === "paste" ? new ClipboardEvent(how, options) : new DragEvent(how, options));
}"""


def hand_over(element, how, name):
    element.evaluate(HAND_OVER, [how, name, b64encode(picture()).decode()])


def test_a_task_is_described_with_files_and_a_document(server, open_page, device):
    server.start(enginePaused=True)
    server.add(text="Fix the login button on Safari")
    page = open_page(server, device)
    visit(page, "/")
    box = page.get_by_label("Describe a task")

    box.fill("Login button is broken in Safari")
    hand_over(box, "paste", "pasted.png")
    hand_over(page.locator("h1"), "drop", "dropped.png")
    page.get_by_label("Attach files").set_input_files({"name": "run.log", "mimeType": "text/plain", "buffer": b"Oops"})
    page.get_by_label("Remove dropped.png").click()
    expect(page.locator(".similar")).to_contain_text("FN-1")
    expect(page.locator(".tray canvas:visible")).to_have_count(1)
    assert_sound(page)
    page.get_by_role("button", name="Add", exact=True).click()
    expect(page.locator(".tray li, .similar a")).to_have_count(0)

    visit(page, "/tasks/FN-2/files")
    hand_over(page.get_by_label("Message"), "paste", "pasted.png")
    page.get_by_role("button", name="Send", exact=True).click()
    expect(page.locator(".gallery .name")).to_have_text(["pasted.png", "run.log", "pasted-2.png"])
    page.get_by_label("Remove run.log").click()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_label("Remove run.log")).to_be_visible()
    assert_sound(page)

    page.get_by_role("link", name="New document").click()
    page.get_by_label("Name").fill("Design notes")
    page.get_by_label("Text").fill("# Plan\nKeep it **small**.")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("article strong")).to_have_text("small")
    assert server.ok("GET", "/tasks/FN-2/documents")[0]["key"] == "design-notes"
