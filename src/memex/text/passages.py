"""Cuts a text into passages of about 200 words, the unit that is ranked and returned."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

from memex.model import Mark

MAX_PASSAGE_CHARS = 2000
_USUAL_CHARS = 1500
_LEAST_CHARS = 700
_RECORDING_SECONDS = 90
# Places to cut, best first.
_BREAKS = (("\n\n",), (".\n", "。\n"), ("\n",), (". ", "。", "? ", "! ", "। "), (" ", "，", "、"))


def _cut(text: str, start: int) -> int:
    low, high = start + _LEAST_CHARS, start + _USUAL_CHARS
    for breaks in _BREAKS:
        place, size = max((text.rfind(mark, low, high), len(mark)) for mark in breaks)
        if place >= 0:
            return place + size
    return high


def _section_ends(length: int, marks: Sequence[Mark]) -> Iterator[int]:
    """A passage never spans two pages, nor more than a short stretch of a recording."""
    began = 0
    for mark in marks:
        if mark.seconds is None or mark.seconds - began >= _RECORDING_SECONDS:
            began = mark.seconds or 0
            if 0 < mark.offset < length:
                yield mark.offset
    yield length


def split_passages(text: str, marks: Sequence[Mark] = ()) -> list[tuple[int, int]]:
    """The start and end of each passage. They cover the text, and there is always one."""
    spans = []
    start = 0
    for end in _section_ends(len(text), marks):
        while end - start > MAX_PASSAGE_CHARS:
            cut = _cut(text, start)
            spans.append((start, cut))
            start = cut
        if end > start:
            spans.append((start, end))
            start = end
    return spans or [(0, 0)]


def mark_at(marks: Sequence[Mark], offset: int) -> Mark | None:
    index = bisect_right(marks, offset, key=lambda mark: mark.offset)
    return marks[index - 1] if index else None
