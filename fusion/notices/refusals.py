"""Why a receiver did not take a notice. Neither its address nor its reply is quoted, since either may hold a token."""

from http.client import responses

from fusion.errors import FusionError
from fusion.notices.following import retry_after


class Refused(FusionError):
    """Asking again would not help."""

    code = "NOTICE_FAILED"
    status = 424  # Not 502, which a page takes for a proxy that cannot reach Fusion.


class Unavailable(Refused):
    def __init__(self, message: str, seconds: float = 0) -> None:
        super().__init__(message)
        self.seconds = seconds


def of_http(status: int, retry_after_header: str | None) -> Refused:
    answer = f"It answered {status} {responses.get(status, '')}".strip()
    if status in (408, 425, 429) or status >= 500:
        return Unavailable(f"{answer}.", retry_after(retry_after_header))
    if status < 300:
        return Refused(f"{answer}, but did not take the message. Check the token and the channel in its address.")
    return Refused(f"{answer}. {'Give the address that it redirects to' if status < 400 else 'Check its address'}.")


def of_smtp(code: int) -> Refused:
    if code < 500:
        return Unavailable(f"The mail server answered {code}.")
    doubt = "user name and password" if code in (530, 534, 535) else "sender and recipients"
    return Refused(f"The mail server refused it with {code}. Check the {doubt} in its address.")


def unreachable() -> Refused:
    return Unavailable("It could not be reached. Check its host, port and certificate.")


def silent() -> Refused:
    return Unavailable("It did not answer in time.")
