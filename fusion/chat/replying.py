"""The job that answers a chat's new messages."""

import json
import time
from dataclasses import replace
from functools import partial
from typing import Any

from fusion.agents import beating, conduct
from fusion.agents.deeds import Actor
from fusion.agents.models import Verdict
from fusion.chat import chats
from fusion.chat.chats import Chat
from fusion.engine.engine import Conclusion
from fusion.errors import BadInput
from fusion.harness import prompts
from fusion.harness.brief import Brief
from fusion.harness.tools import Arguments, Tool
from fusion.harness.transcript import Entry, Said
from fusion.pipeline import agents, consulting, enclosures
from fusion.pipeline.consulting import Consulting
from fusion.tasks import loose_files
from fusion.text import clipped

FINISH = "reply"
EARLIER_MESSAGES = 40


class Reply(Arguments):
    """End your turn with this answer."""

    summary: str

    def body(self) -> str:
        return self.summary


def _reply(place: Consulting) -> Conclusion:
    chat, began = chats.find(int(place.subject.rpartition("-")[2])), time.time()
    said = Entry.select().where(Entry.subject == chat.subject, Entry.kind == Said.USER, Entry.id > chat.answered)
    new, files = list(said.order_by(Entry.id)), loose_files.of(chat.subject)
    names = {name for each in new for name in each.title.split(chats.BETWEEN_NAMES)}
    decided = [
        each
        for each, verdict in chats.requests(chat)
        if verdict is not Verdict.PENDING and (each.decided_at or 0) > chat.answered_at
    ]
    news = prompts.render("chat_news", messages=new, decided=decided)
    own = conduct.for_actor(place, Actor(chat.agent, chat.chain_id), chats.JOB)
    place.ask(
        chats.JOB,
        lambda: f"{_background(place, chat, new[0].id)}\n\n{news}",
        follow_up=f"{news}\n\n{enclosures.enclosed([each for each in files if each.name in names])}".strip(),
        finish=Tool(FINISH, Reply, agents.accept),
        tools=beating.lookups(chat.agent),
        files=files,
        more=replace(own, limits=[*own.limits, _in_plain_words]),
    )
    return partial(_conclude, chat, new[-1].id, began)


def _in_plain_words(brief: Brief[Any]) -> Brief[Any]:
    return replace(brief, may_just_stop=True, only_talks=True, idle_tools=lambda: [FINISH])


def _background(place: Consulting, chat: Chat, before: int) -> str:
    """All that a conversation needs if it has to start anew."""
    spoken = Entry.select().where(Entry.subject == chat.subject, Entry.kind.in_([Said.USER, Said.TEXT]))
    latest = list(spoken.where(Entry.id < before).order_by(-Entry.id).limit(EARLIER_MESSAGES))[::-1]
    earlier = [{"user" if each.kind == Said.USER else "you": clipped(each.text, 2_000)} for each in latest]
    try:
        task = chat.task_id and beating.account_of(chat.agent, chat.task_id)
    except BadInput as gone:
        task = str(gone)
    lines = [json.dumps(each, ensure_ascii=False) for each in earlier]
    return prompts.render("chat_opening", files=place.overview(), task=task, earlier=lines)


def _conclude(chat: Chat, answered: int, began: float) -> None:
    """An answer that was handed to the tool reads like one that was written."""
    handed_in = (Entry.subject == chat.subject, Entry.id > answered, Entry.kind == Said.TOOL, Entry.title == FINISH)
    Entry.update(kind=Said.TEXT, title="").where(*handed_in).execute()
    chat.answered, chat.answered_at = answered, began
    chat.save()


JOB_KIND = consulting.job_kind(chats.JOB, _reply)
