import io
import random
import string
import subprocess
import sys

import pytest
from PIL import Image, ImageDraw, ImageFont

from memex.errors import Unreadable
from memex.extract import images, pixels
from memex.extract.images import extract_image
from memex.extract.ocr import tesseract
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


@pytest.mark.parametrize("words", ["The parcel is with the porter", "Paid"])
def test_a_few_words_on_an_empty_page(words):
    page = Image.new("RGB", (1240, 1754), "white")
    page.paste(draw_text([words], font=ImageFont.load_default(22)), (100, 100))
    assert extract(encoded(page)).text == words


def fax(*pages, **options):
    first, *rest = (draw_text([page]).convert("L") for page in pages)
    return encoded(first, "TIFF", save_all=True, append_images=rest, **options)


@pytest.mark.parametrize("big", [False, True])
def test_every_page_of_a_tiff(read, big):
    data = fax("Cover", "", f"Use {TOKEN}", "Signed in Leith", big_tiff=big)
    assert read("a.tif", data, thorough=False).wants_ocr
    extracted = read("a.tif", data)
    assert (extracted.status, extracted.wants_ocr) == ("ready", False)
    assert [mark.page for mark in extracted.marks] == [1, 3, 4]
    assert extracted.text.endswith("Signed in Leith") and BODY[:5] not in extracted.text


def test_a_tiff_that_is_cut_or_too_long_says_so(monkeypatch):
    data = fax("Cover", "Terms", "Signed")
    cut = extract(data[:-3000])
    assert cut.text == "Cover\n\nTerms" and "truncated" in cut.reason
    monkeypatch.setattr(images, "MAX_OCR_PAGES", 2)
    assert "first 2 scanned pages" in extract(data).reason


def test_a_fax_is_stretched_to_its_true_shape():
    page = draw_text(["Delivery on Monday"], font=ImageFont.load_default(34))
    squat = page.resize((page.width, page.height // 2)).convert("1", dither=Image.Dither.NONE)
    extracted = extract(encoded(squat, "TIFF", dpi=(200, 100), compression="group4"))
    assert (extracted.text, preview(extracted).size) == ("Delivery on Monday", page.size)


def test_a_photograph_needs_no_words_but_a_page_does():
    sky = Image.linear_gradient("L").convert("RGB")
    page = Image.new("RGB", (400, 300), "white")
    assert [extract(encoded(each)).status for each in (sky, page)] == ["ready", "ready"]
    ImageDraw.Draw(page).line([(20, 280), (150, 30), (380, 200)], "black", 3)
    sketch = extract(encoded(page))
    assert (sketch.status, sketch.reason) == ("partial", "no text was found in it")


on_linux = pytest.mark.skipif(sys.platform == "darwin", reason="Vision has other scripts")
GREEK = ["Το πλοίο φεύγει στις εννέα", "Καλό ταξίδι"]


def in_dejavu(lines):
    try:
        return text_image(lines, font=ImageFont.truetype("DejaVuSans.ttf", 26))
    except OSError:
        needs.missing("the DejaVu fonts are not installed")


def need_pack(pack):
    if pack not in subprocess.getoutput(f"{needs.program('tesseract')} --list-langs").split():
        needs.missing(f"Tesseract's pack {pack} is not installed")


@on_linux
@pytest.mark.parametrize(
    ("pack", "lines"),
    [
        ("rus", ["Поезд отправляется в девять", "Platform map"]),
        ("rus", ["Москва, касса номер 3"]),
        ("ell", GREEK),
    ],
)
def test_tesseract_reads_what_rapidocr_lacks(pack, lines):
    need_pack(pack)
    extracted = extract(in_dejavu(lines))
    assert (extracted.text.splitlines(), extracted.status) == (lines, "ready")


@on_linux
@pytest.mark.parametrize(
    ("lines", "fix"),
    [
        (GREEK, "apt install tesseract-ocr-ell"),
        (["Đơn hàng của bạn đã được gửi"], "apt install tesseract-ocr-vie"),
        (["הפגישה נדחתה למחר בבוקר"], "-heb"),
        (["The meeting has moved again", "Встреча в четверг", "Bring the signed papers"], "-rus"),
    ],
)
def test_a_script_without_its_pack_is_partial_with_the_fix(monkeypatch, lines, fix):
    monkeypatch.setattr(tesseract, "_installed", lambda: ["eng"])
    extracted = extract(in_dejavu(lines))
    assert extracted.status == "partial" and fix in extracted.reason


@on_linux
def test_the_pack_of_another_script_is_not_believed(monkeypatch):
    need_pack("rus")
    monkeypatch.setattr(tesseract, "_installed", lambda: ["eng", "rus"])
    assert "Greek" in extract(in_dejavu(GREEK)).reason


def test_greek_symbols_are_not_greek_text():
    assert extract(in_dejavu(["The angle α is 2π over λ"])).status == "ready"
