"""Errors meant for a person. Each message is a sentence that says what to do next."""

from collections.abc import Iterator
from contextlib import contextmanager

from fusion.stop import Stopped


class FusionError(Exception):
    code = "FAILED"
    status = 500

    def __init__(self, message: str, code: str | None = None) -> None:
        super().__init__(message)
        self.code = code or self.code


class BadInput(FusionError):
    code = "BAD_INPUT"
    status = 400


class NotFound(FusionError):
    code = "NOT_FOUND"
    status = 404


class WrongState(FusionError):
    code = "WRONG_STATE"
    status = 409


class DatabaseLost(Stopped):
    """No fault of the work in hand, so a job that meets it is queued again. It is no FusionError, which many catch."""


@contextmanager
def missing_is_a_mistake() -> Iterator[None]:
    """Around an agent's tool. It is told of bad input and goes on, and any other error ends its run."""
    try:
        yield
    except NotFound as missing:
        raise BadInput(str(missing)) from None
