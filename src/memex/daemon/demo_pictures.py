"""Draws the demo's screenshots, so that the package carries no image and OCR need not run."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from memex.extract.pixels import picture
from memex.model import Picture

_SIZE = (960, 600)
_WINDOW = (48, 44, 912, 556)
_LEFT, _BASE = 92, 516


def _bars(draw: ImageDraw.ImageDraw, percentages: Sequence[int], top: int, colour: str) -> None:
    step = (_SIZE[0] - 2 * _LEFT) // len(percentages)
    for place, percentage in enumerate(percentages):
        left, height = _LEFT + place * step, (_BASE - top) * percentage // 100
        draw.rounded_rectangle((left, _BASE - height, left + step - 16, _BASE), 6, colour)


def draw_screenshot(
    text: str, colour: str, dark: bool = False, bars: Sequence[int] = ()
) -> Picture:
    """A window on a coloured desktop. The first line is its heading; the font has only ASCII."""
    paper, ink = ("#1d2027", "#e3e6ec") if dark else ("#ffffff", "#22252b")
    image = Image.new("RGB", _SIZE, colour)
    draw = ImageDraw.Draw(image)
    draw.rounded_rectangle(_WINDOW, 18, paper)
    for place, light in enumerate(("#ec6a5e", "#f4bf4f", "#61c554")):
        draw.circle((80 + 28 * place, 74), 8, light)
    heading, *lines = text.splitlines()
    draw.text((_LEFT, 116), heading, colour, ImageFont.load_default(42))
    font, top = ImageFont.load_default(27), 192
    for line in lines:
        draw.text((_LEFT, top), line, ink, font)
        top += 46
    if bars:
        _bars(draw, bars, top + 12, colour)
    return picture(image)
