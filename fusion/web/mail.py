"""The mailbox, its threads, and what agents have asked to do."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from fusion.agents import approvals, deciding, mail, overview
from fusion.agents.models import USER, Approval, numbered
from fusion.agents.schemas import Decision, NewMail
from fusion.api import exchange
from fusion.store.projects import Project
from fusion.tasks.models import Task
from fusion.web import replies
from fusion.web.pages import Page, Regions, live_page, part, required_project

ITEMS_A_PAGE = 30

routes = Blueprint("mail", __name__, url_prefix="/mail")
routes.add_app_template_global(approvals.in_full, "call_in_full")
routes.add_app_template_global(approvals.headline, "call_headline")
routes.add_app_template_global(lambda task_id: approvals.awaited_by(Task.get_by_id(task_id)), "approval_awaited_by")
_PARTS = "mail/parts.html"


@live_page(routes, "")
def index() -> Page:
    project, party = required_project(), "" if request.args.get("view") == "all" else USER
    found = mail.listing(project, party, after=exchange.number("after"), limit=ITEMS_A_PAGE + 1)
    shown = found[:ITEMS_A_PAGE]
    regions: Regions = {"letters": part(_PARTS, "listing", shown, len(found) > ITEMS_A_PAGE, mail.names_in(shown))}
    return Page("mail/index.html", project, regions, lambda: {"view": "mine" if party else "all"}, subject="")


@routes.get("/new")
def new() -> str:
    project = exchange.project()
    return render_template("mail/new.html", project=project, seats=overview.seats(project))


@routes.post("")
def send() -> ResponseReturnValue:
    return replies.go(mail.send(exchange.project(), NewMail.parse(replies.form_fields())).path)


@live_page(routes, "/<int:mail_id>")
def thread(mail_id: int) -> Page:
    """Looking marks nothing as read: the page is also built for every live update, in a tab that nobody may see."""
    found = mail.thread(mail_id, before=exchange.number("before"), limit=ITEMS_A_PAGE + 1)
    shown, first = found[-ITEMS_A_PAGE:], mail.first_of(mail_id)
    partner = mail.partner(shown[-1] if shown else first)
    regions: Regions = {
        "letters": part(_PARTS, "thread", shown, len(found) > ITEMS_A_PAGE, mail.names_in(shown)),
        "thread-foot": part(_PARTS, "foot", shown, overview.one(partner)),
    }
    context = {"first": first, "partner": partner}
    return Page("mail/thread.html", Project.get_by_id(first.project_id), regions, lambda: context, partner.run_subject)


@routes.post("/<int:mail_id>/reply")
def reply(mail_id: int) -> ResponseReturnValue:
    mail.send(None, NewMail.parse({**replies.form_fields(), "replyTo": mail_id}))
    return replies.stay()


@routes.post("/<int:mail_id>/read")
def mark_read(mail_id: int) -> ResponseReturnValue:
    mail.mark_read(mail_id)
    return replies.stay()


@routes.post("/read")
def mark_all_read() -> ResponseReturnValue:
    mail.mark_all_read(exchange.project())
    return replies.stay()


@live_page(routes, "/approvals")
def asked() -> Page:
    project = required_project()
    found = approvals.listing(project, after=exchange.number("after"), limit=ITEMS_A_PAGE + 1)
    regions: Regions = {"letters": part(_PARTS, "requests", found[:ITEMS_A_PAGE], len(found) > ITEMS_A_PAGE)}
    return Page("mail/index.html", project, regions, lambda: {"view": "approvals"}, subject="")


@live_page(routes, "/approvals/<int:approval_id>")
def show_approval(approval_id: int) -> Page:
    ((found, verdict),) = approvals.with_verdicts([numbered(Approval, approval_id)])
    return Page(
        "mail/approval.html", found.agent.project, {"request": part(_PARTS, "request", found, verdict)}, subject=""
    )


@routes.post("/approvals/<int:approval_id>/<any(approve, deny):verb>")
def decide(approval_id: int, verb: str) -> ResponseReturnValue:
    decided = deciding.VERBS[verb](approval_id, Decision.parse(replies.form_fields()).note)
    return replies.stay(f"{decided.verdict.capitalize()}. {decided.result}".strip())
