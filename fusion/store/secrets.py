"""The access token, and secrets encrypted with a key that stays outside the database.

In a cluster a secret is sealed with the key that all nodes have, unless it is one node's own.
"""

import hashlib
import os
from base64 import urlsafe_b64encode
from contextlib import suppress
from functools import cache
from secrets import token_urlsafe
from typing import TYPE_CHECKING

from peewee import CharField, TextField

from fusion.errors import FusionError
from fusion.store import identity
from fusion.store.database import Row, postgres, transaction
from fusion.store.home import private_file

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

TOKEN = "access-token"


class Secret(Row):
    name = CharField(primary_key=True)
    sealed = TextField()


def access_token() -> str:
    if given := os.environ.get("FUSION_TOKEN", "").strip():
        return given
    return _shared_token(database) if (database := postgres()) else own_token()


def own_token() -> str:
    if not (token := private_file("token", lambda: token_urlsafe(32))):
        raise FusionError("The file `token` in the data folder is empty. Delete it, and Fusion makes a new one.")
    return token


def save(name: str, value: str | None, *, own: bool = False) -> None:
    """Store a secret, or forget it. One that is `own` can be read only on this machine."""
    stored_as = own_name(name) if own and postgres() else name
    with transaction():
        Secret.delete().where(Secret.name.in_([stored_as] if postgres() else _names(name, own))).execute()
        if value:
            cipher = _shared_cipher() if postgres() and not own else _own_cipher()
            Secret.insert(name=stored_as, sealed=cipher.encrypt(value.encode()).decode()).execute()


def reveal(name: str, *, own: bool = False) -> str | None:
    """None if there is none, or if the key that sealed it is gone, so that it is asked for again."""
    row = next(filter(None, map(Secret.with_id, _names(name, own))), None)
    if not row:
        return None
    from cryptography.fernet import InvalidToken, MultiFernet

    try:
        keys = [_own_cipher(), *([_shared_cipher()] if identity.cluster_key() else [])]
        return MultiFernet(keys).decrypt(row.sealed).decode()
    except InvalidToken:
        return None


def is_shared(name: str) -> bool:
    """Whether every node can read it."""
    from cryptography.fernet import InvalidToken

    with suppress(InvalidToken):
        return bool((row := Secret.with_id(name)) and _shared_cipher().decrypt(row.sealed))
    return False


def own_name(name: str, node_id: str = "") -> str:
    return f"node:{node_id or identity.node_id()}:{name}"


def _names(name: str, own: bool) -> list[str]:
    """A board that has come back from PostgreSQL still has this machine's own under their names there."""
    if own and postgres():
        return [own_name(name)]
    return [own_name(name), name] if own and identity.cluster_key() else [name]


@cache
def _shared_token(database: object) -> str:
    """That of the first machine, so that a browser is signed in to every node."""
    with transaction():
        if not (token := reveal(TOKEN)):
            save(TOKEN, token := own_token())
    return token


def _own_cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(private_file("secret.key", lambda: Fernet.generate_key().decode()))


def _shared_cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(urlsafe_b64encode(hashlib.sha256(f"seal {identity.cluster_key()}".encode()).digest()))
