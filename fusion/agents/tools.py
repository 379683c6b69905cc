"""What MCP clients get of agents and mail. Changing a policy or a budget, and approving, are left to people."""

from functools import partial
from typing import Any

from pydantic import Field

from fusion.agents import assignments, documents, mail, overview
from fusion.agents.models import find
from fusion.agents.schemas import AgentRef, Checkout, NewMail, Note, Wake
from fusion.harness import board_tools
from fusion.harness.board_tools import Pick, in_json
from fusion.harness.tools import Tool
from fusion.tasks.tools import AboutTask, InProject
from fusion.text import clipped

_LISTED = ("id", "slug", "name", "role", "title", "managerId", "state", "reason", "openTasks")


class ListAgents(InProject):
    """List the standing agents, with the state of each."""

    q: str = Field("", description="Part of a name, role or title")
    limit: int = Field(50, ge=1, le=200)
    after: int = Field(0, ge=0, le=2**53, description="The last id of the page before")
    include_ephemeral: bool = Field(False, description="Also the workers of running tasks")


class ShowAgent(InProject):
    """Show a standing agent, with its latest heartbeats."""

    agent_id: AgentRef


class WakeAgent(ShowAgent, Wake):
    """Have a standing agent read its inbox and act now."""


class AssignTask(AboutTask):
    """Have a task run with an agent's identity, model, permissions and budget."""

    agent_id: AgentRef
    note: Note = ""


class CheckOut(AboutTask, Checkout):
    """Take a task for one agent alone. If another has it, do not try again."""


class Release(AboutTask, Checkout):
    """End an agent's checkout of a task."""


class ListMail(InProject):
    """List mail between agents and the user, the newest first."""

    party: str = Field("", description="An agent's slug, or user")
    unread: bool = False
    limit: int = Field(20, ge=1, le=50)
    after: int = Field(0, ge=0, le=2**53, description="The last id of the page before")


class SendMail(InProject, NewMail):
    """Write to an agent as the user. It wakes, and its answer comes as mail."""


@board_tools.offered
def for_clients(pick: Pick) -> list[Tool[Any]]:
    def listing(call: ListAgents) -> list[object]:
        project = pick(call.project_id)
        found = map(documents.listed, overview.listing(project, call.q, after=call.after, limit=call.limit))
        brief = [{key: value for key, value in each.items() if key in _LISTED} for each in found]
        return [*brief, *(documents.workers(project) if call.include_ephemeral else ())]

    def show(call: ShowAgent) -> object:
        agent = find(call.agent_id, pick(call.project_id))
        runs = [
            {**documents.run(each), "summary": clipped(each.run.summary, 1000)}
            for each in overview.history(agent, limit=5)
        ]
        texts = {"soul": clipped(agent.soul, 4000), "instructions": clipped(agent.instructions, 4000)}
        return {**documents.agent(agent), **texts, "runs": runs}

    def wake(call: WakeAgent) -> object:
        return documents.listed(overview.one(mail.prompt(find(call.agent_id, pick(call.project_id)).id, call.text)))

    def letters(call: ListMail) -> object:
        found = mail.listing(pick(call.project_id), call.party, unread=call.unread, after=call.after, limit=call.limit)
        return [{**documents.mail(each), "text": clipped(each.text, 4000)} for each in found]

    def send(call: SendMail) -> object:
        return documents.mail(mail.send(None if call.reply_to else pick(call.project_id), call))

    held, changing = documents.assignment, partial(in_json, changes_things=True)
    return [
        in_json("agent_list", ListAgents, listing),
        in_json("agent_show", ShowAgent, show),
        changing("agent_wake", WakeAgent, wake),
        changing(
            "task_assign", AssignTask, lambda call: held(assignments.assign(call.id, call.agent_id or "-", call.note))
        ),
        changing("task_checkout", CheckOut, lambda call: held(assignments.checkout(call.id, call.agent_id))),
        changing("task_release", Release, lambda call: held(assignments.release(call.id, call.agent_id))),
        in_json("mail_list", ListMail, letters),
        changing("mail_send", SendMail, send),
    ]
