"""Commands for who may reach the vault, and for what they were shown."""

from collections.abc import Sequence
from typing import Annotated

import typer

from memex import clock, presence
from memex.auth import approvals, connections, keys, tokens
from memex.auth.approvals import SignIn
from memex.cli.common import AsJson, open_vault
from memex.cli.output import conclude, print_json, say
from memex.errors import InvalidInput, MemexError, NotFound
from memex.model import TYPES, Item, Json
from memex.settings import load_settings, with_api_key
from memex.text.display import counted, label
from memex.text.times import parse_instant
from memex.vault import Grant
from memex.vault.grants import MAX_DAYS, SCOPES
from memex.vault.owner import FORMER_MARK, MAX_ACCESSES


def listed(values: list[str] | None) -> list[str]:
    """An option's values, whether it was repeated or given with commas."""
    parts = [part for value in values or () for part in value.lower().replace(",", " ").split()]
    if values and not parts:  # As from an unset shell variable, which must not mean every type.
        raise InvalidInput("--scope and --type cannot be empty.")
    return parts


def describe(scopes: Sequence[str], types: Sequence[str] | None, days: int | None) -> str:
    facts = [", ".join(scopes)]
    if types:
        facts.append(f"only {', '.join(types)}")
    if days:
        facts.append(f"the last {counted(days, 'day')}")
    return " · ".join(facts)


app = typer.Typer(invoke_without_command=True)
Name = Annotated[str, typer.Argument(help="The key's name.")]

_SHOWN_ONCE = "It is stored hashed, so this is the only time that it is shown."


def _hand_over(name: str, token: str, message: str, as_json: bool) -> None:
    """The key alone goes to standard output, for `$(memex keys ...)`."""
    if as_json:
        print_json({"ok": True, "name": name, "key": token, "message": message})
    else:
        say(token)
        say((message, "dim"), to_stderr=True)


def _describe(entry: Json) -> str:
    facts = [describe(entry["scopes"], entry.get("types"), entry.get("days"))]
    if not entry.get("active", True):
        facts.append("not fetched by the phone")
    return " · ".join([*facts, f"since {entry['createdAt'][:10]}"])


@app.callback()
def _keys(context: typer.Context, as_json: AsJson = False) -> None:
    """Keys for the HTTP API, each with only the rights that it needs."""
    if not context.invoked_subcommand:
        list_(as_json)


@app.command()
def show(as_json: AsJson = False) -> None:
    """Print the main key, which has all rights."""
    token = with_api_key(load_settings()).api_key or ""
    if as_json:
        print_json({"ok": True, "name": "main", "key": token})
    else:
        say(token)


@app.command()
def create(
    name: Name,
    scope: Annotated[
        list[str] | None,
        typer.Option("--scope", "-s", help=f"Any of {', '.join(SCOPES)}.", show_default="read"),
    ] = None,
    type: Annotated[
        list[str] | None, typer.Option("--type", "-t", help=f"Only these of {', '.join(TYPES)}.")
    ] = None,
    days: Annotated[
        int | None, typer.Option(min=1, help="Only what was seen in the last so many days.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make a key and print it, once."""
    scopes, types = listed(scope or ["read"]), listed(type)
    with open_vault() as vault:
        token = keys.create_key(vault, name, scopes, types, days)
    _hand_over(name, token, f"Rights: {describe(scopes, types, days)}. {_SHOWN_ONCE}", as_json)


@app.command("list")
def list_(as_json: AsJson = False) -> None:
    """List the named keys and the assistants connected by OAuth."""
    with open_vault() as vault:
        named, connected = keys.list_keys(vault), connections.list_connections(vault)
    if as_json:
        print_json({"ok": True, "keys": named, "connections": connected})
        return
    say(("main", "bold"), ("  all rights · `memex keys show` prints it", "dim"))
    for entry in named:
        say((entry["name"], "bold"), (f"  {_describe(entry)}", "dim"))
    for entry in connected:
        say((entry["name"], "bold"), (f"  OAuth · {_describe(entry)} · {entry['address']}", "dim"))


def _rotate_main() -> tuple[str, str]:
    token = keys.rotate_main_key(settings := load_settings())
    message = "Give the new key to whatever used the old one."
    if not presence.apply_settings(settings.data_dir) and presence.find_daemon(settings.data_dir):
        message = f"Restart the daemon now: until then it takes only the old key. {message}"
    return token, message


@app.command()
def rotate(name: Name, as_json: AsJson = False) -> None:
    """Replace a key with a new one that has the same rights. `main` is the main key."""
    if keys.is_main(name):
        token, message = _rotate_main()
    else:
        with open_vault() as vault:
            token = keys.rotate_key(vault, name)
        message = f"The old key no longer works. {_SHOWN_ONCE}"
    _hand_over(name, token, message, as_json)


@app.command()
def revoke(name: Name, as_json: AsJson = False) -> None:
    """End a key, or an assistant's OAuth connection, at once."""
    with open_vault() as vault:
        ended = {
            "the key": keys.revoke_key(vault, name),
            "the OAuth connection": connections.revoke_connection(vault, name),
        }
        namesakes = connections.namesakes(vault, name)
    if not any(ended.values()):
        if keys.is_main(name):
            raise MemexError(
                "The main key cannot be revoked; `memex keys rotate main` replaces it."
            )
        raise NotFound("No key or connection has that name; `memex keys list` shows them.")
    what = " and ".join(kind for kind, was_ended in ended.items() if was_ended)
    others = f" Still connected: {', '.join(namesakes)}." if namesakes else ""
    conclude({"ok": True, "message": f"Revoked {what} {name}.{others}"}, as_json)


_ITEMS_NAMED = 5


def _say_call(entry: Json, named: list[Item]) -> None:
    at = clock.describe(parse_instant(entry["at"]))
    client = entry["client"] + FORMER_MARK * entry["former"]
    say((f"{at}  ", "dim"), (client, "bold"), f"  {entry['action']}")
    for item in named:
        say("  ", (item.id, "cyan"), " ", label(item, 70))
    if others := entry["ids"][_ITEMS_NAMED:]:
        say("  ", (" ".join(others), "cyan"))
    if entry["forgotten"]:
        say((f"  ({entry['forgotten']} forgotten since)", "dim"))


def access(
    client: Annotated[str | None, typer.Option(help="Only this key or client.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many calls.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show which client called what, when, and which items it was shown."""
    name = keys.MAIN.client if client and keys.is_main(client) else client
    with open_vault() as vault:
        entries = vault.owner.accesses(min(limit, MAX_ACCESSES), name)
        if as_json:
            print_json({"ok": True, "accesses": entries})
            return
        for entry in entries:
            _say_call(entry, vault.owner.previews(entry["ids"][:_ITEMS_NAMED]))
    if not entries:
        say("No call of that client is on record." if client else "No client has called yet.")


def _as_json(sign_in: SignIn, code: str, grant: Grant) -> Json:
    return sign_in.as_json() | {"code": code} | tokens.rights_of(grant)


def _show(offers: list[tuple[SignIn, str]], grant: Grant) -> None:
    for sign_in, code in reversed(offers):
        say(f'Request {sign_in.reference}, from a client that calls itself "{sign_in.client.name}"')
        if sign_in.publisher:
            say(f"  Described by {sign_in.publisher}")
        say(f"  Access goes to {sign_in.destination}")
        say("  Code: ", (code, "bold"), f" (until {clock.to_local(sign_in.expires_at):%H:%M})\n")
    say(f"A code allows: {describe(grant.ordered_scopes, grant.types, grant.days)}.")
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
        grant = Grant.limited(listed(scope or ["read"]), listed(type), days)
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
