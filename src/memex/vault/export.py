"""The whole vault as JSON Lines."""

import json
from collections.abc import Iterator
from pathlib import Path

from memex.advance import Advance
from memex.errors import InvalidInput, MemexError
from memex.private_files import owner_only
from memex.store import items, listing
from memex.store.database import Database
from memex.vault import shapes
from memex.vault.backup import note_plain_copy

_STEP_ITEMS, _STEP_CHARS = 500, 2_000_000
# Some readers would take these three for the end of the line.
_LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


def lines(database: Database, advance: Advance) -> Iterator[str]:
    """It reads in short steps, so erasure never waits for it."""
    last = 0
    while True:
        with database.read() as sql:
            keys = listing.keys_after(sql, last, _STEP_ITEMS, _STEP_CHARS)
            found = [items.load(sql, key) for key in keys]
        if not keys:
            return
        for item in filter(None, found):
            line = json.dumps(shapes.exported(item, database.assets), ensure_ascii=False)
            yield line if line.isascii() else line.translate(_LINE_BREAKS)
        last = keys[-1]
        advance(len(keys))


def write(database: Database, file: Path, advance: Advance) -> int:
    """An export that fails halfway must not replace an earlier one."""
    if file.resolve() == database.path.resolve():
        raise InvalidInput("That is the vault's own file; export to another name.")
    direct = file.exists() and not file.is_file()
    target = file if direct else file.with_name(f".{file.name}.part")
    count = 0
    try:
        with open(target, "w", encoding="utf-8", opener=owner_only) as stream:
            for line in lines(database, advance):
                stream.write(line + "\n")
                count += 1
        if not direct:
            target.replace(file)
            note_plain_copy(database, file.absolute())
    except OSError as error:
        raise MemexError(f"Nothing was exported: cannot write {file} ({error.strerror}).") from None
    finally:
        if not direct:
            target.unlink(missing_ok=True)
    return count
