"""The access token, and secrets encrypted with a key that stays outside the database."""

import os
from secrets import token_urlsafe
from typing import TYPE_CHECKING

from peewee import CharField, TextField

from fusion.errors import FusionError
from fusion.store.database import Row, transaction
from fusion.store.home import private_file

if TYPE_CHECKING:
    from cryptography.fernet import Fernet


class Secret(Row):
    name = CharField(primary_key=True)
    sealed = TextField()


def access_token() -> str:
    token = os.environ.get("FUSION_TOKEN", "").strip() or private_file("token", lambda: token_urlsafe(32))
    if not token:
        raise FusionError("The file `token` in the data folder is empty. Delete it, and Fusion makes a new one.")
    return token


def save(name: str, value: str | None) -> None:
    """Store a secret, or forget it."""
    with transaction():
        Secret.delete().where(Secret.name == name).execute()
        if value:
            Secret.insert(name=name, sealed=_cipher().encrypt(value.encode()).decode()).execute()


def reveal(name: str) -> str | None:
    """None if there is none, or if the key that sealed it is gone, so that it is asked for again."""
    row = Secret.with_id(name)
    if not row:
        return None
    from cryptography.fernet import InvalidToken

    try:
        return _cipher().decrypt(row.sealed).decode()
    except InvalidToken:
        return None


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(private_file("secret.key", lambda: Fernet.generate_key().decode()))
