"""Finds the signs of each holding with RE2, which looks for a whole table of them in one pass.

A table gives each holding its sure signs, of which one is enough, and its weak ones, of which it
takes two. In RE2, `\\b` and `\\w` know only ASCII, and a bounded repeat costs memory.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

import re2

from memex.text.signs import addresses, computing, phones

# A cap on what RE2 keeps for one table. It only takes what the texts make it need.
_MEMORY = 2 << 20

_TABLES: dict[str, dict[str, tuple[Sequence[str], Sequence[str]]]] = {
    "any": {
        "digit": ([r"\d"], []),
        "email": (computing.EMAIL, []),
        "link": (computing.LINK, []),
        "command": (computing.COMMAND, []),
        "error": (computing.ERROR, computing.WEAK_ERROR),
    },
    "code": {"code": (computing.CODE, computing.WEAK_CODE)},
    "digit": {"address": (addresses.SURE, addresses.WEAK), "number": ([phones.CUE], [])},
}
# Chinese and Japanese are typed with wide digits, and pages are set with special spaces and dashes.
_PLAIN = str.maketrans(
    "０１２３４５６７８９＋－‐‑–−\u00a0\u202f\u3000\r",
    "0123456789+-----   \n",
    "\u200e\u202a\u202c\u202d",
)
_UNUSUAL = frozenset(map(chr, _PLAIN))


@cache
def _compiled(table: str) -> tuple[Any, list[tuple[str, int]]]:
    options = re2.Options()
    options.max_mem, options.never_capture, options.log_errors = _MEMORY, True, False
    signs, meanings = re2.Set.SearchSet(options), []
    for name, (sure, weak) in _TABLES[table].items():
        for weight, patterns in ((2, sure), (1, weak)):
            for pattern in patterns:
                signs.Add(f"(?m){pattern}".encode())
                meanings.append((name, weight))
    signs.Compile()
    return signs, meanings


def _shown(table: str, text: bytes) -> set[str]:
    signs, meanings = _compiled(table)
    weights: dict[str, int] = {}
    for index in signs.Match(text) or ():
        name, weight = meanings[index]
        weights[name] = weights.get(name, 0) + weight
    return {name for name, weight in weights.items() if weight >= 2}


def read_signs(text: str) -> frozenset[str]:
    text = text.replace("\r\n", "\n").strip()
    if "\r" in text or (not text.isascii() and any(each in text for each in _UNUSUAL)):
        text = text.translate(_PLAIN)
    data = text.encode(errors="replace")
    found = _shown("any", data) | _shown("code", data)
    if "digit" in found:
        found |= _shown("digit", data)
    if "number" in found and phones.has_phone(text):
        found.add("phone")
    return frozenset(found - {"digit", "number"})
