"""Encrypting and decrypting a data folder: a whole new copy, checked, then put in its place."""

import json
import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import zip_longest
from pathlib import Path
from urllib.parse import quote

import apsw

from memex import presence
from memex.advance import Advance, Progress, _no_progress
from memex.encryption import staging, unlocking
from memex.encryption.file_header import key_id_of
from memex.encryption.key import SEAL_BYTES, Key
from memex.errors import InvalidInput, MemexError, VaultError
from memex.private_files import write_private
from memex.settings import (
    SEALED_FILE,
    SEALED_NAMES,
    Settings,
    env_without,
    read_env_file,
    read_sealed,
    save_setting,
    vault_key,
    write_sealed,
)
from memex.store import opening, zeroing
from memex.store.assets import Assets
from memex.store.database import LOCK_WAIT_SECONDS, Database
from memex.store.opening import FILE_NAME
from memex.vault import backup

# A page gives up room for its nonce and tag, which can push its last row to the next page.
_GROWTH, _SPARE_BYTES, _BLOCK_BYTES = 1.1, 1 << 20, 4096
_STEPS_BETWEEN_REPORTS = 20_000
_FAILURES: tuple[type[Exception], ...] = (*opening.STORAGE_ERRORS, UnicodeError)


def room_needed(database: Database) -> int:
    """The most free space that a conversion uses."""
    files = sum(path.stat().st_size + SEAL_BYTES + _BLOCK_BYTES for path in database.assets.files())
    pages = database.path.stat().st_size + opening.wal_size(database.path)
    return int(pages * _GROWTH) + files + _SPARE_BYTES


def require_possible(database: Database) -> None:
    data_dir, assets = database.path.parent, database.assets
    opening.require_ciphers()
    for path in (database.path, assets.pictures_dir, assets.spool_dir, data_dir / ".env"):
        if path.is_symlink():
            raise InvalidInput(
                f"{path} is a link, and what it leads to would be left as it is. "
                "Move that into the data folder first."
            )
    if (free := shutil.disk_usage(data_dir).free) < (needed := room_needed(database)):
        raise MemexError(
            f"This needs {needed / 1e6:,.1f} MB of free space, and the disk has only "
            f"{free / 1e6:,.1f} MB. Nothing was changed."
        )


def plain_leftovers(database: Database) -> list[Path]:
    """Copies that Memex knows of, and that encrypting does not reach."""
    data_dir = database.path.parent
    beside = [
        file.parent
        for folder in data_dir.parent.glob("*")  # Unlike iterdir, it skips what cannot be listed.
        if folder != data_dir and folder.name.startswith(data_dir.name)
        if os.path.exists(file := folder / FILE_NAME)  # noqa: PTH110 - this never raises
    ]
    copies = [*backup.plain_copies(database), *beside, *data_dir.glob(".env.*")]
    copies += data_dir.glob(f"{FILE_NAME}.*")
    return [path for path in dict.fromkeys(copies) if not unlocking.is_encrypted(path)]


@contextmanager
def _frozen(database: Database) -> Iterator[apsw.Connection]:
    """Holds the write lock, with all of the vault in its one file."""
    with closing(opening.connect(database.path, LOCK_WAIT_SECONDS, key=database.key)) as sql:
        deadline = time.monotonic() + LOCK_WAIT_SECONDS
        while True:
            sql.execute("SELECT count(*) FROM meta").fetchall()
            zeroing.checkpoint(sql)
            sql.execute("BEGIN IMMEDIATE")
            if not opening.wal_size(database.path):
                break
            sql.execute("ROLLBACK")
            if time.monotonic() > deadline:
                raise apsw.BusyError
        yield sql


def _copy_pages(old: apsw.Connection, path: Path, key: Key | None, advance: Advance) -> None:
    copied = 0

    def report() -> bool:
        nonlocal copied
        advance((size := path.stat().st_size) - copied)
        copied = size
        return False

    path.touch(mode=0o600)
    how = f"cipher={opening.CIPHER}&key={quote(key.for_pages)}" if key else "key="
    old.set_progress_handler(report, _STEPS_BETWEEN_REPORTS)
    old.execute("PRAGMA synchronous=FULL; VACUUM INTO ?", (f"{path.as_uri()}?{how}",))
    old.set_progress_handler(None)
    with closing(opening.connect(path, 0, key=key)) as new:
        zeroing.rewrite(new)


def _differs(what: str) -> VaultError:
    return VaultError(f"The copy of {what} differs from the original, so the disk may be failing.")


def _check_pages(old: apsw.Connection, path: Path, key: Key | None, progress: Progress) -> None:
    """Every row is read back from the disk, and compared."""
    query = """SELECT name FROM pragma_table_list
               WHERE schema = 'main' AND type != 'virtual' AND name != 'sqlite_schema'"""
    tables = [f'"{name}" NOT INDEXED' for (name,) in old.execute(query)]
    total = sum(old.execute(f"SELECT count(*) FROM {table}").get for table in tables)
    with closing(opening.connect(path, 0, key=key)) as new, progress("Checking", total) as advance:
        if key_id_of(path) != (key and key.id):
            raise VaultError("SQLite did not write the copy with the key that it was given.")
        for table in tables:
            both = (sql.execute(f"SELECT * FROM {table}") for sql in (old, new))
            for number, (was, now) in enumerate(zip_longest(*both), 1):
                if was != now:
                    raise _differs("the database")
                if not number % 1000:
                    advance(1000)
        if new.execute("PRAGMA integrity_check(1)").get != "ok":
            raise apsw.CorruptError
        new.pragma("journal_mode", "wal")


def _copy_files(old: Assets, new: Assets, folder: Path, advance: Advance) -> None:
    for path in old.files():
        copy = folder / path.parent.name / path.name
        if (data := old.read(path)) is None:  # It was lost before, and doctor says so.
            write_private(copy.with_name(copy.name + staging.REMOVED), b"")
            continue
        new.write(copy, data)
        if new.read(copy) != data:
            raise _differs(path.name)
        advance(len(data))


def _copy_secrets(data_dir: Path, folder: Path, old: Key | None, new: Key | None) -> None:
    env_file = data_dir / ".env"
    kept = read_sealed(data_dir, old) | read_env_file(env_file)
    secrets = {name: kept[name] for name in SEALED_NAMES if name in kept}
    write_private(folder / ".env", env_without(env_file, SEALED_NAMES).encode())
    if new:
        write_sealed(folder, new, secrets)
        return
    for name, value in secrets.items():
        save_setting(folder, name, value)
    write_private(folder / ".env", (folder / ".env").read_bytes())  # That did not sync it.
    for name in (SEALED_FILE, unlocking.HEADER):
        write_private(folder / f"{name}{staging.REMOVED}", b"")


def _retire(sql: apsw.Connection, descriptor: int) -> None:
    """Empty the replaced file, which open programs would keep on the disk. An older Memex among
    them would even go on saving into it, so it is left with no tables and a newer format."""
    with suppress(apsw.Error, OSError):
        if not os.fstat(descriptor).st_nlink:
            cookie = sql.pragma("schema_version") + 1
            sql.execute(
                f"""PRAGMA writable_schema=ON; PRAGMA secure_delete=ON; DELETE FROM sqlite_schema;
                    PRAGMA schema_version={cookie}; PRAGMA user_version=9999; COMMIT"""
            )
            os.ftruncate(descriptor, _BLOCK_BYTES)


def _convert(
    database: Database,
    key: Key | None,
    header: bytes | None,
    progress: Progress,
    before_commit: Callable[[], None],
) -> None:
    data_dir = database.path.parent
    with staging.staging(data_dir) as folder:
        if database.is_replaced():
            raise VaultError("Another conversion came first. `memex status` says how it stands.")
        presence.set_daemon_aside(data_dir)
        with (
            _frozen(database) as frozen,
            closing(opening.connect(database.path, LOCK_WAIT_SECONDS, key=database.key)) as old,
        ):
            database.assets.tidy(frozen)
            require_possible(database)
            with progress("Copying", room_needed(database)) as advance:
                _copy_pages(old, folder / FILE_NAME, key, advance)
                _copy_files(database.assets, Assets(folder, key=key), folder, advance)
            _check_pages(old, folder / FILE_NAME, key, progress)
            _copy_secrets(data_dir, folder, database.key, key)
            if header:
                write_private(folder / unlocking.HEADER, header)
            before_commit()
            # Opened no sooner, since closing it drops SQLite's locks on the file.
            with database.path.open("r+b") as file:
                try:
                    staging.commit(data_dir)
                finally:
                    _retire(frozen, file.fileno())


def _converted(
    database: Database,
    key: Key | None,
    header: bytes | None,
    progress: Progress,
    before_commit: Callable[[], None] = lambda: None,
) -> None:
    try:
        _convert(database, key, header, progress, before_commit)
    except KeyboardInterrupt:
        if not database.is_replaced():
            raise
        staging.settle(database.path.parent)  # Too late to stop, so it is finished and reported.
    except _FAILURES as error:
        failure = apsw.CorruptError() if isinstance(error, UnicodeError) else error
        done = "Its next use finishes the change." if database.is_replaced() else "It is as it was."
        raise VaultError(f"{opening.explain(failure, database.path)} {done}") from error
    finally:
        presence.wake_daemon(database.path.parent)


def encrypt(
    database: Database,
    settings: Settings,
    *,
    show_phrase: Callable[[str], None],
    progress: Progress = _no_progress,
) -> None:
    """`database` is of no more use afterwards. With a passphrase there is no phrase to show."""
    if database.key:
        raise InvalidInput("The vault is already encrypted.")
    require_possible(database)
    key, command = Key.random(), settings.key_command
    header = unlocking.header_for(key, command)
    try:
        # Before the commit, so that no crash leaves a vault whose phrase nobody has seen.
        show = (lambda: None) if command else (lambda: show_phrase(key.phrase()))
        _converted(database, key, header, progress, show)
    finally:
        is_unused = not database.is_replaced() or key_id_of(database.path) not in (None, key.id)
        if is_unused and not command:
            from memex.encryption import keychain

            with suppress(MemexError):
                keychain.remove(key.id)


def decrypt(database: Database, *, progress: Progress = _no_progress) -> None:
    """The key stays in the keychain, since backups may need it."""
    if not database.key:
        raise InvalidInput("The vault is not encrypted.")
    _converted(database, None, None, progress)


def unlock(data_dir: Path, phrase: str, command: str | None) -> None:
    """Keep the phrase's key on this machine, if it is this vault's."""
    key = Key.from_phrase(phrase)
    if key.id not in key_ids(data_dir):
        raise InvalidInput(
            f"That is the recovery phrase of another key: it is wrong for the vault in {data_dir}."
        )
    header, path = unlocking.header_for(key, command), data_dir / unlocking.HEADER
    # A backup on a read-only disk needs no change.
    if not (path.is_file() and path.read_bytes() == header):
        try:
            write_private(path, header)
        except OSError as error:
            raise opening.explain(error, path) from None


def key_ids(data_dir: Path) -> set[str]:
    """Of the key that this folder needs. Either of the two places that name it may be damaged."""
    staging.settle(data_dir)
    named = {key_id_of(data_dir / FILE_NAME)}
    with suppress(OSError, ValueError, LookupError, TypeError):
        named.add(json.loads((data_dir / unlocking.HEADER).read_bytes())["id"])
    return {key_id for key_id in named if key_id}


def has_own_key(data_dir: Path, command: str | None) -> bool:
    key = vault_key(data_dir, command)
    opening.require_own_key(data_dir / FILE_NAME, key)
    return key is not None


GIVEN_AWAY = (
    f"{unlocking.KEY_COMMAND} holds the passphrase itself, or reads it from the data folder. Kept "
    "in that folder's .env, it gives a copy of the folder its key: use a password manager's "
    "command, or a file elsewhere."
)


def gives_passphrase_away(settings: Settings) -> bool:
    if not (command := settings.key_command):
        return False
    arguments = unlocking.arguments_of(command)
    if any(Path(part).is_relative_to(settings.data_dir) for part in arguments):
        return True
    return Path(arguments[0]).name in ("echo", "printf")
