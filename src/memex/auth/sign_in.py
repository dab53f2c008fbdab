"""Signing in to the web page: a one-time code is traded for a session. Only hashes are kept."""

import json
from secrets import token_urlsafe
from typing import Literal

import apsw

from memex import clock
from memex.store import meta
from memex.vault.vault import Vault

CODE_LIFETIME = 10 * clock.MINUTE
SESSION_LIFETIME = 30 * clock.DAY
SIGN_IN_PATH = "/app/sign-in"
_MOST_KEPT = 50

_Ledger = Literal["page_codes", "page_sessions"]


def _hash(vault: Vault, purpose: str, secret: str) -> str:
    return vault.database.digest(f"{purpose}:{secret}").hex()


def _unexpired(sql: apsw.Connection, ledger: _Ledger) -> dict[str, int]:
    now = clock.now()
    ends: dict[str, int] = json.loads(meta.get(sql, ledger) or "{}")
    return {digest: end for digest, end in ends.items() if end > now}


def _issue(vault: Vault, ledger: _Ledger, lifetime: int) -> str:
    secret = token_urlsafe(32)
    with vault.database.write() as tx:
        entries = [*_unexpired(tx.sql, ledger).items()]
        entries.append((_hash(vault, ledger, secret), clock.now() + lifetime))
        meta.put(tx.sql, ledger, json.dumps(dict(entries[-_MOST_KEPT:])))
    return secret


def _holds(vault: Vault, ledger: _Ledger, secret: str) -> bool:
    with vault.database.read() as sql:
        return _hash(vault, ledger, secret) in _unexpired(sql, ledger)


def _strike(vault: Vault, ledger: _Ledger, secret: str) -> bool:
    # A wrong guess must not cost a write.
    if not _holds(vault, ledger, secret):
        return False
    with vault.database.write() as tx:
        entries = _unexpired(tx.sql, ledger)
        was_there = entries.pop(_hash(vault, ledger, secret), None) is not None
        meta.put(tx.sql, ledger, json.dumps(entries))
    return was_there


def new_link(vault: Vault, daemon_url: str) -> str:
    """An address that signs one browser in, once."""
    return f"{daemon_url}{SIGN_IN_PATH}?code={_issue(vault, 'page_codes', CODE_LIFETIME)}"


def redeem(vault: Vault, code: str) -> str | None:
    """A new session, or None if the code is wrong, spent or too old."""
    if not _strike(vault, "page_codes", code):
        return None
    return _issue(vault, "page_sessions", SESSION_LIFETIME)


def is_session(vault: Vault, session: str) -> bool:
    return _holds(vault, "page_sessions", session)


def page_token(vault: Vault, session: str) -> str:
    """The session's second half, which cannot be worked out from the first without the vault."""
    return _hash(vault, "page_token", session)


def sign_out(vault: Vault, session: str) -> None:
    _strike(vault, "page_sessions", session)
