"""The mailbox. Every reason to wake but the timer is a mail, so none is lost while an agent is busy or paused."""

from collections.abc import Sequence

from peewee import ModelSelect

from fusion.agents import chains, heartbeats
from fusion.agents.models import USER, Agent, Mail, Trigger, find, named, numbered, rows
from fusion.agents.schemas import NewMail
from fusion.errors import BadInput, WrongState
from fusion.store import events
from fusion.store.database import transaction
from fusion.store.projects import Project
from fusion.text import one_line

FUSION = "Fusion"
MOST_UNREAD = 200


def send(project: Project | None, new: NewMail) -> Mail:
    """From the user. A reply needs no project, and marks its thread as read."""
    with transaction():
        earlier = numbered(Mail, new.reply_to) if new.reply_to else None
        project = Project.get_by_id(earlier.project_id) if earlier else project
        if not (to := new.to or (earlier and partner(earlier).id)):
            raise BadInput("Say which agent it is for, with `to`.")
        agent = find(to, project)
        require_room(agent)
        if earlier:
            mark_read(earlier.id)
        chain_id = chains.begin(f"your mail “{one_line(new.text, 60)}”")
        heartbeats.retry_if_failed(agent)
        return deliver(agent.project_id, USER, agent.slug, new.text, chain_id=chain_id, reply_to=earlier)


def reply(mail_id: int, text: str) -> Mail:
    return send(None, NewMail.parse({"text": text, "replyTo": numbered(Mail, mail_id).id}))


def prompt(agent_id: int, text: str = "", *, sender: str = USER, trigger: Trigger = Trigger.REQUEST) -> Agent:
    """Wake it now, for a person or a routine. The same words do not wait twice."""
    with transaction():
        agent = find(agent_id)
        agent.require_unpaused()
        if sender == USER:
            heartbeats.retry_if_failed(agent)
        text = text or "See whether anything needs doing."
        if not heartbeats.unread(agent).where(Mail.sender == sender, Mail.text == text).exists():
            require_room(agent)
            chain_id = chains.begin(f"{'you' if sender == USER else sender} woke {agent.name}")
            deliver(agent.project_id, sender, agent.slug, text, trigger=trigger, chain_id=chain_id)
        heartbeats.wake(agent.id, trigger)
        return find(agent_id)


def deliver(
    project_id: int,
    sender: str,
    recipient: str,
    text: str,
    *,
    trigger: str = Trigger.MESSAGE,
    chain_id: int | None = None,
    reply_to: Mail | None = None,
    sent_in: int | None = None,
) -> Mail:
    """Callers hold the transaction."""
    ends = {"project_id": project_id, "sender": sender, "recipient": recipient}
    sent = Mail.create(**ends, trigger=trigger, chain_id=chain_id, sent_in=sent_in, text=text.strip())
    sent.thread_id = reply_to.thread_id if reply_to else sent.id
    sent.save()
    kind = "mail:received" if recipient == USER else "mail:sent"
    events.record(kind, f"From {sender} to {recipient}: {one_line(text, 300)}", project_id, f"mail-{sent.thread_id}")
    if trigger and (agent := named(project_id, recipient)):
        heartbeats.wake(agent.id, trigger)
    return sent


def tell(agent: Agent, text: str, trigger: str, chain_id: int | None) -> None:
    deliver(agent.project_id, FUSION, agent.slug, text, trigger=trigger, chain_id=chain_id)


def require_room(agent: Agent) -> None:
    if heartbeats.unread(agent).count() >= MOST_UNREAD:
        raise WrongState(f"{agent.name} has {MOST_UNREAD} unread mails. Let it read them first.", "INBOX_FULL")


def mark_read(mail_id: int) -> Mail:
    """All that its thread holds for the user."""
    with transaction():
        found = numbered(Mail, mail_id)
        _mark_read(found.project_id, Mail.thread_id == found.thread_id)
        return Mail.get_by_id(mail_id)


def mark_all_read(project: Project) -> None:
    with transaction():
        _mark_read(project.id, Mail.project_id == project.id)


def listing(project: Project, party: str = "", *, unread: bool = False, after: int = 0, limit: int) -> list[Mail]:
    """Newest first. `party` is a slug or USER, who sent or received it. With `unread`, only who received it."""
    found = Mail.select().where(Mail.project_id == project.id, Mail.id < (after or 2**62))
    if unread:
        found = found.where(Mail.unread == True, Mail.recipient == (party or USER))
    elif party:
        sides = [found.where(side == party).order_by(-Mail.id).limit(limit) for side in (Mail.sender, Mail.recipient)]
        found = Mail.select().where(Mail.id.in_(sides[0].select(Mail.id)) | Mail.id.in_(sides[1].select(Mail.id)))
    return list(found.order_by(-Mail.id).limit(limit))


def thread(mail_id: int, *, before: int = 0, limit: int = 100) -> list[Mail]:
    """The latest of the thread that holds this mail, oldest first."""
    ours = Mail.select().where(Mail.thread_id == numbered(Mail, mail_id).thread_id, Mail.id < (before or 2**62))
    return list(ours.order_by(-Mail.id).limit(limit))[::-1]


def first_of(mail_id: int) -> Mail:
    return Mail.get_by_id(numbered(Mail, mail_id).thread_id)


def partner(letter: Mail) -> Agent:
    """The agent that sent it, or else the one that it was for."""
    return named(letter.project_id, letter.sender) or Agent.get(project=letter.project_id, slug=letter.recipient)


def names_in(letters: Sequence[Mail]) -> dict[str, str]:
    """By address, for mail of one project."""
    slugs = {address for each in letters for address in (each.sender, each.recipient)}
    ours = (Agent.project == (letters[0].project_id if letters else 0), Agent.slug.in_(list(slugs)))
    return {USER: "You", **dict(rows(Agent.select(Agent.slug, Agent.name).where(*ours)))}


def for_the_user() -> "ModelSelect[Mail]":
    """Unread, in every project."""
    listed = Mail.project_id.in_(Project.select(Project.id).where(~Project.removed))
    return Mail.select().where(Mail.unread == True, Mail.recipient == USER, listed)


def _mark_read(project_id: int, which: object) -> None:
    if Mail.update(unread=False).where(Mail.unread == True, Mail.recipient == USER, which).execute():
        events.record("mail:read", "Marked mail as read.", project_id)
