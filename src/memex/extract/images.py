"""Read an image: its text, its colours, and copies with the secrets painted out."""

from PIL import Image

from memex.errors import Unreadable
from memex.extract import pixels
from memex.extract.colours import dominant_colours
from memex.extract.draft import Draft
from memex.extract.limits import MAX_IMAGE_BYTES, MB
from memex.extract.ocr.engine import describe, recognise
from memex.extract.ocr.redaction import find_secrets, paint_out, redacted_text
from memex.extract.source import Source
from memex.model import Extracted
from memex.privacy.secrets import SecretFilter


def extract_image(data: bytes, secrets: SecretFilter) -> Extracted:
    """The text and the picture are both free of the secrets found. Raises `Unreadable`."""
    original = pixels.open_image(data)
    mime_type = _mime_type(original)
    size, has_pages = original.size, original.format == "TIFF" and original.is_animated  # type: ignore[attr-defined]
    image = pixels.decode(original)
    width, height = sorted(size, reverse=image.width > image.height)
    colours = dominant_colours(image)

    reading = recognise(image)
    found = find_secrets(reading.lines, secrets)
    if reading.turn:
        upright = image.rotate(reading.turn, expand=True)
        paint_out(upright, found)
        image = upright.rotate(-reading.turn, expand=True)
    else:
        paint_out(image, found)
    labels = describe(pixels.shrunk(image, pixels.PREVIEW_SIDE))

    draft = Draft()
    draft.add(redacted_text(reading.lines, found))
    draft.note_gap(reading.gap)
    if has_pages:
        draft.note_gap("only the first page of a TIFF is read")
    extracted = draft.finish("image")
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
    return extract_image(source.head(MAX_IMAGE_BYTES), source.secrets)
