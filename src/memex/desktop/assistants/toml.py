"""Edit TOML, keeping its comments and layout. The same three functions as `jsonc`.

tomlkit files the comment above a table under the table before it. So whole tables are added and
removed as text where they can be, or that comment would be parted from its table or deleted.
"""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import tomlkit

_BEFORE_HEADER = re.compile(r"^(?=[ \t]*\[[^\[\],\n]+\][ \t]*(?:#.*)?\r?$|[ \t]*\[\[\w)", re.M)
_CLOSING_COMMENTS = re.compile(r"(?:^[ \t]*#.*\n?(?:[ \t\r]*\n)*)+\Z", re.M)


def parse(text: str) -> Any:
    """Raises ValueError."""
    return tomllib.loads(text)


def _like(original: str, text: str) -> str:
    return text.replace("\r\n", "\n").replace("\n", "\r\n") if "\r\n" in original else text


def _inside(table: Any, path: Sequence[str]) -> Any:
    return reduce(lambda outer, name: outer.get(name, {}), path, table)


def _assign(table: Any, name: str, value: object) -> None:
    """Only what differs is touched, so that the comments beside the rest stay."""
    if not isinstance(value, dict):
        if table.get(name) != value:
            table[name] = value
        return
    if not isinstance(table.get(name), dict):
        table[name] = tomlkit.inline_table()
    for stale in [key for key in table[name] if key not in value]:
        del table[name][stale]
    for key, inner in value.items():
        _assign(table[name], key, inner)


def put(text: str, path: Sequence[str], value: object) -> str:
    nested: Any = reduce(lambda inner, name: {name: inner}, path[::-1], value)
    table = tomlkit.dumps(nested)
    gap = "" if not text.strip() else "\n" if text.endswith("\n") else "\n\n"
    with suppress(ValueError):  # The table exists, or its parent is written inline.
        parse(appended := _like(text, text + gap + table))
        if not _inside(parse(text), path):
            return appended
    document = tomlkit.parse(text)
    _assign(_inside(document, path[:-1]), path[-1], value)
    return _like(text, tomlkit.dumps(document))


def _without_table(section: str, path: Sequence[str]) -> str:
    with suppress(ValueError):
        header = parse(section.partition("\n")[0] + "\n")
        if section.lstrip().startswith("[") and path[-1] in _inside(header, path[:-1]):
            return found[0] if (found := _CLOSING_COMMENTS.search(section)) else ""
    return section


def remove(text: str, path: Sequence[str]) -> str:
    text = "".join(_without_table(section, path) for section in _BEFORE_HEADER.split(text))
    document = tomlkit.parse(text)
    if path[-1] not in _inside(document, path[:-1]):
        return text
    del _inside(document, path[:-1])[path[-1]]
    return _like(text, tomlkit.dumps(document))
