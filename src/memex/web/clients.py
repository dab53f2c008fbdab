"""The page's JSON about who may use the vault: letting them in, what they saw, and revoking."""

import segno

from memex.auth import approvals, connections, keys, phone, tokens
from memex.errors import InvalidInput, NotFound
from memex.model import TYPES, Json
from memex.presence import public_address
from memex.vault import Grant, Vault
from memex.vault.owner import FORMER_MARK, OAUTH_MARK
from memex.web.arguments import Arguments

_ACCESSES = 100


def _named(entry: Json) -> str:
    """As `memex access` names the client of this entry in the log."""
    return str(entry["client"] + FORMER_MARK * entry["former"])


def overview(vault: Vault, given: Arguments) -> Json:
    others = {_named(each): each for each in vault.owner.callers()}
    connected = []
    for kind, mark, listed in (
        ("key", "", keys.list_keys(vault)),
        ("connection", OAUTH_MARK, connections.list_connections(vault)),
    ):
        for each in listed:
            client = each["name"] + mark
            last_call = others.pop(client, {}).get("lastCall")
            connected.append(each | {"kind": kind, "client": client, "lastCall": last_call})
    only = given.text("client") or None
    calls = (each | {"client": _named(each)} for each in vault.owner.accesses(_ACCESSES, only))
    return {
        "waiting": [sign_in.as_json() for sign_in in approvals.waiting(vault)],
        "connected": connected,
        "others": [each | {"client": name} for name, each in others.items()],
        # A key and a connection may share a name.
        "accesses": [call for call in calls if only in (None, call["client"])],
        "publicAddress": public_address(vault.settings),
    }


def approve(vault: Vault, given: Arguments) -> Json:
    """It lets nobody in yet: the code must be typed into the sign-in's own page."""
    types = given.texts("types")
    days = given.number("days") if given.text("days") else None
    grant = Grant.limited(given.texts("scopes"), () if set(types) == set(TYPES) else types, days)
    if not (offers := approvals.offer_codes(vault, grant, given.text("request"))):
        raise NotFound("That request is no longer waiting. Connect again from your assistant.")
    sign_in, code = offers[0]
    return sign_in.as_json() | {"code": code} | tokens.rights_of(grant)


def deny(vault: Vault, given: Arguments) -> Json:
    approvals.turn_away(vault, given.text("request"))
    return {}


def revoke(vault: Vault, given: Arguments) -> Json:
    ways = {"key": keys.revoke_key, "connection": connections.revoke_connection}
    if (kind := given.text("kind")) not in ways:
        raise InvalidInput("kind must be key or connection.")
    if not ways[kind](vault, given.text("name")):
        raise NotFound(f"No {kind} has that name any more.")
    return {}


def invite_phone(vault: Vault, given: Arguments) -> Json:
    if (system := given.text("system")) not in ("android", "ios"):
        raise InvalidInput("system must be android or ios.")
    name, url, address, token = phone.invite(vault, None, given.text("name"), ios=system == "ios")
    reply: Json = {"name": name, "warnings": phone.drawbacks(url)}
    if token:
        return reply | {"steps": phone.ios_steps(url, token)}
    return reply | {
        "steps": phone.ANDROID_STEPS,
        "address": address,
        "minutes": keys.PICKUP_MINUTES,
        "code": [list(row) for row in segno.make_qr(address).matrix_iter()],
    }
