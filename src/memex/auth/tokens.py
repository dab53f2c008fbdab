"""A connection's tokens.

Each is `FAMILY.SECRET`. The authorization code, and every refresh token after it, is a ticket:
good once. The family never changes, so any spent ticket is known again without a list of them.
One that comes back has been copied, and ends the connection.

Assistants refresh once for each parallel call, all with one token, and keep any one of the replies.
So a spent refresh token has a short grace, in which it is answered with the current one. That is
never stored: each refresh token is a keyed hash of the one before it.
"""

import hmac
import logging
import secrets
from base64 import urlsafe_b64encode
from collections.abc import Sequence
from itertools import chain, count
from typing import NamedTuple

import apsw

from memex import clock
from memex.auth import key_table, oauth_table
from memex.auth.keys import is_main
from memex.auth.oauth_table import Connection
from memex.model import Json
from memex.store.access import OAUTH_MARK
from memex.vault import Grant, Vault

log = logging.getLogger(__name__)

CODE_LIFE = 2 * clock.MINUTE
ACCESS_LIFE = clock.HOUR
REFRESH_LIFE = 90 * clock.DAY
REFRESH_GRACE = 2 * clock.MINUTE


class Tokens(NamedTuple):
    access: str
    refresh: str


def rights_of(grant: Grant) -> Json:
    return {"scopes": grant.ordered_scopes, "types": list(grant.types), "days": grant.days}


def _new_token(family: str) -> str:
    return f"{family}.{secrets.token_urlsafe(32)}"


def _family(ticket: str) -> str:
    return ticket.partition(".")[0]


def _successor(vault: Vault, ticket: str) -> str:
    secret = b"".join(vault.database.digest(f"successor {part}:{ticket}") for part in range(3))
    return f"{_family(ticket)}.{urlsafe_b64encode(secret).decode()}"


def _is_taken(sql: apsw.Connection, name: str) -> bool:
    """`memex keys revoke` goes by name, for keys and connections alike."""
    return bool(is_main(name) or key_table.named(sql, name)) or oauth_table.is_name_taken(sql, name)


def connect(
    vault: Vault, sql: apsw.Connection, name: str, request: oauth_table.Request, rights: Json
) -> str:
    """Make the connection for an approved sign-in, and give its authorization code."""
    names = chain([name], (f"{name} {number}" for number in count(2)))
    code, now = _new_token(secrets.token_urlsafe(16)), clock.now()
    connection = Connection(
        family=vault.database.digest(_family(code)),
        name=next(name for name in names if not _is_taken(sql, name)),
        client=request.client,
        issuer=request.issuer,
        rights=rights,
        created_at=now,
        ticket=vault.database.digest(code),
        expires_at=now + CODE_LIFE,
        parameters=request.parameters,
    )
    oauth_table.add_connection(sql, connection)
    return code


def _check(
    vault: Vault, sql: apsw.Connection, ticket: str, client_id: str, issuer: str
) -> Connection | None:
    connection = oauth_table.connection(sql, vault.database.digest(_family(ticket)))
    if not connection or (connection.client, connection.issuer) != (client_id, issuer):
        return None
    digest = vault.database.digest(ticket)
    if hmac.compare_digest(connection.ticket, digest) or oauth_table.is_in_grace(sql, digest):
        return connection
    oauth_table.remove_connection(sql, connection.name)
    log.warning("An OAuth connection was revoked: a code or refresh token was used twice")
    return None


def is_of_a_connection(vault: Vault, token: str) -> bool:
    """True of an expired or spent token too, so this allows nothing."""
    with vault.database.read() as sql:
        return oauth_table.connection(sql, vault.database.digest(_family(token))) is not None


def check_ticket(vault: Vault, ticket: str, client_id: str, issuer: str) -> Connection | None:
    """The ticket's connection, if it is good. One spent and past its grace revokes it."""
    if not is_of_a_connection(vault, ticket):  # A stranger's guess must not take the write lock.
        return None
    with vault.database.write() as tx:
        return _check(vault, tx.sql, ticket, client_id, issuer)


def redeem(
    vault: Vault, ticket: str, client_id: str, issuer: str, scopes: Sequence[str]
) -> Tokens | None:
    """Spend a ticket. `scopes` can narrow the access token, and never widen it."""
    access, digest, now = _new_token(_family(ticket)), vault.database.digest, clock.now()
    with vault.database.write() as tx:
        if not (connection := _check(vault, tx.sql, ticket, client_id, issuer)):
            return None
        refresh = _successor(vault, ticket)
        if connection.ticket == digest(ticket):
            oauth_table.set_ticket(tx.sql, connection.family, digest(refresh), now + REFRESH_LIFE)
            if not connection.parameters:  # An authorization code gets no grace.
                oauth_table.give_grace(tx.sql, connection.ticket, now + REFRESH_GRACE)
        while oauth_table.is_in_grace(tx.sql, digest(refresh)):
            refresh = _successor(vault, refresh)
        oauth_table.add_token(tx.sql, digest(access), connection.family, scopes, now + ACCESS_LIFE)
    return Tokens(access, refresh)


def holder(vault: Vault, token: str, issuer: str) -> tuple[Connection, Grant] | None:
    """Whose access token this is, and what it allows. It is good only where it was issued."""
    with vault.database.read() as sql:
        found = oauth_table.holder(sql, vault.database.digest(token))
    if not found or found[0].issuer != issuer:
        return None
    connection, scopes = found
    rights = connection.rights
    client = connection.name + OAUTH_MARK
    allowed = frozenset(rights["scopes"]).intersection(scopes)
    return connection, Grant(client, allowed, tuple(rights["types"]), rights["days"])
