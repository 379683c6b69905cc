"""What an agent's error means for the card. Few agents use the protocol's codes, so their words count too."""

import json
import re
import time
from contextlib import suppress
from datetime import datetime

from acp import RequestError

from fusion.errors import FusionError
from fusion.harness.acp.programs import Program
from fusion.harness.failures import ProviderRefused, ProviderTrouble
from fusion.sandbox.process import Finished
from fusion.text import one_line

LIMIT_LASTS = 900.0  # Unless the agent says when it ends.
KEPT_OUTPUT = 1200

_LOGIN_CODE, _LIMIT_CODE, _BUSY_CODE = -32000, -32003, -32004
_LOGIN = re.compile(
    r"not logged in|/login|authentication.(required|failed|error)|unauthorized"
    r"|(invalid|incorrect).{0,3}api.key|api key (is )?(not valid|missing)",
    re.I,
)
_LIMIT = re.compile(r"usage.?limit|rate.?limit|hit your \w* ?limit|quota|too many requests", re.I)
_BUSY = re.compile(r"overloaded|service unavailable", re.I)


class Rejected(FusionError):
    """The agent answered a request with an error that no wait or login would mend."""

    code = "AGENT_FAILED"


def explained(program: Program, error: RequestError) -> FusionError:
    data = error.data if isinstance(error.data, dict) else {"message": error.data}
    detail = data.get("message") or data.get("details") or ""
    said = one_line(f"{error}: {detail}" if detail else str(error), 300).removeprefix("Internal error: ").rstrip(".")
    whole = f"{error} {json.dumps(error.data)}"
    if error.code in (_LIMIT_CODE, 429) or _LIMIT.search(whole):
        reached = f"{program.title} has reached a usage limit: {said}."
        return ProviderTrouble(reached, busy=True, retry_after=_wait(data) or LIMIT_LASTS)
    if error.code in (_LOGIN_CODE, 401) or _LOGIN.search(whole):
        return _logged_out(program, said)
    if error.code == _BUSY_CODE or _BUSY.search(whole):
        return ProviderTrouble(f"{program.title} is busy: {said}.", busy=True, retry_after=_wait(data))
    return Rejected(f"{program.title} failed: {said}.")


def ended(program: Program, finished: Finished | None) -> FusionError:
    if not finished:
        return FusionError(f"{program.title} closed its output before it had finished. Try again.", "AGENT_ENDED")
    if _LOGIN.search(last_line := finished.output.strip().rpartition("\n")[2]):
        return _logged_out(program, one_line(last_line, 300).rstrip("."))
    return FusionError(f"{program.title} ended before it had finished {last_words(finished)}", "AGENT_ENDED")


def last_words(finished: Finished) -> str:
    output = finished.output.strip()[-KEPT_OUTPUT:]
    return f"({finished.ending}). " + (f"Its error output ends: {output}" if output else "It wrote no error output.")


def _logged_out(program: Program, said: str) -> ProviderRefused:
    return ProviderRefused(f"{program.title} is not logged in: {said}. {program.how_to_log_in}, then try again.")


def _wait(data: dict[str, object]) -> float | None:
    with suppress(ValueError):
        return max(datetime.fromisoformat(str(data.get("resetsAt"))).timestamp() - time.time(), 1)
    return None
