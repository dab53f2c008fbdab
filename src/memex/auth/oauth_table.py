"""OAuth clients, sign-ins that wait for the owner, and connections. It holds hashes only."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

import apsw

from memex import clock
from memex.model import Json

MAX_UNAPPROVED_CLIENTS = 200
MAX_REQUESTS = 200
# Each parallel call of an assistant may fetch an access token of its own.
_TOKENS_PER_CONNECTION = 200


class Client(NamedTuple):
    id: str
    name: str
    registration: Json
    secret: bytes | None


class Request(NamedTuple):
    handle: bytes
    reference: str
    client: str
    issuer: str
    parameters: Json
    expires_at: int
    attempts_left: int
    code: bytes | None = None
    rights: Json | None = None


class Connection(NamedTuple):
    family: bytes
    name: str
    client: str
    issuer: str
    rights: Json
    created_at: int
    ticket: bytes
    expires_at: int
    parameters: Json | None


_JSON_COLUMNS = ("registration", "parameters", "rights")


def _insert(sql: apsw.Connection, table: str, *values: Any) -> None:
    row = [json.dumps(value) if isinstance(value, dict) else value for value in values]
    sql.execute(f"INSERT INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def _select(
    sql: apsw.Connection, table: str, columns: Sequence[str], where: str, *values: Any
) -> list[list[Any]]:
    """The rows that have not expired, the newest first."""
    rows = sql.execute(
        f"""SELECT {", ".join(columns)} FROM {table}
            WHERE {where} AND (expires_at IS NULL OR expires_at > ?) ORDER BY rowid DESC""",
        (*values, clock.now()),
    )
    return [
        [
            json.loads(value) if value and column in _JSON_COLUMNS else value
            for column, value in zip(columns, row, strict=True)
        ]
        for row in rows
    ]


def _drop_expired(sql: apsw.Connection) -> None:
    for table in ("clients", "requests", "connections", "tokens", "spent"):
        sql.execute(f"DELETE FROM oauth_{table} WHERE expires_at <= ?", (clock.now(),))


def _make_room(sql: apsw.Connection, table: str, most: int) -> None:
    """A full table loses the oldest row of whoever added the most, so nobody is shut out."""
    _drop_expired(sql)
    if sql.execute(f"SELECT count(expires_at) FROM {table}").get >= most:
        sql.execute(
            f"""DELETE FROM {table} WHERE rowid = (
                    SELECT min(rowid) FROM {table} WHERE expires_at IS NOT NULL
                    GROUP BY source ORDER BY count(*) DESC, 1 LIMIT 1)"""
        )


def add_client(sql: apsw.Connection, client: Client, source: bytes, expires_at: int) -> None:
    """One that is known by its document's address is brought up to date, and stays approved."""
    sql.execute(
        """UPDATE oauth_clients SET name = ?, registration = ?, expires_at = max(expires_at, ?)
           WHERE id = ?""",
        (client.name, json.dumps(client.registration), expires_at, client.id),
    )
    if not sql.changes():
        _make_room(sql, "oauth_clients", MAX_UNAPPROVED_CLIENTS)
        _insert(sql, "oauth_clients", *client, source, expires_at)


def client(sql: apsw.Connection, client_id: str) -> Client | None:
    rows = _select(sql, "oauth_clients", Client._fields, "id = ?", client_id)
    return Client(*rows[0]) if rows else None


def add_request(sql: apsw.Connection, request: Request, source: bytes) -> None:
    _make_room(sql, "oauth_requests", MAX_REQUESTS)
    _insert(sql, "oauth_requests", *request, source)


def requests(sql: apsw.Connection) -> list[Request]:
    return [Request(*row) for row in _select(sql, "oauth_requests", Request._fields, "TRUE")]


def request(sql: apsw.Connection, handle: bytes) -> Request | None:
    rows = _select(sql, "oauth_requests", Request._fields, "handle = ?", handle)
    return Request(*rows[0]) if rows else None


def set_code(sql: apsw.Connection, handle: bytes, code: bytes, rights: Json) -> None:
    sql.execute(
        "UPDATE oauth_requests SET code = ?, rights = ? WHERE handle = ?",
        (code, json.dumps(rights), handle),
    )


def spend_attempt(sql: apsw.Connection, handle: bytes) -> None:
    sql.execute(
        """UPDATE oauth_requests SET attempts_left = attempts_left - 1 WHERE handle = ?;
           DELETE FROM oauth_requests WHERE attempts_left <= 0""",
        (handle,),
    )


def remove_request(sql: apsw.Connection, handle: bytes) -> None:
    sql.execute("DELETE FROM oauth_requests WHERE handle = ?", (handle,))


def is_name_taken(sql: apsw.Connection, name: str) -> bool:
    return bool(_select(sql, "oauth_connections", ["name"], "name = ?", name))


def add_connection(sql: apsw.Connection, connection: Connection) -> None:
    """Its client is kept from now on, so that it can sign in again with the same id."""
    sql.execute("UPDATE oauth_clients SET expires_at = NULL WHERE id = ?", (connection.client,))
    _drop_expired(sql)
    _insert(sql, "oauth_connections", *connection)


def connections(sql: apsw.Connection) -> list[Connection]:
    """Those whose client has collected its tokens."""
    rows = _select(sql, "oauth_connections", Connection._fields, "parameters IS NULL")
    return [Connection(*row) for row in rows]


def connection(sql: apsw.Connection, family: bytes) -> Connection | None:
    rows = _select(sql, "oauth_connections", Connection._fields, "family = ?", family)
    return Connection(*rows[0]) if rows else None


def set_ticket(sql: apsw.Connection, family: bytes, ticket: bytes, expires_at: int) -> None:
    sql.execute(
        """UPDATE oauth_connections SET ticket = ?, expires_at = ?, parameters = NULL
           WHERE family = ?""",
        (ticket, expires_at, family),
    )


def give_grace(sql: apsw.Connection, ticket: bytes, until: int) -> None:
    _insert(sql, "oauth_spent", ticket, until)


def is_in_grace(sql: apsw.Connection, ticket: bytes) -> bool:
    return bool(_select(sql, "oauth_spent", ["ticket"], "ticket = ?", ticket))


def remove_connection(sql: apsw.Connection, name: str) -> bool:
    sql.execute("DELETE FROM oauth_connections WHERE name = ?", (name,))
    return sql.changes() > 0


def add_token(
    sql: apsw.Connection, token: bytes, family: bytes, scopes: Sequence[str], expires_at: int
) -> None:
    _drop_expired(sql)
    _insert(sql, "oauth_tokens", token, family, " ".join(scopes), expires_at)
    sql.execute(
        """DELETE FROM oauth_tokens WHERE rowid IN (
               SELECT rowid FROM oauth_tokens WHERE family = ?
               ORDER BY rowid DESC LIMIT -1 OFFSET ?)""",
        (family, _TOKENS_PER_CONNECTION),
    )


def holder(sql: apsw.Connection, token: bytes) -> tuple[Connection, list[str]] | None:
    """The connection that an access token belongs to, and the token's own scopes."""
    for family, scopes in _select(sql, "oauth_tokens", ["family", "scopes"], "token = ?", token):
        if found := connection(sql, family):
            return found, scopes.split()
    return None
