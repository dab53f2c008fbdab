"""The `keys` command."""

from typing import Annotated

import typer

from memex.cli import rights
from memex.cli.common import AsJson, open_vault
from memex.cli.output import conclude, print_json, say
from memex.errors import MemexError, NotFound
from memex.model import TYPES, Json
from memex.settings import load_settings, with_api_key
from memex.store import presence
from memex.vault import connections, keys
from memex.vault.grants import SCOPES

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
    facts = [rights.describe(entry["scopes"], entry.get("types"), entry.get("days"))]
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
    scopes, types = rights.listed(scope or ["read"]), rights.listed(type)
    with open_vault() as vault:
        token = keys.create_key(vault, name, scopes, types, days)
    _hand_over(
        name, token, f"Rights: {rights.describe(scopes, types, days)}. {_SHOWN_ONCE}", as_json
    )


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
    if presence.find_daemon(settings.data_dir):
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
