"""The options that commands share, and opening the vault."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated

import typer

from memex import presence
from memex.cli.output import announced_progress, progress, warn
from memex.model import SUBTYPES, TYPES, VIAS
from memex.text.holdings import HOLDINGS
from memex.vault import Vault

KINDS = ("all", *TYPES, *SUBTYPES)


def _check_kind(kind: str | None) -> str | None:
    if kind is not None and kind.lower() not in KINDS:
        raise typer.BadParameter(f"use one of {', '.join(KINDS)}")
    return kind


AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Kind = Annotated[
    str | None,
    typer.Option(
        "--type",
        "-t",
        help=f"Only this type or subtype: {', '.join(KINDS)}.",
        callback=_check_kind,
        autocompletion=lambda: list(KINDS),
    ),
]
When = Annotated[str | None, typer.Option(help="Such as 'yesterday', 'last week' or a date.")]
After = Annotated[str | None, typer.Option(help="From this date or time on.")]
Before = Annotated[str | None, typer.Option(help="Up to and including this date or time.")]
Site = Annotated[str | None, typer.Option(help="Only from this site or under it.")]
App = Annotated[str | None, typer.Option(help="Only in this app, browser or device.")]
Via = Annotated[str | None, typer.Option(help=f"Only what was {', '.join(VIAS)}.")]
Has = Annotated[str | None, typer.Option(help=f"Only short texts with: {', '.join(HOLDINGS)}.")]
Limit = Annotated[int, typer.Option("--limit", "-n", min=1, help="How many, at most 100.")]
Offset = Annotated[int, typer.Option(min=0, help="How many to skip.")]
Restore = Annotated[bool, typer.Option("--restore", help="Also take what was forgotten here.")]


@contextmanager
def open_vault() -> Iterator[Vault]:
    """With no daemon to do it, this also takes in a vault of the TypeScript Memex."""
    with Vault.open(progress=announced_progress) as vault:
        if vault.owner.has_new_original() and not presence.find_daemon(vault.settings.data_dir):
            with progress("Importing the TypeScript Memex's vault", 1) as advance:
                lines = list(vault.owner.import_original(advance))
            for line in lines:
                warn(line)
        yield vault
