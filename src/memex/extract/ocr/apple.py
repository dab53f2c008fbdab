"""Apple Vision's findings, in this package's terms."""

from PIL import Image

from memex.desktop import vision
from memex.errors import Unreadable
from memex.extract.ocr.lines import Box, Line
from memex.extract.pixels import png

_LABEL_CONFIDENCE = 0.3
_MAX_LABELS = 8
_QUICKEST = 1


def read_lines(image: Image.Image) -> list[Line]:
    lines = []
    for found in vision.recognise_text(png(image, _QUICKEST)):
        left, width = found.x * image.width, found.width * image.width
        bottom = (1 - found.y) * image.height
        box = Box(left, bottom - found.height * image.height, left + width, bottom)
        slope = -found.rise * image.height / max(1, width)
        # Vision gives 0.3 or 0.5 to much text that it reads well, so all of it is believed.
        lines.append(Line(found.text, box, 1.0, slope))
    return lines


def labels(image: Image.Image) -> list[str]:
    try:
        confidence = vision.classify(png(image, _QUICKEST))
    except Unreadable:
        return []  # The classifier is missing in virtual machines; the text is still worth having.
    likeliest = sorted(confidence, key=confidence.__getitem__, reverse=True)[:_MAX_LABELS]
    return [each.replace("_", " ") for each in likeliest if confidence[each] >= _LABEL_CONFIDENCE]
