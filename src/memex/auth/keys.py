"""Keys: the main one, which has all rights, and named ones, which have what they were given."""

import hashlib
import hmac
import os
import re
import secrets
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import apsw

from memex import clock
from memex.auth import key_table
from memex.auth.key_table import Key
from memex.errors import InvalidInput, MemexError, NotFound
from memex.model import Json
from memex.settings import Settings, new_key, with_api_key
from memex.store import access
from memex.vault.grants import SCOPES, Grant
from memex.vault.vault import Vault

MAIN = Grant("main key", owner=True)
MAX_KEYS = 100
PICKUP_MINUTES = 10
_NAME = re.compile(r"\w([\w .@-]{0,38}\w)?")


class Pickup(NamedTuple):
    """What a phone gets at its single-use address."""

    token: str
    url: str


def _digest(token: str) -> bytes:
    # Tokens are random and long, so a slow hash would add nothing.
    return hashlib.sha256(token.encode("utf-8", "replace")).digest()


def is_main(name: str) -> bool:
    return name.lower() in ("main", MAIN.client)


def authenticate(vault: Vault, token: str) -> Grant | None:
    """What this key allows. Nothing is cached, so a revocation holds from the next call on."""
    digest, main = _digest(token), vault.settings.api_key
    if main and hmac.compare_digest(digest, _digest(main)):
        return MAIN
    with vault.database.read() as sql:
        names = [
            name for name, known in key_table.digests(sql) if hmac.compare_digest(digest, known)
        ]
        key = key_table.named(sql, names[0]) if names else None
    if key is None:
        return None
    scopes = frozenset(scope for scope in SCOPES if scope in key.scopes)
    return Grant(key.name, scopes, tuple(key.types), key.days)


def list_keys(vault: Vault) -> list[Json]:
    """The named keys. One that is not `active` has not been fetched by its phone."""
    vault.grant.require_owner()
    with vault.database.read() as sql:
        return [
            {
                "name": key.name,
                "scopes": key.scopes,
                "types": key.types,
                "days": key.days,
                "createdAt": clock.to_iso(key.created_at),
                "active": key.digest is not None,
            }
            for key in key_table.every(sql)
        ]


def _checked(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InvalidInput(
            "A key's name is up to 40 letters and digits, with spaces or . @ _ - between them."
        )
    if is_main(name):
        raise InvalidInput("That name belongs to the main key. Choose another.")
    return name


def _add(sql: apsw.Connection, key: Key) -> None:
    if key_table.named(sql, key.name):
        raise InvalidInput(f"There is already a key named {key.name}; rotate or revoke it.")
    if len(key_table.every(sql)) >= MAX_KEYS:
        raise InvalidInput(f"There are {MAX_KEYS} keys, which is the limit; revoke one first.")
    key_table.add(sql, key)


def create_key(
    vault: Vault,
    name: str,
    scopes: Sequence[str] = ("read",),
    types: Sequence[str] = (),
    days: int | None = None,
) -> str:
    """Returns the key, which cannot be had again."""
    vault.grant.require_owner()
    rights, token = Grant.limited(scopes, types, days), new_key()
    with vault.database.write() as tx:
        limits = rights.ordered_scopes, list(rights.types), days
        _add(tx.sql, Key(_checked(name), _digest(token), *limits, clock.now()))
    return token


def rotate_key(vault: Vault, name: str) -> str:
    """A new key with the same rights. The old one stops working."""
    vault.grant.require_owner()
    token = new_key()
    with vault.database.write() as tx:
        if not (_NAME.fullmatch(name) and key_table.named(tx.sql, name)):
            raise NotFound("No key has that name; `memex keys list` shows them.")
        key_table.replace_digest(tx.sql, name, _digest(token))
    return token


def rotate_main_key(settings: Settings) -> str:
    """A running daemon takes only the old one until it has read its settings again."""
    if os.environ.get("OMNICONTEXT_API_KEY", "").strip():
        raise MemexError(
            "The main key comes from OMNICONTEXT_API_KEY in the environment, so it was not "
            "changed. Change it there, or unset it and run this again; then restart the daemon."
        )
    return with_api_key(replace(settings, api_key=None)).api_key or ""


def revoke_key(vault: Vault, name: str) -> bool:
    """False if there is no such key."""
    vault.grant.require_owner()
    with vault.database.write() as tx:
        if was_there := bool(_NAME.fullmatch(name)) and key_table.remove(tx.sql, name):
            access.note_revoked(tx.sql, name)
    return was_there


def offer_pickup(vault: Vault, name: str, url: str) -> str:
    """A single-use code for a write-only key, which is only made when the code is redeemed.

    Until then, a key that the phone already has under this name keeps working.
    """
    vault.grant.require_owner()
    code, now = secrets.token_urlsafe(16), clock.now()
    with vault.database.write() as tx:
        if (key := key_table.named(tx.sql, _checked(name))) is None:
            _add(tx.sql, Key(name, None, ["write"], [], None, now))
        elif key.scopes != ["write"]:
            raise InvalidInput(f"The key named {name} is not write-only. Choose another name.")
        key_table.offer_pickup(
            tx.sql, name, _digest(code), url, now + PICKUP_MINUTES * clock.MINUTE
        )
    return code


def redeem_pickup(vault: Vault, code: str) -> Pickup | None:
    """None if the code is wrong, used or too old."""
    # Anyone can send a code, so a wrong one must not get to hold the write lock.
    with vault.database.read() as sql:
        if not key_table.pickup(sql, _digest(code), clock.now()):
            return None
    with vault.database.write() as tx:
        if not (found := key_table.pickup(tx.sql, _digest(code), clock.now())):
            return None
        name, url = found
        key_table.replace_digest(tx.sql, name, _digest(token := new_key()))
    return Pickup(token, url)
