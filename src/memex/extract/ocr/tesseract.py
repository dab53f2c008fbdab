"""A second opinion from Tesseract, where installed, for scripts that RapidOCR lacks."""

import io
import os
import subprocess
from collections import defaultdict
from dataclasses import replace
from functools import cache
from statistics import fmean

import regex
from PIL import Image, ImageOps, ImageStat

from memex.extract.ocr.layout import Line

_LANGUAGES = (
    "rus ukr bul srp kor ara fas heb tha hin ben tam tel kan mal guj pan sin kat hye amh khm lao "
    "mya ell vie"
)
_MAX_LANGUAGES = 8
# Cyrillic letters that look like Latin ones prove nothing: "map" can be read as "тар".
_OTHER_SCRIPT = regex.compile(r"(?V1i)[\p{L}--[\p{Latin}\p{Han}авекмнорстухпг]]|[ơưạ-ỹ]")
_SURE = 0.95
_BELIEVABLE = 0.6
_MAX_SECONDS = 60


def reread(image: Image.Image, lines: list[Line]) -> list[Line]:
    """The lines, with doubtful ones replaced where Tesseract finds another script in them."""
    doubtful = [
        line for line in lines if line.confidence < _SURE and line.box.width > 2 * line.box.height
    ]
    if not doubtful or not _languages():
        return lines
    first, *rest = (_dark_on_light(image, line) for line in doubtful)
    pages = io.BytesIO()
    first.save(pages, "TIFF", save_all=True, append_images=rest)
    table = _run("-", "-", "-l", _languages(), "--psm", "7", "tsv", data=pages.getvalue())

    words: defaultdict[Line, list[tuple[str, float]]] = defaultdict(list)
    for row in (row.split("\t") for row in table.splitlines()):
        if len(row) == 12 and row[0] == "5" and row[11].strip():
            words[doubtful[int(row[1]) - 1]].append((row[11], float(row[10]) / 100))
    return [_better(line, words[line]) if line in words else line for line in lines]


def _better(line: Line, words: list[tuple[str, float]]) -> Line:
    text = " ".join(word for word, _ in words)
    confidence = fmean(confidence for _, confidence in words)
    if confidence < _BELIEVABLE or len(_OTHER_SCRIPT.findall(text)) < 1 + len(text) // 25:
        return line
    return replace(line, text=text, confidence=confidence, words=(), first_reading=line.text)


def _dark_on_light(image: Image.Image, line: Line) -> Image.Image:
    strip = ImageOps.autocontrast(image.crop(line.box).convert("L"))
    if ImageStat.Stat(strip).median[0] < 128:
        strip = ImageOps.invert(strip)
    return ImageOps.expand(ImageOps.scale(strip, 48 / max(1, strip.height)), 10, 255)


@cache
def _languages() -> str:
    installed = _run("--list-langs").split()
    wanted = [each for each in _LANGUAGES.split() if each in installed][:_MAX_LANGUAGES]
    return "+".join([*wanted, "eng"] if wanted and "eng" in installed else wanted)


def _run(*arguments: str, data: bytes = b"") -> str:
    """Tesseract's output, or nothing if it is absent or fails: the first reading then stands."""
    try:
        done = subprocess.run(
            ["tesseract", *arguments],
            input=data,
            capture_output=True,
            timeout=_MAX_SECONDS,
            env={**os.environ, "OMP_THREAD_LIMIT": "1"},
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")
