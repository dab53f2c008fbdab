"""Read an image: its text, its colours, and copies with the secrets painted out."""

import time

from PIL import Image

from memex.errors import Unreadable
from memex.extract import pixels
from memex.extract.colours import dominant_colours
from memex.extract.draft import NO_TEXT, NOT_READ_YET, Draft, past_ocr_limit
from memex.extract.limits import MAX_IMAGE_BYTES, MAX_OCR_PAGES, MAX_OCR_SECONDS, MB
from memex.extract.ocr.engine import describe, recognise
from memex.extract.ocr.redaction import find_secrets, kinds_of, paint_out, redacted_text
from memex.extract.source import Source
from memex.model import Extracted
from memex.privacy.secrets import SecretFilter


def extract_image(data: bytes, secrets: SecretFilter, *, thorough: bool = True) -> Extracted:
    """The text and the picture are both free of the secrets found. Raises `Unreadable`.

    Without `thorough`, a TIFF's later pages are left out and `wants_ocr` is set.
    """
    original = pixels.open_image(data)
    mime_type = _mime_type(original)
    size, has_pages = original.size, original.format == "TIFF" and original.is_animated  # type: ignore[attr-defined]
    image = pixels.decode(original)
    width, height = sorted(size, reverse=image.width > image.height)
    colours = dominant_colours(image)

    draft = Draft()
    image = _read_page(image, secrets, draft, 1 if has_pages else None)
    if has_pages and thorough:
        _read_later_pages(data, secrets, draft)
    elif has_pages:
        draft.note_gap(NOT_READ_YET)
    if draft.empty and draft.is_whole and pixels.is_marks_on_a_ground(image):
        draft.note_gap(NO_TEXT)
    labels = describe(pixels.shrunk(image, pixels.PREVIEW_SIDE))

    extracted = draft.finish("image")
    extracted.wants_ocr = has_pages and not thorough
    extracted.picture = pixels.picture(image)
    extracted.summary = _summary(labels, [colour.name for colour in colours])
    extracted.metadata = {
        "mimeType": mime_type,
        "width": width,
        "height": height,
        "colors": [colour.hex for colour in colours],
        **({"labels": labels} if labels else {}),
    }
    return extracted


def _read_page(
    image: Image.Image, secrets: SecretFilter, draft: Draft, page: int | None
) -> Image.Image:
    """Add its text to `draft`, and return it with its secrets painted out."""
    reading = recognise(image)
    found = find_secrets(reading.lines, secrets)
    draft.add(redacted_text(reading.lines, found), page=page)
    draft.redacted += kinds_of(reading.lines, found)
    draft.note_gap(reading.gap)
    upright = image.rotate(reading.turn, expand=True) if reading.turn else image
    paint_out(upright, found)
    return upright.rotate(-reading.turn, expand=True) if reading.turn else upright


def _read_later_pages(data: bytes, secrets: SecretFilter, draft: Draft) -> None:
    deadline = time.monotonic() + MAX_OCR_SECONDS
    try:
        for number, page in enumerate(pixels.later_pages(data), 2):
            if number > MAX_OCR_PAGES or time.monotonic() > deadline:
                draft.note_gap(past_ocr_limit(number - 1))
                break
            _read_page(page, secrets, draft, number)
    except Unreadable as error:
        draft.note_gap(f"its last pages were not read: {error}")


def _mime_type(image: Image.Image) -> str:
    # Phones write JPEGs with a second picture inside, which Pillow calls MPO.
    name = (image.format or "").lower()
    return "image/" + {"mpo": "jpeg", "heif": "heic"}.get(name, name)


def _summary(labels: list[str], colours: list[str]) -> str:
    shows = f"Shows: {', '.join(labels)}. " if labels else ""
    return f"{shows}Colours: {', '.join(colours)}."


def read(source: Source) -> Extracted:
    """An image file."""
    if source.size > MAX_IMAGE_BYTES:
        raise Unreadable(f"the image is larger than the limit of {MAX_IMAGE_BYTES // MB} MB")
    return extract_image(source.head(MAX_IMAGE_BYTES), source.secrets, thorough=source.thorough)
