"""An agent's requests to use a tool of its own, and the setting acpPermissions."""

from typing import Any

from acp import schema

from fusion.harness.acp.calls import Call
from fusion.harness.minutes import Minutes
from fusion.store.settings import Settings
from fusion.workflow.outcomes import Ask, Hold


def decide(minutes: Minutes, settings: Settings, call: Call) -> bool:
    """Raises Hold if a person has to."""
    if settings.acp_permissions == "allow" or call.wish in minutes.brief.allowed:
        return True
    if settings.acp_permissions == "deny":
        minutes.note(f"Refused, since acpPermissions is deny: {call.headline}")
        return False
    with minutes.storing():
        minutes.state.wish = minutes.state.wish or call.wish  # Of several at once, the first is on the card.
    reason = f"The {minutes.brief.role} asks for permission: {call.wish}"
    raise Hold(Ask.PERMISSION, reason, patch={"wish": call.wish})


def answer(request: schema.RequestPermissionRequest, allowed: bool | None) -> dict[str, Any]:
    """Never "always", which an agent would write into its settings. None means that the turn is being cancelled."""
    kind = {True: "allow_once", False: "reject_once", None: ""}[allowed]
    option = next((each for each in request.options if each.kind == kind), None)
    return {"outcome": {"outcome": "selected", "optionId": option.option_id} if option else {"outcome": "cancelled"}}
