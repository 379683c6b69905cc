"""HMAC-SHA256 over a request's raw body, which is how Fusion and most senders of webhooks sign."""

import hashlib
import hmac

HEADER = "X-Webhook-Signature"
PREFIX = "sha256="


def sign(secret: str, body: bytes, prefix: str = PREFIX) -> str:
    return prefix + hmac.new(_bytes(secret), body, hashlib.sha256).hexdigest()


def is_right(given: str, secret: str | None, body: bytes, prefix: str = PREFIX) -> bool:
    """Nothing is right where there is no secret."""
    return bool(secret) and same(given.strip().lower(), sign(secret or "", body, prefix))


def same(given: str, wanted: str) -> bool:
    """In a time that does not tell how much of it was right."""
    return hmac.compare_digest(_bytes(given), _bytes(wanted))


def _bytes(text: str) -> bytes:
    """A header or a variable that is not UTF-8 must not raise, nor equal any other."""
    return text.encode(errors="surrogatepass")
