"""A sign-in waits until the owner types in the code that `memex approve`, or the page, showed.

There is no code before the owner asks for one, so a stranger has nothing to guess.
"""

import hmac
import secrets
from typing import NamedTuple
from urllib.parse import urlsplit

import apsw

from memex import clock
from memex.auth import oauth_table, tokens
from memex.errors import InvalidInput, NotFound
from memex.model import Json
from memex.text.display import counted_are
from memex.vault import Grant, Vault

REQUEST_LIFE = 10 * clock.MINUTE
MAX_ATTEMPTS = 5
# No letters or digits that can be taken for each other.
_ALPHABET = "23456789ABCDEFGHJKMNPQRSTVWXYZ"
_ENDED = "This sign-in has expired or is over. Connect again from your assistant."


class SignIn(NamedTuple):
    # On the consent page and in `memex approve`, to tell this sign-in from any other.
    reference: str
    client: oauth_table.Client
    issuer: str
    # What the client sent to /authorize.
    parameters: Json
    expires_at: int

    @property
    def publisher(self) -> str | None:
        """The site that serves the client's metadata document, if it has one."""
        return urlsplit(self.client.id).hostname

    @property
    def destination(self) -> str:
        """Who would get the access. Unlike its name, a client cannot make this up."""
        parts = urlsplit(self.parameters["redirect_uri"])
        if parts.scheme == "https":
            return parts.netloc
        what = (
            "a program" if parts.scheme == "http" else f"the app that opens {parts.scheme}: links"
        )
        return f"{what} on the browser's own device"

    def as_json(self) -> Json:
        return {
            "request": self.reference,
            "name": self.client.name,
            "publisher": self.publisher,
            "destination": self.destination,
            "expiresAt": clock.to_iso(self.expires_at),
        }


def _letters(count: int) -> str:
    return "".join(secrets.choice(_ALPHABET) for _ in range(count))


def _as_shown(typed: str) -> str:
    return "".join(filter(str.isalnum, typed)).upper()


def _sign_in(sql: apsw.Connection, request: oauth_table.Request | None) -> SignIn | None:
    if not (request and (client := oauth_table.client(sql, request.client))):
        return None
    return SignIn(request.reference, client, request.issuer, request.parameters, request.expires_at)


def begin(vault: Vault, client_id: str, issuer: str, parameters: Json, source: str) -> str:
    """The sign-in's handle, which only its browser has. `source` is the caller's address."""
    handle, digest = secrets.token_urlsafe(24), vault.database.digest
    request = oauth_table.Request(
        handle=digest(handle),
        reference=_letters(5),
        client=client_id,
        issuer=issuer,
        parameters=parameters,
        expires_at=clock.now() + REQUEST_LIFE,
        attempts_left=MAX_ATTEMPTS,
    )
    with vault.database.write() as tx:
        oauth_table.add_request(tx.sql, request, digest(source))
    return handle


def find(vault: Vault, handle: str) -> SignIn:
    with vault.database.read() as sql:
        sign_in = _sign_in(sql, oauth_table.request(sql, vault.database.digest(handle)))
    if sign_in is None:
        raise NotFound(_ENDED)
    return sign_in


def waiting(vault: Vault) -> list[SignIn]:
    """The newest first. Looking makes no code."""
    vault.grant.require_owner()
    with vault.database.read() as sql:
        return list(filter(None, (_sign_in(sql, each) for each in oauth_table.requests(sql))))


def offer_codes(
    vault: Vault, grant: Grant, reference: str | None = None
) -> list[tuple[SignIn, str]]:
    """A new code for each waiting sign-in, the newest first. Typing it in gives `grant`."""
    vault.grant.require_owner()
    offers = []
    with vault.database.write() as tx:
        for request in oauth_table.requests(tx.sql):
            is_wanted = reference is None or _as_shown(reference) == request.reference
            if is_wanted and (sign_in := _sign_in(tx.sql, request)):
                code = _letters(8)
                digest = vault.database.digest(code)
                oauth_table.set_code(tx.sql, request.handle, digest, tokens.rights_of(grant))
                offers.append((sign_in, f"{code[:4]}-{code[4:]}"))
    return offers


def approve(vault: Vault, handle: str, typed: str) -> str:
    """The authorization code for the client, if the owner's code is right."""
    digest = vault.database.digest
    with vault.database.write() as tx:
        request = oauth_table.request(tx.sql, digest(handle))
        if not (request and (sign_in := _sign_in(tx.sql, request))):
            raise NotFound(_ENDED)
        if request.rights and hmac.compare_digest(request.code or b"", digest(_as_shown(typed))):
            oauth_table.remove_request(tx.sql, request.handle)
            return tokens.connect(vault, tx.sql, sign_in.client.name, request, request.rights)
        oauth_table.spend_attempt(tx.sql, request.handle)
    if left := request.attempts_left - 1:
        raise InvalidInput(
            f"That is not the code. {counted_are(left, 'attempt')} left. "
            "Only the latest code from `memex approve` or the Memex page counts."
        )
    raise NotFound("Too many wrong codes. Connect again from your assistant.")


def deny(vault: Vault, handle: str) -> None:
    with vault.database.write() as tx:
        oauth_table.remove_request(tx.sql, vault.database.digest(handle))


def turn_away(vault: Vault, reference: str) -> None:
    """The owner's `deny`, by the reference that the consent page shows."""
    vault.grant.require_owner()
    with vault.database.write() as tx:
        for request in oauth_table.requests(tx.sql):
            if request.reference == _as_shown(reference):
                oauth_table.remove_request(tx.sql, request.handle)
