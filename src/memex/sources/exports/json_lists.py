"""Reads a JSON list of any length one object at a time, and goes on past a broken one.

Streaming parsers stop for good at the first syntax error, and would lose all that follows it.
"""

import json
import re
from collections.abc import Iterator
from typing import TextIO

from memex.errors import InvalidInput
from memex.sources.exports.fields import Row

MAX_RECORD_CHARS = 64_000_000
_CHUNK_CHARS = 1 << 20
# A token that the buffer's end cuts in two is reported no further back than this.
_LONGEST_TOKEN = 16
_NEXT_VALUE = re.compile(r"[^\s,\x1a]")
# Inside a string, the quote would be escaped.
_NEXT_OBJECT = re.compile(r'\{\s*(?:"|\Z)')
_decode = json.JSONDecoder(strict=False).raw_decode


class _Window:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self.text, self.at = stream.read(_CHUNK_CHARS), 0

    def _extend(self) -> bool:
        """At least doubles what is left, so that a long record is parsed only a few times."""
        rest = self.text[self.at :]
        more = self._stream.read(max(_CHUNK_CHARS, len(rest)))
        self.text, self.at = rest + more, 0
        return bool(more)

    def seek(self, pattern: re.Pattern[str]) -> str:
        """Moves to the next match and gives it; "" at the end of the file."""
        while not (found := pattern.search(self.text, self.at)):
            self.at = len(self.text)
            if not self._extend():
                return ""
        self.at = found.start()
        return found[0]

    def value(self) -> object:
        while True:
            try:
                value, self.at = _decode(self.text, self.at)
                return value
            except json.JSONDecodeError as error:
                is_at_end = error.pos > len(self.text) - _LONGEST_TOKEN
                if not (is_at_end or error.msg.startswith("Unterminated")):
                    raise InvalidInput(f"not valid JSON ({error.msg})") from None
            except (RecursionError, ValueError):
                raise InvalidInput("nested too deeply, or a number is too long") from None
            if len(self.text) - self.at > MAX_RECORD_CHARS:
                raise InvalidInput(f"longer than the limit of {MAX_RECORD_CHARS:,} characters")
            if not self._extend():
                raise InvalidInput("not valid JSON, or the file was cut short here")


def objects(stream: TextIO, *, noun: str, key: str, under: str = "") -> Iterator[Row]:
    """Of the list that the file is, or that it has `under` that name; or one object a line.

    After a broken one, reading resumes at the next object that has this `key`.
    """
    window = _Window(stream)
    before_the_list = rf'\s*\[|(?:(?!"{key}"\s*:).)*?"{under}"\s*:\s*\['
    opening = re.match(before_the_list, window.text, re.DOTALL | re.IGNORECASE)
    window.at = opening.end() if opening else 0
    number, is_lost = 0, False
    while (first := window.seek(_NEXT_OBJECT if is_lost else _NEXT_VALUE)) not in ("", "]"):
        try:
            value = window.value()
        except InvalidInput as error:
            value = error
            window.at += 1
        if is_lost and not (isinstance(value, dict) and key in value):
            continue
        number, is_lost = number + 1, isinstance(value, InvalidInput)
        if not (is_lost or isinstance(value, dict)):
            value, is_lost = InvalidInput("it must be a JSON object"), isinstance(value, str)
        yield Row(f"{noun} {number}", value)
    if opening and not (first or is_lost):
        yield Row(f"{noun} {number + 1}", InvalidInput("the file was cut short here"))
