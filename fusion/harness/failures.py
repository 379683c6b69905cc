"""The ways in which a conversation ends without its result."""

from fusion.errors import FusionError


class ProviderTrouble(FusionError):
    """Worth trying again later. `busy` means that the provider said so itself, which costs the task nothing.

    `cut_off` means that the request arrived and may be charged for.
    """

    def __init__(self, message: str, *, busy: bool, retry_after: float | None = None, cut_off: bool = False) -> None:
        super().__init__(message, "PROVIDER_UNAVAILABLE")
        self.busy, self.retry_after, self.cut_off = busy, retry_after, cut_off


class ProviderRefused(FusionError):
    """The key, the credit or the model's name is wrong. Only a person can mend that."""

    code = "PROVIDER_REFUSED"


class ContextFull(FusionError):
    code = "CONTEXT_FULL"


class NoResult(FusionError):
    """The agent kept ending its turn without a valid call to its finishing tool."""

    code = "NO_RESULT"


class OutOfTurns(FusionError):
    code = "OUT_OF_TURNS"


class GoingInCircles(FusionError):
    code = "GOING_IN_CIRCLES"


class OverBudget(FusionError):
    """The subject's own budget is spent. A budget that is shared with others postpones instead."""

    code = "OVER_BUDGET"


class Postponed(Exception):
    """The conversation is stored, and can go on at this time."""

    def __init__(self, until: float) -> None:
        super().__init__(until)
        self.until = until
