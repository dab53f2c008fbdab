"""The `access` command."""

from typing import Annotated

import typer

from memex import clock
from memex.cli.common import AsJson, open_vault
from memex.cli.output import print_json, say
from memex.model import Item, Json
from memex.store.access import MAX_ENTRIES
from memex.text.display import label
from memex.text.times import parse_instant
from memex.vault import keys

_ITEMS_NAMED = 5


def _say_call(entry: Json, named: list[Item]) -> None:
    at = clock.describe(parse_instant(entry["at"]))
    say((f"{at}  ", "dim"), (entry["client"], "bold"), f"  {entry['action']}")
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
        entries = vault.owner.accesses(min(limit, MAX_ENTRIES), name)
        if as_json:
            print_json({"ok": True, "accesses": entries})
            return
        for entry in entries:
            _say_call(entry, vault.owner.previews(entry["ids"][:_ITEMS_NAMED]))
    if not entries:
        say("No call of that client is on record." if client else "No client has called yet.")
