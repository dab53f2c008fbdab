"""What an OCR engine finds. Positions are pixels from the top left."""

from dataclasses import dataclass, replace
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

    def lowered(self, pixels: int) -> "Line":
        left, top, right, bottom = self.box
        return replace(self, box=Box(left, top + pixels, right, bottom + pixels))
