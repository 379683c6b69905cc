import hashlib
import hmac
import time

from peewee import BooleanField, CharField, DoubleField, IntegerField, TextField

from fusion.store.database import Row
from fusion.store.secrets import access_token

DEVICES = "devices"  # The subject of their events.


class Device(Row):
    id = CharField(primary_key=True)  # No secret: only a signed cookie that names it lets a browser in.
    name = TextField()
    token_mark = CharField()  # Tells which access token it signed in under.
    created_at = DoubleField(default=time.time)
    seen_at = DoubleField(default=time.time)
    push = BooleanField(default=False)  # The subscription itself is a secret.
    push_problem = TextField(default="")


class PairingCode(Row):
    digest = CharField(primary_key=True)
    expires_at = DoubleField()
    wrong_guesses = IntegerField(default=0)


def derived(purpose: str) -> str:
    """A value that only a holder of the access token can work out."""
    return hmac.new(access_token().encode(), purpose.encode(errors="replace"), hashlib.sha256).hexdigest()


def csrf_token() -> str:
    """One value for all of the user's browsers, since a live update is rendered once for all of them."""
    return derived("csrf")[:32]
