"""Decode an image within the limits, and encode the copies that are kept."""

import io
import itertools
import math
import struct
import warnings
from collections.abc import Iterator

import pi_heif
from PIL import ExifTags, Image, ImageOps, ImageStat

from memex.errors import Unreadable
from memex.extract.limits import MAX_IMAGE_PIXELS
from memex.model import Picture

PREVIEW_SIDE = 1568
PREVIEW_BYTES = 700_000
THUMBNAIL_SIDE = 320

# Pillow knows more formats, some of which it hands to outside programs.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF")
_TOO_LARGE = f"the image is larger than the limit of {MAX_IMAGE_PIXELS // 10**6} megapixels"
_DAMAGE = (OSError, ValueError, SyntaxError, EOFError, RuntimeError, struct.error)

pi_heif.register_heif_opener()


def open_image(data: bytes) -> Image.Image:
    """The image with its header read, but its pixels not yet decoded."""
    if not data:
        raise Unreadable("the image is empty")
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            return Image.open(io.BytesIO(data), formats=[f for f in _FORMATS if _can_open(f)])
    except Image.DecompressionBombError as error:
        raise Unreadable(_TOO_LARGE) from error
    except _DAMAGE as error:
        raise Unreadable("the image is damaged, truncated or in an unknown format") from error


def decode(image: Image.Image) -> Image.Image:
    """The first frame in RGB, the right way up and without metadata. It closes `image`."""
    if image.width * image.height > MAX_IMAGE_PIXELS:
        image.draft(None, (image.width // 2, image.height // 2))  # Only JPEG can do this.
    if image.width * image.height > MAX_IMAGE_PIXELS:
        raise Unreadable(_TOO_LARGE)
    try:
        image = _with_square_pixels(image)
        ImageOps.exif_transpose(image, in_place=True)
        return _flattened(image)
    except _DAMAGE as error:
        raise Unreadable("the image is truncated or damaged") from error
    finally:
        image.close()


def _with_square_pixels(image: Image.Image) -> Image.Image:
    """A fax has half as many dots to the inch down the page as across it."""
    across, down = image.info.get("dpi", (1, 1))
    if image.format == "TIFF" and 1.5 * down < across < 4.5 * down:
        return image.resize((image.width, round(image.height * across / down)))
    return image


def later_pages(data: bytes) -> Iterator[Image.Image]:
    """A TIFF's pages after the first, without its thumbnails. Raises `Unreadable`."""
    for index in itertools.count(1):
        image = open_image(data)
        try:
            with warnings.catch_warnings(action="ignore"):
                image.seek(index)
        except EOFError:
            return
        except (*_DAMAGE, TypeError, Image.DecompressionBombError) as error:
            raise Unreadable("the image is truncated or damaged") from error
        if not image.getexif().get(ExifTags.Base.NewSubfileType, 0) & 1:
            yield decode(image)


def is_marks_on_a_ground(image: Image.Image) -> bool:
    """Like a page, a screen or a drawing; unlike a photograph, or a blank."""
    grey = shrunk(image, PREVIEW_SIDE).convert("L")
    ground, counts = int(ImageStat.Stat(grey).median[0]), grey.histogram()
    near, not_far = (sum(counts[max(0, ground - by) : ground + by + 1]) for by in (10, 60))
    return near > 0.7 * sum(counts) and not_far < sum(counts)


def picture(image: Image.Image) -> Picture:
    preview = shrunk(image, PREVIEW_SIDE)
    thumbnail = png(shrunk(preview, THUMBNAIL_SIDE))
    data = png(preview)
    while len(data) > PREVIEW_BYTES:
        data = png(preview.quantize(method=Image.Quantize.FASTOCTREE))
        excess = len(data) / PREVIEW_BYTES
        preview = shrunk(preview, int(max(preview.size) * 0.95 / math.sqrt(max(1, excess))))
    return Picture(data, thumbnail)


def shrunk(image: Image.Image, longest_side: int) -> Image.Image:
    scale = longest_side / max(image.size)
    if scale >= 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return image.resize(size, Image.Resampling.LANCZOS, reducing_gap=2)


def _can_open(format_name: str) -> bool:
    Image.init()
    return format_name in Image.OPEN


def _flattened(image: Image.Image) -> Image.Image:
    if image.mode.startswith("I"):  # Converting 16-bit grey would clip it to white.
        image = image.point(lambda value: value / 256).convert("L")
    if not image.has_transparency_data:
        flat = Image.new("RGB", image.size)
        flat.paste(image)
        return flat
    if image.mode != "RGBA":
        image = image.convert("RGBA")
    flat = Image.new("RGB", image.size, "#202020" if _is_light_ink(image) else "white")
    flat.paste(image, mask=image)
    return flat


def _is_light_ink(image: Image.Image) -> bool:
    """Whether it is light marks on a transparent ground, which white would swallow."""
    sample = image.resize((128, 128), Image.Resampling.NEAREST)
    ink = ImageStat.Stat(sample.convert("L"), sample.getchannel("A"))
    return 0 < ink.count[0] < sample.width * sample.height / 2 and ink.mean[0] > 200


def png(image: Image.Image, compression: int = 6) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_level=compression)
    return buffer.getvalue()
