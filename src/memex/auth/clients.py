"""Registered clients. Anyone may register, and gains nothing until the owner approves."""

import hmac

from memex import clock
from memex.auth import oauth_table
from memex.auth.oauth_table import Client
from memex.model import Json
from memex.text.display import one_line
from memex.vault import Vault

UNAPPROVED_LIFE = clock.DAY
_NAME_CHARS = 60


def _shown_name(claimed: str | None) -> str:
    """A stranger chose it, and the owner will read it and may have to type it."""
    visible = "".join(c for c in claimed or "" if c.isprintable() or c.isspace())
    return one_line(visible.strip().lstrip("-"), _NAME_CHARS) or "Unnamed client"


def register(
    vault: Vault,
    client_id: str,
    registration: Json,
    *,
    name: str | None,
    secret: str | None,
    source: str,
) -> None:
    """`source` is the caller's address."""
    digest = vault.database.digest
    client = Client(client_id, _shown_name(name), registration, digest(secret) if secret else None)
    with vault.database.write() as tx:
        oauth_table.add_client(tx.sql, client, digest(source), clock.now() + UNAPPROVED_LIFE)


def find(vault: Vault, client_id: str) -> Client | None:
    if not client_id.isascii():
        return None
    with vault.database.read() as sql:
        return oauth_table.client(sql, client_id)


def is_authentic(vault: Vault, client_id: str, secret: str) -> bool:
    """A public client has no secret to show."""
    client = find(vault, client_id)
    return client is not None and (
        client.secret is None or hmac.compare_digest(client.secret, vault.database.digest(secret))
    )
