"""The `access` command."""

from typing import Annotated

import typer

from memex import clock
from memex.cli.common import AsJson, open_vault
from memex.cli.output import print_json, say
from memex.store.access import MAX_ENTRIES
from memex.text.times import parse_instant


def access(
    client: Annotated[str | None, typer.Option(help="Only this key or client.")] = None,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, help="How many calls.")] = 50,
    as_json: AsJson = False,
) -> None:
    """Show which client called what, when, and which items it was shown."""
    with open_vault() as vault:
        entries = vault.owner.accesses(min(limit, MAX_ENTRIES), client)
    if as_json:
        print_json({"ok": True, "accesses": entries})
        return
    if not entries:
        say("No call of that client is on record." if client else "No client has called yet.")
    for entry in entries:
        at = clock.describe(parse_instant(entry["at"]))
        say((f"{at}  ", "dim"), (entry["client"], "bold"), f"  {entry['action']}")
        forgotten = f" ({entry['forgotten']} forgotten since)" if entry["forgotten"] else ""
        if entry["ids"] or forgotten:
            say("  ", (" ".join(entry["ids"]), "cyan"), (forgotten, "dim"))
