import io
import random
import string
import subprocess
import sys

import pytest
from PIL import Image, ImageFont

from memex.errors import Unreadable
from memex.extract import pixels
from memex.extract.images import extract_image
from memex.extract.ocr.engine import recognise
from memex.privacy.secrets import SecretFilter
from tests.support import needs
from tests.support.documents import draw_text, encoded, text_image

BODY = "".join(random.Random(4).choices(string.ascii_letters + string.digits, k=64))
TOKEN = "gh" + "p_" + BODY[:36]
KEY_EDGE = "-----{} RSA PRIVATE" + " KEY-----"


def extract(data):
    return extract_image(data, SecretFilter())


def preview(extracted):
    return Image.open(io.BytesIO(extracted.picture.preview))


def test_text_size_and_colours():
    image = draw_text(["Ferry at 9:40", "Gate 12"], background="#1040c0", ink="white")
    extracted = extract(encoded(image))
    assert (extracted.text, extracted.status) == ("Ferry at 9:40\nGate 12", "ready")
    assert (extracted.metadata["width"], extracted.metadata["height"]) == image.size
    assert extracted.metadata["colors"][0] == "#1040c0"
    assert "Colours: blue" in extracted.summary


@pytest.mark.parametrize(
    ("secret_lines", "turn"),
    [
        ([f"export TOKEN={TOKEN}"], 0),
        ([f"we pushed it using {TOKEN[:18]}", TOKEN[18:]], 0),
        ([KEY_EDGE.format("BEGIN"), BODY, BODY[::-1], KEY_EDGE.format("END")], 0),
        ([f"export TOKEN={TOKEN}"], 90),
    ],
    ids=["plain", "wrapped", "multi-line", "sideways"],
)
def test_secrets_leave_both_the_text_and_the_pixels(secret_lines, turn):
    image = draw_text(["Deploy notes", *secret_lines, "Restart afterwards"])
    extracted = extract(encoded(image.rotate(turn, expand=True)))
    shown = " ".join(line.text for line in recognise(preview(extracted).convert("RGB")).lines)
    assert "[REDACTED" in extracted.text
    for text in (extracted.text, shown):
        assert "Deploy notes" in text and "Restart afterwards" in text
        assert not any(BODY[at : at + 5] in text for at in range(60))


def test_exif_is_obeyed_and_then_dropped():
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "Camera maker"})
    upright = draw_text(["Parking level 3"])
    extracted = extract(encoded(upright.rotate(90, expand=True), "JPEG", exif=exif))
    assert extracted.text == "Parking level 3"
    assert preview(extracted).size == upright.size
    assert not preview(extracted).getexif()


def test_an_upside_down_image():
    lines = ["The meeting has moved to Thursday", "Bring the signed agreement"]
    assert extract(encoded(draw_text(lines).rotate(180))).text == "\n".join(lines)


def test_light_text_on_a_transparent_ground():
    image = draw_text(["Night market"], background="black", ink="white")
    image.putalpha(image.convert("L"))
    assert extract(encoded(image, "WEBP", lossless=True)).text == "Night market"


def test_a_tall_image_has_each_line_once():
    lines = [f"Entry {number}" for number in range(100, 145)]
    assert extract(text_image(lines)).text.splitlines() == lines


def test_a_noisy_preview_fits_the_limits():
    noise = Image.frombytes("RGB", (1700, 1200), random.Random(0).randbytes(1700 * 1200 * 3))
    picture = pixels.picture(noise)
    assert len(picture.preview) <= pixels.PREVIEW_BYTES
    assert max(Image.open(io.BytesIO(picture.thumbnail)).size) == pixels.THUMBNAIL_SIDE


def test_too_many_pixels():
    with pytest.raises(Unreadable, match="60 megapixels"):
        extract(encoded(Image.new("1", (9000, 9000))))


@pytest.mark.skipif(sys.platform == "darwin", reason="Vision reads Cyrillic itself")
def test_tesseract_reads_what_rapidocr_lacks():
    if b"rus" not in subprocess.check_output([needs.program("tesseract"), "--list-langs"]):
        needs.missing("Tesseract's Russian pack is not installed")
    try:
        font = ImageFont.truetype("DejaVuSans.ttf", 26)
    except OSError:
        needs.missing("the DejaVu fonts are not installed")
    lines = ["Поезд отправляется в девять", "Platform map"]
    assert extract(text_image(lines, font=font)).text.splitlines() == lines
