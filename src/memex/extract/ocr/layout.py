"""The lines that OCR finds, in pixels from the top left, and their reading order."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from statistics import median
from typing import NamedTuple


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


class Word(NamedTuple):
    """Characters `start` to `end` of a line's text lie between `left` and `right`."""

    start: int
    end: int
    left: float
    right: float


@dataclass(frozen=True, slots=True, eq=False)
class Line:
    """`slope` is how far the line descends for each pixel to the right. `words` may be empty."""

    text: str
    box: Box
    confidence: float
    slope: float = 0.0
    words: tuple[Word, ...] = ()
    # What another engine made of it, if this reading replaced that one.
    first_reading: str = ""
    # It seems to be in a script that the engine lacks, however sure the engine is.
    misread: bool = field(default=False, kw_only=True)

    def lowered(self, pixels: int) -> "Line":
        left, top, right, bottom = self.box
        return replace(self, box=Box(left, top + pixels, right, bottom + pixels))


Row = list[Line]
Paragraph = list[Row]

_MAX_DEPTH = 40
_PROSE_CHARS = 25


class Transcript(NamedTuple):
    """Lines joined into one text, and where each of them starts in it."""

    text: str
    starts: dict[Line, int]


class _Placed(NamedTuple):
    """A line, and where it would be if the page were not askew."""

    line: Line
    box: Box


def reading_order(lines: list[Line]) -> list[Paragraph]:
    regions = _regions(_straightened(lines), 0) if lines else ()
    return [paragraph for region in regions for paragraph in _paragraphs(region)]


def row_order(lines: list[Line]) -> list[Paragraph]:
    """Straight across the image, whatever its columns."""
    return list(_paragraphs(_straightened(lines)))


def transcript(paragraphs: Iterable[Paragraph], line_end: str = "\n") -> Transcript:
    text, starts, separator = "", {}, ""
    for paragraph in paragraphs:
        for row in paragraph:
            for line in row:
                starts[line] = len(text) + len(separator)
                text += separator + line.text
                separator = " "
            separator = line_end
        separator = "\n\n"
    return Transcript(text, starts)


def _straightened(lines: list[Line]) -> list[_Placed]:
    slope = median([line.slope for line in lines if line.box.width > 5 * line.box.height] or [0])
    placed = []
    for line in lines:
        box = line.box
        height = max(box.height - abs(line.slope) * box.width, box.height / 10)
        middle = box.middle - slope * (box.left + box.right) / 2
        shift = slope * box.middle
        # Boxes are drawn with a margin, so those of neighbouring lines overlap unless trimmed.
        level = Box(
            box.left + shift, middle - height * 0.3, box.right + shift, middle + height * 0.3
        )
        placed.append(_Placed(line, level))
    return placed


def _regions(items: list[_Placed], depth: int) -> Iterator[list[_Placed]]:
    """Cut at gutters, else between bands that share no gutter, until nothing can be cut."""
    parts = [items] if depth > _MAX_DEPTH else _columns(items)
    if len(parts) == 1 and depth <= _MAX_DEPTH:
        parts = _sections(items)
    if len(parts) == 1:
        yield items
    else:
        for part in parts:
            yield from _regions(part, depth + 1)


def _between_gutters(items: list[_Placed]) -> list[list[_Placed]]:
    gutter = 0.5 * median(item.box.height for item in items)
    strips: list[list[_Placed]] = []
    edge = float("-inf")
    for item in sorted(items, key=lambda item: item.box.left):
        if item.box.left > edge + gutter:
            strips.append([])
        strips[-1].append(item)
        edge = max(edge, item.box.right)
    return strips


def _columns(items: list[_Placed]) -> list[list[_Placed]]:
    first, *strips = _between_gutters(items)
    columns = [first]
    for strip in strips:
        if _share_rows(columns[-1], strip):
            columns[-1] = columns[-1] + strip
        else:
            columns.append(strip)
    return columns


def _share_rows(left: list[_Placed], right: list[_Placed]) -> bool:
    """Whether two strips are cells of the same rows, rather than texts that run side by side."""
    if min(median(len(item.line.text) for item in side) for side in (left, right)) >= _PROSE_CHARS:
        return len(left) == len(right) == 1
    fewer, more = sorted((_rows(left), _rows(right)), key=len)
    paired = sum(any(_level(row[0].box, other[0].box) for other in more) for row in fewer)
    return paired >= 0.8 * len(fewer) and paired >= 0.6 * len(more)


def _sections(items: list[_Placed]) -> list[list[_Placed]]:
    """Runs of rows with a gutter in common, and runs of rows without one."""
    sections: list[list[_Placed]] = []
    for row in _rows(items):
        if (sections and len(_between_gutters(sections[-1] + row)) > 1) or (
            sections and len(_between_gutters(row)) == len(_between_gutters(sections[-1])) == 1
        ):
            sections[-1] += row
        elif sections and len(_between_gutters(sections[-1])) == 1:
            sections.append(_take_column_head(sections[-1], row) + row)
        else:
            sections.append(row)
    return [section for section in sections if section]


def _take_column_head(above: list[_Placed], row: list[_Placed]) -> list[_Placed]:
    """Remove from `above` its last lines, where they begin one of the columns of `row`."""
    head: list[_Placed] = []
    while above and len(_between_gutters([above[-1], *head, *row])) > 1:
        head.insert(0, above.pop())
    return head


def _level(one: Box, other: Box) -> bool:
    return abs(one.middle - other.middle) < 0.7 * min(one.height, other.height)


def _rows(items: list[_Placed]) -> list[list[_Placed]]:
    rows: list[list[_Placed]] = []
    for item in sorted(items, key=lambda item: item.box.middle):
        if rows and _level(rows[-1][0].box, item.box):
            rows[-1].append(item)
        else:
            rows.append([item])
    return [sorted(row, key=lambda item: item.box.left) for row in rows]


def _paragraphs(items: list[_Placed]) -> Iterator[Paragraph]:
    paragraph: Paragraph = []
    bottom = 0.0
    for row in _rows(items):
        box = row[0].box
        if paragraph and box.top - bottom > 2 * box.height:
            yield paragraph
            paragraph = []
        paragraph.append([item.line for item in row])
        bottom = box.bottom
    if paragraph:
        yield paragraph
