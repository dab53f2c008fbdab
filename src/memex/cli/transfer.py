"""Commands that move a whole vault."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from memex.cli.common import AsJson, Restore, open_vault
from memex.cli.output import conclude, confirm, progress, warn
from memex.errors import MemexError
from memex.text.display import counted
from memex.vault import shapes

_PLAIN = "An export is plain text: it is not encrypted, as the vault and its backups are."


def import_(
    file: Annotated[
        Path,
        typer.Argument(
            help="An export of conversations, bookmarks or history, zipped or not; "
            "JSON Lines; or the TypeScript Memex's vault."
        ),
    ],
    restore: Restore = False,
    as_json: AsJson = False,
) -> None:
    """Merge a file into the vault. A bad record is reported, and the rest goes in."""
    with open_vault() as vault, progress("Importing", 1) as advance:
        path = Path("/dev/stdin") if str(file) == "-" else file
        report = vault.owner.import_file(path, advance, restore=restore)
    # The same cause on every line only says that this is some other kind of file.
    for error in report.errors if report.has_items else report.errors[:3]:
        warn(error)
    conclude(shapes.imported(report), as_json)


def export(
    file: Annotated[Path | None, typer.Argument(help="Standard output, if not given.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write every item, with its pictures, as plain JSON Lines."""
    with open_vault() as vault:
        if file is None or str(file) == "-":
            if vault.database.key:
                warn(_PLAIN)
            sys.stdout.writelines(line + "\n" for line in vault.owner.export())
            return
        is_there = file.is_file() and file.stat().st_size
        if is_there and sys.stdin.isatty() and not confirm(f"Replace {file}?"):
            raise MemexError(f"Nothing was exported, and {file} is as it was.")
        with progress("Exporting", vault.stats()["total"]) as advance:
            count = vault.owner.export_to(file, advance)
    message = f"Exported {counted(count, 'item')} to {file}."
    if vault.database.key:
        message += f" {_PLAIN}"
    conclude({"ok": True, "exported": count, "message": message}, as_json)


def backup(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    as_json: AsJson = False,
) -> None:
    """Copy the vault with its pictures, while the daemon runs or not."""
    with open_vault() as vault, progress("Backing up"):
        count = vault.owner.backup(folder)
    message = (
        f"Backed up {counted(count, 'item')} to {folder}. To restore, stop Memex and use that "
        "folder as the data folder, or put it in that whole folder's place."
    )
    if vault.database.key:
        message += " It is encrypted with the vault's key."
    conclude({"ok": True, "items": count, "path": str(folder), "message": message}, as_json)
