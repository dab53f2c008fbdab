"""Lengths of time: "15m", "1h30m", "2 horas"."""

import re

from memex import clock
from memex.errors import InvalidInput
from memex.text.times.periods import UNIT_LENGTHS
from memex.text.times.words import PLAIN, fold

_LENGTHS = {**UNIT_LENGTHS, "month": 30 * clock.DAY, "year": 365 * clock.DAY}
_MAX_YEARS = 100
_MAX_LENGTH = 100
_NUMBER = r"\d+(?:\.\d+)?"


def parse_duration(text: str, now: int | None = None) -> int:
    """Milliseconds, above zero. A month counts as 30 days and a year as 365."""
    total = _total(text) if len(text) <= _MAX_LENGTH else 0
    if not 0 < total <= _MAX_YEARS * _LENGTHS["year"]:
        raise InvalidInput(
            f"A duration is a number with a unit, above zero and at most {_MAX_YEARS} years. "
            'Try "15m", "2h", "1h30m", "90 minutes", "1 day" or "2 horas".'
        )
    return total


def _total(text: str) -> int:
    """Zero if the text is not a duration."""
    text = re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", fold(text))
    words = [PLAIN.get(word, word) for word in re.findall(rf"{_NUMBER}|[a-z]+|[^\s,]", text)]
    plain = " ".join("1" if word == "a" else word for word in words if word != "and")
    words = re.sub(r"half(?: 1)?", "0.5", plain).split()
    if len(words) % 2:
        return 0
    total = 0
    for amount, unit in zip(words[::2], words[1::2], strict=True):
        if unit not in _LENGTHS or not re.fullmatch(_NUMBER, amount):
            return 0
        total += round(float(amount) * _LENGTHS[unit])
    return total
