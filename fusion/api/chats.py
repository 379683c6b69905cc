from flask import Blueprint

from fusion.api import exchange, uploads
from fusion.api.exchange import Created, Paged
from fusion.chat import chats, documents
from fusion.chat.chats import ChatMessage, NewChat
from fusion.chat.documents import Chat
from fusion.harness import transcript
from fusion.inputs import Query
from fusion.store.projects import Project
from fusion.tasks import documents as task_documents
from fusion.tasks import shapes

routes = Blueprint("chats", __name__)


class ChatFilter(Query):
    archived: bool = False


@routes.get("/chats")
def index(project: Project, query: ChatFilter) -> Paged[Chat]:
    """List a project's chats, the newest first."""
    found = chats.listing(project, archived=query.archived, after=exchange.number("after"), limit=exchange.limit() + 1)
    return exchange.paged(documents.listed(project, found), [each.id for each in found])


@routes.post("/chats")
@uploads.taken
def start(project: Project, body: NewChat) -> Created[Chat]:
    """Start a chat with its first message."""
    return documents.chat(chats.start(project, body, uploads.given())), 201


@routes.get("/chats/<int:chat_id>")
def show(chat_id: int) -> Chat:
    """Show a chat, and how its reply stands."""
    return documents.chat(chats.find(chat_id))


@routes.get("/chats/<int:chat_id>/messages")
def messages(chat_id: int) -> Paged[shapes.Entry]:
    """Read a chat. Messages have the kinds `user` and `text`, and the last one grows while it is written."""
    found = transcript.since(chats.find(chat_id).subject, exchange.number("after"), exchange.limit() + 1)
    return exchange.paged([task_documents.entry(each) for each in found], [each.id for each in found])


@routes.post("/chats/<int:chat_id>/messages")
@uploads.taken
def say(chat_id: int, body: ChatMessage) -> Created[Chat]:
    """Write to a chat. A reply that is under way is broken off."""
    return documents.chat(chats.say(chat_id, body, uploads.given())), 201


@routes.post("/chats/<int:chat_id>/<any(stop, retry, archive):verb>")
def steer(chat_id: int, verb: str) -> Chat:
    """Stop a reply, try one that failed again, or put the chat away."""
    return documents.chat(chats.PLAIN_VERBS[verb](chat_id))
