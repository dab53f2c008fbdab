"""Commands that erase."""

from collections.abc import Mapping, Sequence, Sized
from typing import Annotated

import typer

from memex import clock
from memex.cli.common import After, App, AsJson, Before, Has, Kind, Site, Via, When, Yes, open_vault
from memex.cli.output import conclude, confirm, progress, say
from memex.errors import MemexError
from memex.model import Item
from memex.text.display import kind_of, label, label_with_kind
from memex.vault import shapes


def agrees_to_forget(
    examples: Sequence[Item], count: int, *, going: Mapping[int, Sized | None] | None = None
) -> bool:
    if not count:
        return confirm("Nothing stored matches. Keep out what a later sync finds from that time?")
    for item in examples:
        facts = f"  {item.id} · {kind_of(item)} · {clock.describe(item.seen[0].at)} · "
        lost = len(going[item.key] or ()) if going else 0
        part = f" · only {lost:,} of its {item.times_seen:,} sightings"
        say(
            (facts, "dim"),
            label(item, 60),
            (part * (0 < lost < item.times_seen), "dim"),
            to_stderr=True,
        )
    if count > len(examples):
        say(f"  and {count - len(examples):,} more", to_stderr=True)
    return confirm(f"Forget {'this' if count == 1 else f'these {count:,}'} for good?")


def forget(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Items' ids.")] = None,
    query: Annotated[str | None, typer.Option(help="Items that have all these words.")] = None,
    domain: Annotated[str | None, typer.Option(help="Items from it or its subdomains.")] = None,
    type: Kind = None,
    when: When = None,
    after: After = None,
    before: Before = None,
    yes: Yes = False,
    as_json: AsJson = False,
    site: Site = None,
    app: App = None,
    via: Via = None,
    has: Has = None,
) -> None:
    """Erase items. A type or a time takes only matching sightings; an item goes with its last."""
    if bool(ids) == any((query, domain, type, when, after, before, site, app, via, has)):
        raise typer.BadParameter(
            "give either ids, or --query or filters such as --site, --type and --when"
        )
    declined = MemexError("Nothing was forgotten. --yes forgets without asking.")
    with open_vault() as vault:
        if ids:
            if not (yes or agrees_to_forget([vault.get(i, length=200) for i in ids], len(ids))):
                raise declined
            labels = vault.labels(ids)
            removal = vault.forget(ids)
        else:
            preview = vault.owner.preview(
                query=query,
                domain=domain,
                type=type,
                when=when,
                after=after,
                before=before,
                site=site,
                app=app,
                via=via,
                has=has,
            )
            # With no match there may still be visits of that time which are not synced yet.
            asks = not yes and (preview.count or preview.doomed.blank)
            if asks and not agrees_to_forget(
                preview.examples, preview.count, going=preview.doomed.items
            ):
                raise declined
            with progress("Forgetting", preview.count) as advance:
                removal = vault.owner.forget(preview, advance)
            labels = {item.id: label_with_kind(item) for item in preview.examples}
    conclude(shapes.removal(removal, labels), as_json)
    for item_id, text in labels.items() if not as_json else ():
        say((f"  {item_id} · ", "dim"), text, to_stderr=True)


def purge(type: Kind = None, yes: Yes = False, as_json: AsJson = False) -> None:
    """Empty the vault, with the TypeScript Memex's leftovers; or erase one type."""
    if not yes:
        raise typer.BadParameter("this cannot be undone, so it needs --yes")
    with open_vault() as vault, progress("Purging") as advance:
        old_files = vault.owner.leftovers()
        reply = shapes.removal(vault.owner.purge(type, advance))
        if deleted := [path.name for path in old_files if not path.exists()]:
            reply["message"] += f" Deleted the TypeScript Memex's {', '.join(deleted)}."
    conclude(reply, as_json)
