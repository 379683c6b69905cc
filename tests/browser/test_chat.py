from playwright.sync_api import expect

from fusion.demo.chat_server import Answer
from tests.support.browser import PHONE, assert_sound
from tests.support.model import call


def test_a_reply_streams_across_a_reload_and_a_task_is_approved_in_the_chat(server, open_page):
    answers = [Answer("The beginning. " + "More words. " * 300 + "The end.", seconds=60)]
    answers += [call("task_create", title="Tidy", description="Tidy up."), Answer("I have asked.")]
    server.model.server.answer = lambda asked: answers.pop(0)
    page = open_page(server.start(), PHONE)
    page.goto("/chats")
    page.get_by_label("Your first message").fill("Tell me all.")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#entries")).to_contain_text("The beginning.")
    page.reload()
    expect(page.locator("#entries")).to_contain_text("The beginning.")
    expect(page.locator("#chat-now")).to_contain_text("is writing")
    expect(page.locator("#entries")).not_to_contain_text("The end.")

    page.get_by_label("Your message").fill("Just make a task.")
    page.get_by_role("button", name="Send").click()
    expect(page.locator("#entries")).to_contain_text("I have asked.")
    expect(page.get_by_role("button", name="Approve once")).to_be_in_viewport()
    assert_sound(page)
    server.set(enginePaused=True)
    page.get_by_role("button", name="Approve once").click()
    expect(page.locator("#chat-now")).to_contain_text("Created FN-1")
