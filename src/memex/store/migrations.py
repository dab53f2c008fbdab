"""The vault's format. To change it, add a numbered file to `schema/`; never edit a released one."""

import json
from pathlib import Path

import apsw

from memex.advance import Advance, Progress, _no_progress
from memex.errors import VaultError
from memex.filters import site_of
from memex.model import Record, classified
from memex.text.holdings import holds_column

# "Memx", in the file's header, so that another program's database is never taken for a vault.
APPLICATION_ID = 0x4D656D78

MIGRATIONS = sorted(Path(__file__).with_name("schema").glob("*.sql"))


def schema_version(sql: apsw.Connection) -> int:
    """The vault's version, or an error if this program must not touch the file."""
    version, application, has_tables = sql.execute(
        """SELECT user_version, application_id, EXISTS (SELECT 1 FROM sqlite_schema)
           FROM pragma_user_version, pragma_application_id"""
    ).get
    if application != APPLICATION_ID and has_tables:
        raise VaultError(f"{sql.filename} is not a Memex vault; it was left untouched.")
    require_current(sql)
    return int(version)


def require_current(sql: apsw.Connection) -> None:
    """Checked in every transaction, since a newer Memex may upgrade a vault that is open here."""
    if (version := sql.execute("PRAGMA user_version").get) > len(MIGRATIONS):
        raise VaultError(
            f"This vault was written by a newer Memex (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}). It was left untouched: upgrade Memex, or restart it if you have."
        )


def has_unclassified(sql: apsw.Connection) -> bool:
    return bool(sql.execute("SELECT 1 FROM items WHERE holds IS NULL LIMIT 1").get)


def classify(sql: apsw.Connection, advance: Advance) -> None:
    query = """SELECT key, type, title, url, file_path, metadata, form, text_from,
                   (SELECT substr(content, 1, 100000) FROM texts WHERE item = key)
               FROM items WHERE holds IS NULL LIMIT 1000"""
    while rows := list(sql.execute(query)):
        for key, item_type, title, url, path, metadata, form, text_from, text in rows:
            record = Record(item_type, text or "", [], title=title, url=url, file_path=path)
            record.metadata = json.loads(metadata or "{}")
            record.form, record.text_from = form, text_from if form else None
            sql.execute(
                "UPDATE items SET (form, text_from, host, holds) = (?, ?, ?, ?) WHERE key = ?",
                (*classified(record), site_of(url), holds_column(record), key),
            )
        advance(len(rows))


def migrate(sql: apsw.Connection, progress: Progress = _no_progress) -> None:
    """Run inside one write transaction, so that an upgrade is all or nothing."""
    try:
        for script in MIGRATIONS[schema_version(sql) :]:
            sql.execute(script.read_text(encoding="utf-8")).fetchall()
    except apsw.SQLError as error:
        raise VaultError(f"The vault was not upgraded, and is as it was: {error}.") from error
    if count := sql.execute("SELECT count(*) FROM items WHERE holds IS NULL").get:
        with progress("Upgrading the vault", count) as advance:
            classify(sql, advance)
    sql.execute(f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version={len(MIGRATIONS)}")
