"""Routes that other services call. They prove who they are by a signature, in place of the token."""

import math
import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from flask import Response, abort, after_this_request, current_app, request

from fusion.errors import FusionError

LARGEST = 2_000_000
BURST = 120
A_SECOND = 2

View = TypeVar("View", bound=Callable[..., Any])

_lock = threading.Lock()


class BadSignature(FusionError):
    code = "BAD_SIGNATURE"
    status = 401


class TooFast(FusionError):
    code = "TOO_MANY_REQUESTS"
    status = 429


def signed(view: View) -> View:
    """Put it below the route's decorator. The view calls `delivery` before it does anything else."""
    vars(view)["is_signed"] = True
    return view


def is_signed(view: Callable[..., Any] | None) -> bool:
    return hasattr(view, "is_signed")


def delivery(is_genuine: Callable[[bytes], bool], *, scope: object = None) -> bytes:
    """The raw body. Only genuine deliveries count towards the rate, so that a stranger cannot use it up.

    Each path has a rate of its own, and so has each `scope` of one path.
    """
    if not is_genuine(body := _body()):
        raise BadSignature("The signature is missing or wrong, or no secret is set for this address.")
    if wait := _wait_for(f"{request.endpoint} {request.view_args} {scope}"):

        @after_this_request
        def say_when(response: Response) -> Response:
            response.headers["Retry-After"] = str(wait)
            return response

        raise TooFast(f"This address takes {A_SECOND} deliveries a second, after {BURST} at once. Send it again.")
    return body


def _body() -> bytes:
    """Werkzeug silently cuts a chunked body off at the limit, so one byte more is let in to tell that it was longer."""
    request.max_content_length = LARGEST + 1
    try:
        body = request.get_data()
    finally:
        request.max_content_length = LARGEST
    if len(body) > LARGEST:
        abort(413)
    return body


def _wait_for(address: str) -> int:
    """Each delivery books a share of time. One is refused while a whole burst's worth is booked ahead."""
    booked: dict[str, float] = current_app.extensions.setdefault("hooks", {})
    with _lock:
        now = time.monotonic()
        until = max(booked.get(address, 0), now) + 1 / A_SECOND
        if (excess := until - now - BURST / A_SECOND) > 0:
            return math.ceil(excess)
        booked[address] = until
    return 0
