"""Edit TOML, keeping its comments and layout. The same three functions as `jsonc`."""

import tomllib
from collections.abc import Sequence
from typing import Any

import tomlkit
from tomlkit.items import InlineTable


def parse(text: str) -> Any:
    """Raises ValueError."""
    return tomllib.loads(text)


def _dumps(document: tomlkit.TOMLDocument, original: str) -> str:
    text = tomlkit.dumps(document)
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in original else text


def _assign(table: Any, name: str, value: object) -> None:
    """Only what differs is touched, since a table's own comments go when it is replaced."""
    if isinstance(value, dict) and isinstance(table.get(name), dict):
        for stale in [key for key in table[name] if key not in value]:
            del table[name][stale]
        for key, inner in value.items():
            _assign(table[name], key, inner)
    elif isinstance(value, dict) and (isinstance(table, InlineTable) or name == "env"):
        table[name] = tomlkit.inline_table()
        _assign(table, name, value)
    elif table.get(name) != value:
        table[name] = value


def put(text: str, path: Sequence[str], value: object) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for name in path[:-1]:
        if name not in table:
            table[name] = tomlkit.table(is_super_table=True)
        table = table[name]
    _assign(table, path[-1], value)
    return _dumps(document, text)


def remove(text: str, path: Sequence[str]) -> str:
    document = tomlkit.parse(text)
    table: Any = document
    for name in path[:-1]:
        table = table[name]
    # tomlkit files the comments that introduce the next table under the one before it.
    doomed = table[path[-1]]
    lines = [] if isinstance(doomed, InlineTable) else tomlkit.dumps(doomed).splitlines(True)
    closing: list[str] = []
    while lines and lines[-1].strip()[:1] in ("", "#"):
        closing.insert(0, lines.pop())
    del table[path[-1]]
    edited = _dumps(document, text)
    if comments := "".join(closing).lstrip("\r\n"):
        place = text.rfind("\n", 0, _first_difference(text, edited)) + 1
        edited = edited[:place] + comments + edited[place:]
    return edited


def _first_difference(one: str, other: str) -> int:
    pairs = enumerate(zip(one, other, strict=False))
    return next((at for at, (a, b) in pairs if a != b), min(len(one), len(other)))
