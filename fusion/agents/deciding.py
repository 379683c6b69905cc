"""A person's answer to what an agent has asked to do. No agent and no MCP client has these verbs."""

from fusion.agents import approvals, deeds, mail, policy
from fusion.agents.deeds import Actor
from fusion.agents.models import Approval, Trigger, Verdict, numbered
from fusion.agents.policy import Rule
from fusion.errors import WrongState
from fusion.store import events
from fusion.store.database import transaction
from fusion.tasks import authoring, steering, transition
from fusion.tasks.models import Task


def approve(approval_id: int, note: str = "") -> Approval:
    """A deed is done here and now. If it no longer can be, the error says why and the request still waits."""
    with transaction():
        asked = _pending(approval_id)
        approvals.settle(asked, Verdict.APPROVED, note)
        if asked.task_id:
            authoring.note(steering.allow(asked.task_id), note)
            return asked
        if deed := deeds.DEEDS.get(asked.tool):
            call = deed.arguments.model_validate_json(asked.arguments)
            rule, wants_to = policy.rule_for(asked.agent.permissions, deed.acts(asked.agent, call))
            if rule is Rule.BLOCK:
                raise WrongState(f"{asked.agent.name} may no longer {wants_to}. Deny this, or change that.", "BLOCKED")
            with events.acting(actor=asked.agent.slug):
                approvals.spend(asked, deed.do(Actor(asked.agent, asked.chain_id), call))
        _tell(asked, "approved", wakes=bool(note) or not deed)
    return asked


def deny(approval_id: int, note: str = "") -> Approval:
    with transaction():
        asked = _pending(approval_id)
        approvals.settle(asked, Verdict.DENIED, note)
        if asked.task_id:
            transition.release(Task.get_by_id(asked.task_id), "You refused it.")
        else:
            approvals.spend(asked)
            _tell(asked, "denied", wakes=bool(note))
    return asked


VERBS = {"approve": approve, "deny": deny}


def _pending(approval_id: int) -> Approval:
    ((asked, verdict),) = approvals.with_verdicts([numbered(Approval, approval_id)])
    if verdict is not Verdict.PENDING:
        raise WrongState(f"Request {asked.id} no longer waits: it is {verdict}.", "ALREADY_DECIDED")
    return asked


def _tell(asked: Approval, what: str, *, wakes: bool) -> None:
    said = f"The user {what} your request {asked.id}: {approvals.headline(asked)}"
    text = "\n\n".join(filter(None, (said, asked.result, asked.note and f"They wrote: {asked.note}")))
    mail.tell(asked.agent, text, Trigger.APPROVAL if wakes else "", asked.chain_id)
