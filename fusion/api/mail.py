from flask import Blueprint

from fusion.agents import approvals, deciding, documents, mail, models
from fusion.agents.documents import Approval, Mail
from fusion.agents.schemas import Decision, Letter, NewMail
from fusion.api import exchange
from fusion.api.exchange import Created, Paged
from fusion.inputs import Input, Query
from fusion.store.projects import Project

routes = Blueprint("mail", __name__)


class MailFilter(Query):
    """`party` is a slug or `user`, who sent or received it. `unread` is by that party, or else by the user."""

    party: str = ""
    unread: bool = False


class ApprovalFilter(Query):
    pending: bool = False


class MailReply(Input):
    text: Letter


@routes.get("/mail")
def index(project: Project, query: MailFilter) -> Paged[Mail]:
    """List a project's mail, the newest first."""
    after, limit = exchange.number("after"), exchange.limit() + 1
    found = mail.listing(project, query.party, unread=query.unread, after=after, limit=limit)
    return exchange.paged([documents.mail(each) for each in found], [each.id for each in found])


@routes.post("/mail")
def send(project: Project, body: NewMail) -> Created[Mail]:
    """Write to an agent, which wakes to read it."""
    return documents.mail(mail.send(project, body)), 201


@routes.get("/mail/<int:mail_id>")
def thread(mail_id: int) -> Paged[Mail]:
    """List the thread that holds a mail, the newest first."""
    found = mail.thread(mail_id, before=exchange.number("after"), limit=exchange.limit() + 1)[::-1]
    return exchange.paged([documents.mail(each) for each in found], [each.id for each in found])


@routes.post("/mail/<int:mail_id>/reply")
def reply(mail_id: int, body: MailReply) -> Created[Mail]:
    """Answer a mail."""
    return documents.mail(mail.reply(mail_id, body.text)), 201


@routes.post("/mail/<int:mail_id>/read")
def mark_read(mail_id: int) -> Mail:
    """Take a thread out of the inbox."""
    return documents.mail(mail.mark_read(mail_id))


@routes.get("/approvals")
def asked(project: Project, query: ApprovalFilter) -> Paged[Approval]:
    """List what agents have asked to do, the newest first."""
    after, limit = exchange.number("after"), exchange.limit() + 1
    found = approvals.listing(project, waiting=query.pending, after=after, limit=limit)
    return exchange.paged([documents.approval(*each) for each in found], [each.id for each, _ in found])


@routes.get("/approvals/<int:approval_id>")
def show(approval_id: int) -> Approval:
    """Show a request, with the whole call."""
    return documents.one_approval(models.numbered(models.Approval, approval_id))


@routes.post("/approvals/<int:approval_id>/<any(approve, deny):verb>")
def decide(approval_id: int, verb: str, body: Decision) -> Approval:
    """Let exactly that call run, once, or refuse it. The agent is told the `note`."""
    return documents.one_approval(deciding.VERBS[verb](approval_id, body.note))
