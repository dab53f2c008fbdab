"""`memex approve`: the codes that let a waiting assistant in."""

from typing import Annotated

import typer

from memex import clock
from memex.cli import rights
from memex.cli.common import AsJson, open_vault
from memex.cli.output import print_json, say
from memex.errors import InvalidInput, NotFound
from memex.model import TYPES, Json
from memex.vault import Grant
from memex.vault.connections import approvals, tokens
from memex.vault.connections.approvals import SignIn
from memex.vault.grants import MAX_DAYS


def _as_json(sign_in: SignIn, code: str, grant: Grant) -> Json:
    return {
        "request": sign_in.reference,
        "name": sign_in.client.name,
        "publisher": sign_in.publisher,
        "destination": sign_in.destination,
        "code": code,
        **tokens.rights_of(grant),
        "expiresAt": clock.to_iso(sign_in.expires_at),
    }


def _show(offers: list[tuple[SignIn, str]], grant: Grant) -> None:
    for sign_in, code in reversed(offers):
        say(f'Request {sign_in.reference}, from a client that calls itself "{sign_in.client.name}"')
        if sign_in.publisher:
            say(f"  Described by {sign_in.publisher}")
        say(f"  Access goes to {sign_in.destination}")
        say("  Code: ", (code, "bold"), f" (until {clock.to_local(sign_in.expires_at):%H:%M})\n")
    say(f"A code allows: {rights.describe(grant.ordered_scopes, grant.types, grant.days)}.")
    say("Type it into the page that shows the same request, and give it to nobody.")


def approve(
    request: Annotated[
        str | None, typer.Argument(help="Only this request, as its page names it.")
    ] = None,
    scope: Annotated[
        list[str] | None,
        typer.Option(help="What it may do: read (the default), write, delete. Use commas."),
    ] = None,
    type: Annotated[
        list[str] | None, typer.Option(help=f"Only these types: {', '.join(TYPES)}.")
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, max=MAX_DAYS, help="Only the last so many days.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the assistants that are waiting to connect, each with the code that lets it in."""
    try:
        grant = Grant.limited(rights.listed(scope or ["read"]), rights.listed(type), days)
    except InvalidInput as error:
        raise typer.BadParameter(str(error)) from None
    with open_vault() as vault:
        offers = approvals.offer_codes(vault, grant, request)
    if request is not None and not offers:
        raise NotFound("No such request is waiting. Connect again from your assistant.")
    if as_json:
        print_json({"ok": True, "waiting": [_as_json(*offer, grant) for offer in offers]})
    elif offers:
        _show(offers, grant)
    else:
        say("No assistant is waiting. Connect from the assistant first, until it asks for a code.")
