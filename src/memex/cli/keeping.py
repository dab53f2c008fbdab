"""Commands that bring things in."""

import os
import sys
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from memex import presence
from memex.cli.common import After, AsJson, Before, Restore, When, open_vault
from memex.cli.output import conclude, progress, warn
from memex.errors import InvalidInput, TooLarge
from memex.filters import Where
from memex.model import MAX_TEXT_CHARS, subtype_by_suffix
from memex.sources import SOURCES
from memex.text.decoding import decode_text
from memex.text.display import counted
from memex.text.shared_links import split_link
from memex.vault import shapes
from memex.vault.status_text import OLD_SETTINGS

_COMMANDS = list(dict.fromkeys(source.command for source in SOURCES[::-1] if source.command))
_Command = StrEnum("_Command", _COMMANDS)  # type: ignore[misc]
_MAX_INPUT_BYTES = 4 * MAX_TEXT_CHARS


def _is_file(text: str) -> bool:
    """A path that does not exist is an error, where saving its name would look like success."""
    if os.path.exists(os.path.expanduser(text)):  # noqa: PTH110, PTH111 - these never raise
        return True
    if "\n" in text or split_link(text):
        return False
    signs = text.startswith(("/", "./", "../", "~/")), " " not in text, subtype_by_suffix(text)
    if sum(map(bool, signs)) >= 2:
        raise InvalidInput(
            f"There is no file {text}. To save it as text, pipe it to `memex add -`."
        )
    return False


def add(
    what: Annotated[
        list[str],
        typer.Argument(metavar="TEXT|FILE|URL|-", help="What to save; - is standard input."),
    ],
    title: Annotated[str | None, typer.Option(help="A title to find it by.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Keep it as it is, though it looks like a secret.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Save a text, a file or a link, and wait until it can be found."""
    text = " ".join(what)
    if len(what) > 1 and all(map(os.path.isfile, what)):
        raise typer.BadParameter("give one file at a time")
    with open_vault() as vault, progress("Saving"):
        if text != "-" and _is_file(text):
            saved = vault.owner.save_file(Path(text), force=force, title=title)
        else:
            if text == "-":
                if len(data := sys.stdin.buffer.read(_MAX_INPUT_BYTES + 1)) > _MAX_INPUT_BYTES:
                    raise TooLarge(f"The input is over the limit of {MAX_TEXT_CHARS:,} characters.")
                text = decode_text(data)
            saved = vault.save_text(text, title=title, force=force)
        saved = vault.await_reading(saved)
    if saved.id and not as_json:
        saved = saved._replace(message=f"{saved.message} [ID: {saved.id}]")
    elif not as_json and saved.is_secret:
        saved = saved._replace(message=f"{saved.message} If it is none, --force saves it.")
    conclude(shapes.saved(saved), as_json)


def _catch_up(where: Where, as_json: bool) -> None:
    from memex.vault import fetching

    with open_vault() as vault:
        backlog = fetching.backlog_of(vault.gate, where)
        if total := backlog.left:
            sites = counted(len(backlog.waiting), "site")
            warn(f"Fetching {counted(total, 'page')} from {sites}. Ctrl-C stops it.")
        with progress("Reading", total) as advance, suppress(KeyboardInterrupt):
            fetching.catch_up(vault.gate, backlog, advance)
    # It failed if it was stopped, or if it had pages to read and read none.
    ok = not backlog.left and bool(backlog.read or not (backlog.unreadable or backlog.later))
    counts = {name: getattr(backlog, name) for name in ("read", "unreadable", "later", "left")}
    conclude(
        {"ok": ok, **counts, "skipped": backlog.skipped, "message": backlog.describe()}, as_json
    )


def read(
    item_id: Annotated[str | None, typer.Argument(metavar="[ID]", help="A page's id.")] = None,
    when: When = None,
    after: After = None,
    before: Before = None,
    as_json: AsJson = False,
) -> None:
    """Fetch the text of a visited or imported page, or of those visited at some time."""
    where = Where.from_arguments(when=when, after=after, before=before)
    if bool(item_id) == bool(where):
        raise typer.BadParameter("give either an id or a time, such as --when 'past month'")
    if not item_id:
        _catch_up(where, as_json)
        return
    with open_vault() as vault, progress("Reading"):
        fetched = vault.read_page(item_id)
    conclude(shapes.fetched(fetched), as_json)


def sync(
    source: Annotated[_Command | None, typer.Argument(help="All, if not given.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Take every old file too.")] = False,
    restore: Restore = False,
    as_json: AsJson = False,
) -> None:
    """Catch up now, and wait until it is done."""
    from memex.vault import syncing

    reports = []
    with open_vault() as vault:
        is_behind = presence.has_old_settings(vault.settings)
        if is_behind and not presence.apply_settings(vault.settings.data_dir):
            warn(OLD_SETTINGS)
        for name in [source] if source else _COMMANDS:
            with progress(f"Syncing {name}") as advance:
                for kind in dict.fromkeys(s.type for s in SOURCES if s.command == name):
                    more = None if everything else 0
                    reports += vault.sync(kind, more=more, restore=restore, advance=advance)
        if source in (None, "files"):
            with progress("Reading old files again") as advance, suppress(KeyboardInterrupt):
                syncing.reread_outdated(vault.gate, advance)
    conclude(shapes.synced(reports), as_json)
