"""Edit JSON that may have comments and trailing commas, changing no byte outside the edit."""

import json
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

_GAP = re.compile(r"(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*+"|//[^\r\n]*|/\*.*?\*/', re.DOTALL)
_STRING_OR_LAST_COMMA = re.compile(
    r'"(?:[^"\\]|\\.)*+"|(?<=[^\s,\[{])\s*+,(?=\s*+[\]}])', re.DOTALL
)
_FIRST_INDENT = re.compile(r'^([ \t]+)"', re.MULTILINE)
_decode = json.JSONDecoder().raw_decode


class _Member(NamedTuple):
    name: str
    start: int
    value_start: int
    end: int
    # Where the comma after it is, if there is one.
    comma: int | None


def _blank(match: re.Match[str]) -> str:
    return match[0] if match[0].startswith('"') else re.sub(r"[^\r\n]", " ", match[0])


def _plain(text: str) -> str:
    """Strict JSON with everything at the same offset."""
    return _STRING_OR_LAST_COMMA.sub(_blank, _STRING_OR_COMMENT.sub(_blank, text))


def parse(text: str) -> Any:
    """Raises ValueError. A file with nothing but comments counts as an empty object."""
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def _skip(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _members(text: str, plain: str, opening: int) -> list[_Member]:
    members, at = [], _skip(text, opening + 1)
    while text[at] != "}":
        name, name_end = _decode(plain, at)
        value_start = _skip(text, _skip(text, name_end) + 1)
        end = _decode(plain, value_start)[1]
        after = _skip(text, end)
        comma = after if text[after] == "," else None
        members.append(_Member(name, at, value_start, end, comma))
        at = after if comma is None else _skip(text, comma + 1)
    return members


def _descend(text: str, path: Sequence[str]) -> tuple[int, list[_Member], Sequence[str]]:
    """The deepest object on the way to `path`'s last name: its start, its members, and the rest."""
    plain, opening = _plain(text), _skip(text, 0)
    while True:
        members = _members(text, plain, opening)
        inner = _last_named(members, path[0])
        if len(path) == 1 or not inner or text[inner.value_start] != "{":
            return opening, members, path
        opening, path = inner.value_start, path[1:]


def _last_named(members: Sequence[_Member], name: str) -> _Member | None:
    return next((member for member in reversed(members) if member.name == name), None)


def _line_start(text: str, at: int) -> int:
    return text.rfind("\n", 0, at) + 1


def _indent_at(text: str, at: int) -> str:
    line = text[_line_start(text, at) : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def put(text: str, path: Sequence[str], value: object) -> str:
    """Set a value, making the objects on the way to it."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if _skip(text, 0) == len(text):
        text = (text.rstrip() + newline).lstrip() + "{}" + newline
    step = first[1] if (first := _FIRST_INDENT.search(text)) else "  "
    opening, members, (name, *deeper) = _descend(text, path)
    for inner in reversed(deeper):
        value = {inner: value}

    def written(indent: str) -> str:
        return json.dumps(value, indent=step, ensure_ascii=False).replace("\n", newline + indent)

    if old := _last_named(members, name):
        return text[: old.value_start] + written(_indent_at(text, old.start)) + text[old.end :]
    outer = _indent_at(text, opening)
    last = members[-1] if members else None
    closing = _skip(text, opening + 1 if not last else last.comma + 1 if last.comma else last.end)
    head = text[:closing].rstrip(" \t\r\n")
    is_spread = last and "\n" in text[opening : last.start]
    indent = _indent_at(text, last.start) if last and is_spread else outer + step
    member = f"{newline}{indent}{json.dumps(name)}: {written(indent)}"
    tail = (
        text[len(head) :] if "\n" in text[len(head) : closing] else newline + outer + text[closing:]
    )
    if last and last.comma:
        member += ","
    elif last:
        head = f"{head[: last.end]},{head[last.end :]}"
    return head + member + tail


def remove(text: str, path: Sequence[str]) -> str:
    """Take out a member, however often it is repeated. The comments around it stay."""
    while True:
        _, members, rest = _descend(text, path)
        if len(rest) > 1 or not (member := _last_named(members, rest[0])):
            return text
        if member.comma:
            text = text[: member.comma] + text[member.comma + 1 :]
        before, after = text[: member.start], text[member.end :]
        if not before[_line_start(text, member.start) :].strip() and (
            line_end := re.match(r"[ \t]*\r?\n", after)
        ):
            before, after = before.rstrip(" \t"), after[line_end.end() :]
        if not member.comma and len(members) > 1 and (comma := members[-2].comma):
            before = before[:comma] + before[comma + 1 :]
        text = before + after
