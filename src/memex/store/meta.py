"""Single named values, and counters."""

from collections.abc import Mapping
from typing import Any

import apsw


def get(sql: apsw.Connection, name: str) -> Any:
    return sql.execute("SELECT value FROM meta WHERE name = ?", (name,)).get


def put(sql: apsw.Connection, name: str, value: str | int | bytes | None) -> None:
    sql.execute("INSERT OR REPLACE INTO meta VALUES (?, ?)", (name, value))


def add(sql: apsw.Connection, name: str, amount: int) -> None:
    sql.execute(
        "INSERT INTO meta VALUES (?1, ?2) ON CONFLICT DO UPDATE SET value = value + ?2",
        (name, amount),
    )


def count(sql: apsw.Connection, amounts: Mapping[str, int]) -> None:
    sql.executemany(
        "INSERT INTO counters VALUES (?1, ?2) ON CONFLICT DO UPDATE SET count = count + ?2",
        amounts.items(),
    )


def counters(sql: apsw.Connection) -> dict[str, int]:
    return dict(sql.execute("SELECT name, count FROM counters"))
