"""Apple Vision's findings, in this package's terms."""

import re
import time
from collections.abc import Callable

from PIL import Image

from memex.desktop import vision
from memex.errors import TryLater
from memex.extract.ocr.layout import Box, Line
from memex.extract.pixels import png

_LABEL_CONFIDENCE = 0.3
_MAX_LABELS = 8
_QUICKEST = 1
# The accurate level can take minutes to fail. It then rests for this many times as long.
_REST = 10

_failure, _rests_until = "", 0.0


def _recognise(data: bytes, note_gap: Callable[[str], None]) -> list[vision.Observation]:
    """On some Macs the accurate level always fails, and the fast one works."""
    global _failure, _rests_until
    if (began := time.monotonic()) >= _rests_until:
        try:
            return vision.recognise_text(data)
        except TryLater as error:
            now = time.monotonic()
            _failure, _rests_until = str(error), now + _REST * (now - began)
    note_gap(f"{_failure} at its accurate level, so the fast one was used, which misses more")
    return vision.recognise_text(data, fast=True)


def read_lines(
    image: Image.Image, *, note_gap: Callable[[str], None] = lambda gap: None
) -> list[Line]:
    lines = []
    observations = _recognise(png(image, _QUICKEST), note_gap)
    guessed = sum(len(found.text) for found in observations if _is_guess(found))
    lacks_script = guessed > max(10, sum(len(found.text) for found in observations) / 2)
    for found in observations:
        left, width = found.x * image.width, found.width * image.width
        bottom = (1 - found.y) * image.height
        box = Box(left, bottom - found.height * image.height, left + width, bottom)
        slope = -found.rise * image.height / max(1, width)
        # Vision gives 0.3 or 0.5 to much text that it reads well, so all of it is believed.
        lines.append(Line(found.text, box, 1.0, slope, misread=lacks_script and _is_guess(found)))
    return lines


def _is_guess(found: vision.Observation) -> bool:
    """Its lowest confidence is usual for Chinese, Japanese and Korean that it reads well."""
    return found.confidence < 0.4 and not re.search("[\u3040-\ud7af]", found.text)


def labels(image: Image.Image) -> list[str]:
    try:
        confidence = vision.classify(png(image, _QUICKEST))
    except TryLater:
        return []  # The classifier is missing in virtual machines; the text is still worth having.
    likeliest = sorted(confidence, key=confidence.__getitem__, reverse=True)[:_MAX_LABELS]
    return [each.replace("_", " ") for each in likeliest if confidence[each] >= _LABEL_CONFIDENCE]
