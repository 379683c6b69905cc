"""The list of chats, and one chat as it is written."""

from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue

from fusion.agents import overview
from fusion.api import exchange, uploads
from fusion.chat import chats
from fusion.chat.chats import ChatMessage, NewChat
from fusion.harness import transcript
from fusion.harness.transcript import Said
from fusion.web import replies, transcripts
from fusion.web.pages import Feed, Page, Regions, live_page, part, required_project

A_PAGE = 30

routes = Blueprint("chats", __name__, url_prefix="/chats")
_PARTS = "chat/parts.html"


@live_page(routes, "")
def index() -> Page:
    project, archived = required_project(), exchange.flag("archived")
    found = chats.listing(project, archived=archived, after=exchange.number("after"), limit=A_PAGE + 1)
    shown = list(zip(found, chats.standings(project, found[:A_PAGE]), strict=False))
    regions: Regions = {"chats": part(_PARTS, "listing", shown, len(found) > A_PAGE, archived)}

    def context() -> dict[str, Any]:
        seats = [each for each in overview.seats(project) if not each.paused and each.slug != chats.ASSISTANT]
        return {"seats": seats, "chosen": exchange.number("agent"), "task_id": request.args.get("task", "")[:40]}

    return Page("chat/index.html", project, regions, context, subject="")


@routes.post("")
@uploads.taken
def start() -> ResponseReturnValue:
    return replies.go(chats.start(exchange.project(), NewChat.parse(_fields()), uploads.given()).path)


@live_page(routes, "/<int:chat_id>")
def show(chat_id: int) -> Page:
    chat = chats.find(chat_id)
    project, (top, entries) = chat.agent.project, transcripts.page(chat.subject, expects_more=False)
    drawn = (
        part(_PARTS, "message", each) if each.kind == Said.USER else transcripts.drawn(each, chat.agent.name)
        for each in entries
        if each.kind != Said.PROMPT
    )
    regions: Regions = {
        "chat-head": part(_PARTS, "head", chat, transcript.usage(chat.subject)),
        "earlier": top,
        "entries": Feed(tuple(drawn)),
        "chat-now": part(_PARTS, "now", chat, chats.standings(project, [chat])[0], chats.requests(chat)),
    }
    return Page("chat/show.html", project, regions, lambda: {"chat": chat}, chat.subject)


@routes.post("/<int:chat_id>/messages")
@uploads.taken
def say(chat_id: int) -> ResponseReturnValue:
    chats.say(chat_id, ChatMessage.parse(_fields()), uploads.given())
    return replies.stay()


@routes.post("/<int:chat_id>/<any(stop, retry, archive):verb>")
def steer(chat_id: int, verb: str) -> ResponseReturnValue:
    chats.PLAIN_VERBS[verb](chat_id)
    return replies.stay()


def _fields() -> dict[str, str]:
    """An empty file field comes as text."""
    return {name: value for name, value in replies.form_fields().items() if name != "files"}
