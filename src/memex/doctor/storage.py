"""Checks of the data folder and the vault in it."""

import os
import shutil
from collections.abc import Iterator
from pathlib import Path

import apsw

from memex import clock
from memex.doctor.findings import Finding
from memex.errors import VaultError
from memex.ingest.importing import original
from memex.store import controls, jobs, listing, vectors
from memex.store.integrity import UntouchedDatabase, problems
from memex.store.migrations import MIGRATIONS
from memex.store.opening import FILE_NAME
from memex.vault import meaning

_FOLDER, _VAULT = "Data folder", "Vault"
_FULL_BYTES, _LOW_BYTES = 10_000_000, 500_000_000
_SALVAGE = "`memex doctor --salvage` copies what is readable into a new vault, with a new index."


def check_folder(data_dir: Path) -> Iterator[Finding]:
    nearest = next(path for path in (data_dir, *data_dir.parents) if os.path.exists(path))  # noqa: PTH110
    elsewhere = "or set OMNICONTEXT_DATA_DIR to another folder."
    if not nearest.is_dir():
        yield Finding(_FOLDER, "fault", f"{nearest} is not a folder.", f"Move it away, {elsewhere}")
        return
    for path in (nearest, data_dir / FILE_NAME):
        if os.path.exists(path) and not os.access(path, os.R_OK | os.W_OK):  # noqa: PTH110
            fix = f"`chmod -R u+rwX {path}` (after `chown`, if it is not yours), {elsewhere}"
            yield Finding(_FOLDER, "fault", f"Your user cannot write to {path}.", fix)
            return
    free = shutil.disk_usage(nearest).free
    if free < _LOW_BYTES:
        message = f"Its disk has only {free / 1e6:,.0f} MB free."
        yield Finding(_FOLDER, "fault" if free < _FULL_BYTES else "warning", message, "Free some.")
    elif nearest != data_dir:
        yield Finding(_FOLDER, "ok", f"{data_dir} will be created at the first start.")
    elif data_dir.stat().st_mode & 0o077:
        message = f"Other users can look into {data_dir}."
        yield Finding(_FOLDER, "warning", message, f"`chmod 700 {data_dir}`")
    else:
        yield Finding(_FOLDER, "ok", f"{data_dir} is private, with {free / 1e9:,.1f} GB free.")
    if nearest == data_dir and original.leftovers(data_dir):
        message = "The TypeScript Memex's files still hold all of its old text."
        yield Finding(_FOLDER, "warning", message, "`memex status` lists them, for you to delete.")


def _contents(database: UntouchedDatabase) -> Iterator[Finding]:
    with database.read() as sql:
        total = listing.count(sql)
        waiting = jobs.count_waiting(sql)
        pause = controls.current_pause(sql, clock.now())
        by_meaning = vectors.is_on(sql)
    counts = f"Items: {total:,}" + (f", of which {waiting:,} wait to be read." if waiting else ".")
    yield Finding(_VAULT, "ok", f"The file and its index are sound. {counts}")
    if by_meaning:
        trouble = meaning.trouble_with_model(database.path.parent, thorough=True)
        yield Finding("Search by meaning", "fault" if trouble else "ok", trouble or "On.")
    if pause:
        since = clock.describe(pause.after or 0)
        yield Finding("Capture", "warning", f"Paused since {since}.", "`memex resume`")


def check_vault(data_dir: Path) -> Iterator[Finding]:
    database = UntouchedDatabase(data_dir)
    try:
        version = database.version() if database.path.exists() else 0
    except VaultError as error:
        is_damaged = isinstance(
            error.__cause__, apsw.CorruptError | apsw.NotADBError | apsw.SQLError
        )
        other = "Put that right, or set OMNICONTEXT_DATA_DIR to another folder."
        yield Finding(_VAULT, "fault", str(error), _SALVAGE if is_damaged else other)
        return
    if not version:
        yield Finding(_VAULT, "skipped", "There is none yet.", "`memex setup` makes one.")
    elif found := problems(database):
        yield Finding(_VAULT, "fault", " ".join(found), _SALVAGE)
    elif version < len(MIGRATIONS):
        yield Finding(_VAULT, "ok", f"Sound, in format {version}. Its next use upgrades it.")
    else:
        yield from _contents(database)
