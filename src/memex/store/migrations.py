"""The vault's format. To change it, add a numbered file to `schema/`; never edit a released one."""

from pathlib import Path

import apsw

from memex.errors import VaultError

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
    if version > len(MIGRATIONS):
        raise VaultError(
            f"This vault was written by a newer Memex (format {version}; this one reads up to "
            f"{len(MIGRATIONS)}). It was left untouched: upgrade Memex."
        )
    return int(version)


def migrate(sql: apsw.Connection) -> None:
    """Run inside one write transaction, so that an upgrade is all or nothing."""
    for script in MIGRATIONS[schema_version(sql) :]:
        sql.execute(script.read_text(encoding="utf-8")).fetchall()
    sql.execute(f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version={len(MIGRATIONS)}")
