"""Commands that move a whole vault."""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from memex.cli.common import AsJson, Restore, open_vault
from memex.cli.output import conclude, progress, warn
from memex.desktop.private import owner_only
from memex.errors import InvalidInput, MemexError
from memex.text.display import counted
from memex.vault import shapes


def import_(
    file: Annotated[
        Path, typer.Argument(help="JSON Lines, or the TypeScript Memex's db.json or db.sqlite.")
    ],
    restore: Restore = False,
    as_json: AsJson = False,
) -> None:
    """Merge a file into the vault. A broken line is reported, and the rest goes in."""
    with open_vault() as vault, progress("Importing", 1) as advance:
        path = Path("/dev/stdin") if str(file) == "-" else file
        report = vault.owner.import_file(path, advance, restore=restore)
    for error in report.errors:
        warn(error)
    conclude(shapes.imported(report), as_json)


def _write(lines: Iterable[str], file: Path) -> int:
    """An export that fails halfway must not replace an earlier one."""
    direct = file.exists() and not file.is_file()
    target = file if direct else file.with_name(f".{file.name}.part")
    count = 0
    try:
        with open(target, "w", encoding="utf-8", opener=owner_only) as stream:
            for line in lines:
                stream.write(line + "\n")
                count += 1
        if not direct:
            target.replace(file)
    except OSError as error:
        raise MemexError(f"Nothing was exported: cannot write {file} ({error.strerror}).") from None
    finally:
        if not direct:
            target.unlink(missing_ok=True)
    return count


def export(
    file: Annotated[Path | None, typer.Argument(help="Standard output, if not given.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write every item, with its pictures, as JSON Lines."""
    with open_vault() as vault:
        if file is None or str(file) == "-":
            sys.stdout.writelines(line + "\n" for line in vault.owner.export())
            return
        if file.resolve() == vault.database.path.resolve():
            raise InvalidInput("That is the vault's own file; export to another name.")
        with progress("Exporting", vault.stats()["total"]) as advance:
            count = _write(vault.owner.export(advance), file)
    message = f"Exported {counted(count, 'item')} to {file}."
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
    conclude({"ok": True, "items": count, "path": str(folder), "message": message}, as_json)
