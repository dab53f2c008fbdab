"""Read an image of any shape and any way up, with this system's OCR engine."""

import sys
from typing import NamedTuple

from PIL import Image

from memex.extract.ocr import tesseract
from memex.extract.ocr.layout import Line
from memex.extract.ocr.scripts import advice

_LEGIBLE = 0.6
# Engines shrink what they are given, so a scrolling capture is read in overlapping slices.
_MIN_SLICE_HEIGHT = 1600
_SLICE_OVERLAP = 150
_SMALLEST_SIDE = 8


class Reading(NamedTuple):
    """`lines` are placed in the image once it is turned anticlockwise by `turn` degrees."""

    lines: list[Line]
    turn: int = 0
    # Why some of the text is missing, if it is.
    gap: str | None = None


def recognise(image: Image.Image) -> Reading:
    if min(image.size) < _SMALLEST_SIDE:
        return Reading([])
    gaps: list[str] = []
    lines, turn = _read_slices(image, gaps), 0
    for attempt in _turns_to_try(lines):
        turned = _read_slices(image.rotate(attempt, expand=True), gaps)
        if _level_text(turned) > 1.5 * _level_text(lines) + 10:
            lines, turn = turned, attempt
            if _illegible_share(lines) < 0.3:
                break
    misread = [line.text for line in lines if line.misread]
    if misread or _illegible_share(lines) > 0.3:
        gaps.append(advice(misread))
    gap = gaps[0] if gaps else None
    return Reading([line for line in lines if line.confidence >= _LEGIBLE], turn, gap)


def describe(image: Image.Image) -> list[str]:
    """Words for what the image shows, where the system can tell."""
    if not _has_vision():
        return []
    from memex.extract.ocr import apple

    return apple.labels(image)


def _has_vision() -> bool:
    return sys.platform == "darwin"


def _read(image: Image.Image, gaps: list[str]) -> list[Line]:
    if _has_vision():
        from memex.extract.ocr import apple

        return tesseract.reread(image, apple.read_lines(image, note_gap=gaps.append))
    from memex.extract.ocr import rapid

    return tesseract.reread(image, rapid.read_lines(image))


def _read_slices(image: Image.Image, gaps: list[str]) -> list[Line]:
    step = max(_MIN_SLICE_HEIGHT, image.width)
    if image.height <= 2.3 * image.width or image.height <= step:
        return _read(image, gaps)
    lines: list[Line] = []
    for top in range(0, image.height, step):
        start, end = max(0, top - _SLICE_OVERLAP), min(image.height, top + step + _SLICE_OVERLAP)
        part = image.crop((0, start, image.width, end))
        found = (line.lowered(start) for line in _read(part, gaps))
        # A line on the seam may be placed a little differently in the two slices.
        above = [line for line in lines if line.box.bottom > top - _SLICE_OVERLAP]
        lines += [
            line
            for line in found
            if top - 20 <= line.box.middle < top + step
            and not any(_same_place(line, other) for other in above)
        ]
    return lines


def _same_place(one: Line, other: Line) -> bool:
    a, b = one.box, other.box
    return b.top < a.middle < b.bottom and a.left < b.right and b.left < a.right


def _turns_to_try(lines: list[Line]) -> tuple[int, ...]:
    standing = sum(line.box.height for line in lines if line.box.height > 3 * line.box.width)
    lying = sum(line.box.width for line in lines if line.box.width > 3 * line.box.height)
    if standing > lying:
        return (90, 270)
    return (180,) if lying and _illegible_share(lines) > 0.5 else ()


def _level_text(lines: list[Line]) -> int:
    """How many characters were read with confidence in lines that run across."""
    level = (line for line in lines if line.box.width > line.box.height)
    return sum(len(line.text) for line in level if line.confidence > 0.85)


def _illegible_share(lines: list[Line]) -> float:
    """By width, among what is long enough to be text and not an icon."""
    long = [line for line in lines if line.box.width > 3 * line.box.height]
    poor = sum(line.box.width for line in long if line.confidence < 0.8)
    return poor / max(1, sum(line.box.width for line in long))
