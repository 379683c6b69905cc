"""A chat and its verbs. Its messages are its transcript, so a reply that is still streaming is stored like the rest."""

import time
from collections.abc import Sequence
from typing import Annotated

from peewee import AutoField, BooleanField, DoubleField, ForeignKeyField, IntegerField, TextField
from pydantic import Field

from fusion.agents import approvals, chains, deeds, heartbeats, roster
from fusion.agents import models as agents
from fusion.agents.deeds import Actor
from fusion.agents.models import Agent, Approval, Verdict
from fusion.agents.schemas import AgentRef, Letter, NewAgent
from fusion.errors import BadInput
from fusion.harness.transcript import Entry, Said
from fusion.inputs import Input
from fusion.store.changes import Change, announce
from fusion.store.database import Row, transaction
from fusion.store.projects import Project
from fusion.tasks import attachments, consultations, loose_files
from fusion.tasks.attachments import Upload
from fusion.tasks.models import Task
from fusion.tasks.standing import Standing, Status
from fusion.text import one_line, printable

JOB = "chat"
ASSISTANT = "assistant"
MOST_REQUESTS = 50
BETWEEN_NAMES = "/"  # A message's title holds the names of its files.


class Chat(Row):
    id = AutoField()
    project_id = IntegerField(index=True)
    agent = ForeignKeyField(Agent, index=False)
    agent_id: int
    task_id = TextField(default="")
    chain_id = IntegerField(index=True)
    answered = IntegerField(default=0)  # The last of the user's messages that has its reply.
    answered_at = DoubleField(default=0)  # When that reply began.
    archived = BooleanField(default=False)
    created_at = DoubleField(default=time.time)
    title = TextField()

    @property
    def subject(self) -> str:
        return f"chat-{self.id}"

    @property
    def path(self) -> str:
        return f"/chats/{self.id}"


class ChatMessage(Input):
    text: Letter


class NewChat(ChatMessage):
    """With no `agentId` it is with the project's assistant, an agent that is added when first needed."""

    agent_id: AgentRef | None = None
    task_id: Annotated[str, Field(max_length=40, description="The task that it is about")] = ""


def start(project: Project, new: NewChat, files: Sequence[Upload] = ()) -> Chat:
    with transaction():
        agent = agents.find(new.agent_id, project) if new.agent_id else _assistant(project)
        about = deeds.visible(agent, new.task_id).id if new.task_id else ""
        title = one_line(new.text, 80)
        chain_id = chains.begin(f"your chat “{one_line(title, 60)}”")
        chat = Chat.create(project_id=project.id, agent=agent, task_id=about, chain_id=chain_id, title=title)
        return say(chat.id, new, files)


def say(chat_id: int, message: ChatMessage, files: Sequence[Upload] = ()) -> Chat:
    """A reply that is under way is broken off, and the next answers both messages."""
    with transaction():
        chat = find(chat_id)
        (agent := agents.find(chat.agent_id)).require_unpaused()
        if len(loose_files.of(chat.subject)) + len(files) > attachments.MOST_A_TASK:
            raise BadInput(f"A chat can have {attachments.MOST_A_TASK} files. Start another.", "TOO_MANY_FILES")
        names = BETWEEN_NAMES.join(loose_files.keep(chat.subject, files))
        Entry.create(subject=chat.subject, role=JOB, kind=Said.USER, title=names, text=printable(message.text))
        chains.renew(chat.chain_id)
        chat.archived = False
        chat.save()
        consultations.begin(
            JOB, chat.subject, chat.project_id, model_lane=heartbeats.model_lane(agent), new_budget=True
        )
    return chat


def stop(chat_id: int) -> Chat:
    """What has been written so far stays."""
    with transaction():
        consultations.cancel((chat := find(chat_id)).subject)
        announce(Change(chat.project_id, chat.subject))
    return chat


def retry(chat_id: int) -> Chat:
    consultations.retry((chat := find(chat_id)).subject)
    return chat


def archive(chat_id: int) -> Chat:
    """Writing to it brings it back."""
    with transaction():
        chat = stop(chat_id)
        chat.archived = True
        chat.save()
    return chat


PLAIN_VERBS = {verb.__name__: verb for verb in (stop, retry, archive)}


def find(chat_id: int) -> Chat:
    return agents.numbered(Chat, chat_id)


def listing(project: Project, *, archived: bool = False, after: int = 0, limit: int) -> list[Chat]:
    """The newest first, each with its agent."""
    ours = Chat.select(Chat, Agent.id, Agent.name).join(Agent).where(Chat.project_id == project.id)
    return list(ours.where(Chat.archived == archived, Chat.id < (after or 2**62)).order_by(-Chat.id).limit(limit))


def standings(project: Project, chats: Sequence[Chat]) -> list[Standing]:
    found = consultations.standings(project, [each.subject for each in chats])
    return [found.get(each.subject, Standing(Status.DONE)) for each in chats]


def requests(chat: Chat) -> list[tuple[Approval, Verdict]]:
    """What its agent has asked to do in it, the oldest first."""
    ours = Approval.select().where(Approval.agent == chat.agent_id, Approval.chain_id == chat.chain_id)
    return approvals.with_verdicts(list(ours.order_by(-Approval.id).limit(MOST_REQUESTS))[::-1])


def _assistant(project: Project) -> Agent:
    if known := agents.named(project.id, ASSISTANT):
        return roster.restore(known.id)
    return roster.create(project, NewAgent(preset=ASSISTANT))


def _pass_on_files(actor: Actor, task: Task) -> None:
    if chat := Chat.get_or_none(Chat.chain_id == actor.chain_id, Chat.agent == actor.agent):
        loose_files.copy(chat.subject, [task])


deeds.ON_TASK.append(_pass_on_files)
