"""A second opinion from Tesseract, where installed, for scripts that the first engine lacks."""

import io
import os
import subprocess
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from statistics import fmean

import regex
from PIL import Image, ImageOps, ImageStat

from memex.extract.ocr.layout import Line
from memex.extract.ocr.scripts import half_known_language

_LANGUAGES = (
    "rus ukr bul srp ell kor ara fas heb tha hin vie ben tam tel kan mal guj pan sin kat hye amh "
    "khm lao mya"
)
_LANGUAGES_AT_ONCE = 8
# Cyrillic letters that look like Latin ones prove nothing: "map" can be read as "тар".
_OTHER_SCRIPT = regex.compile(r"(?V1i)[\p{L}--[\p{Latin}\p{Han}авекмнорстухпг]]|[ơưđạ-ỹ]")
_CUT_UP = regex.compile(r"[\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_SURE = 0.95
_BELIEVABLE = 0.6
# With the pack of another script, Tesseract stays below this.
_RIGHT_PACK = 0.8
_MAX_SECONDS = 60


def reread(image: Image.Image, lines: list[Line]) -> list[Line]:
    """The lines, with doubtful ones replaced where Tesseract finds another script in them."""
    best = {line: line for line in lines}
    doubtful = [
        line
        for line in lines
        if line.misread or (line.confidence < _SURE and line.box.width > 2 * line.box.height)
    ]
    for languages in _rounds(doubtful) if doubtful else ():
        for line, text, confidence in _read(image, doubtful, languages):
            is_first = best[line] is line
            if _is_other_script(line, text, confidence) and (
                is_first or confidence > best[line].confidence
            ):
                best[line] = replace(
                    line,
                    text=text,
                    confidence=confidence,
                    words=(),
                    first_reading=line.text,
                    misread=line.misread and confidence < _RIGHT_PACK,
                )
        doubtful = [
            line for line in doubtful if best[line].misread or best[line].confidence < _RIGHT_PACK
        ]
        if not doubtful:
            break
    return list(best.values())


def _rounds(lines: list[Line]) -> Iterator[str]:
    """The packs to try together. The fewer they are, the less Tesseract mixes their letters."""
    packs = [each for each in _LANGUAGES.split() if each in _installed()]
    hinted = {half_known_language(line.text) for line in lines}
    groups = [[each] for each in packs if each in hinted]
    groups += [
        packs[at : at + _LANGUAGES_AT_ONCE] for at in range(0, len(packs), _LANGUAGES_AT_ONCE)
    ]
    english = ["eng"] if "eng" in _installed() else []
    yield from dict.fromkeys("+".join(group + english) for group in groups)


def _read(
    image: Image.Image, lines: list[Line], languages: str
) -> Iterator[tuple[Line, str, float]]:
    first, *rest = (_dark_on_light(image, line) for line in lines)
    pages = io.BytesIO()
    first.save(pages, "TIFF", save_all=True, append_images=rest)
    options = ("-l", languages, "--psm", "7", "-c", "preserve_interword_spaces=1", "tsv", "txt")
    rows = [row.split("\t") for row in _run("-", "-", *options, data=pages.getvalue()).splitlines()]
    # The table cuts Korean and Thai words into pieces, and only the plain text has their spaces.
    spaced = {"".join(row[0].split()): row[0].split() for row in rows if len(row) == 1}

    words: defaultdict[Line, list[tuple[str, float]]] = defaultdict(list)
    for row in rows:
        if len(row) == 12 and row[0] == "5" and row[11].strip():
            words[lines[int(row[1]) - 1]].append((row[11], float(row[10]) / 100))
    for line, found in words.items():
        pieces, confidences = zip(*found, strict=True)
        text = " ".join(pieces)
        if _CUT_UP.search(text):
            text = " ".join(spaced.get("".join(pieces), pieces))
        # Its packs write a micro sign for the Greek letter, and one Thai vowel as two.
        text = text.replace("\xb5", "\u03bc").replace("\u0e4d\u0e32", "\u0e33")
        yield line, regex.sub("[\u200e\u200f]", "", text), fmean(confidences)


def _is_other_script(line: Line, text: str, confidence: float) -> bool:
    if confidence < (_RIGHT_PACK if half_known_language(line.text) else _BELIEVABLE):
        return False
    is_cyrillic = 2 * len(regex.findall(r"\p{Cyrillic}", text)) > len(text)
    if line.misread and is_cyrillic and confidence >= _RIGHT_PACK:
        return True
    return len(_OTHER_SCRIPT.findall(text)) > len(text) // 25


def _dark_on_light(image: Image.Image, line: Line) -> Image.Image:
    strip = ImageOps.autocontrast(image.crop(line.box).convert("L"))
    if ImageStat.Stat(strip).median[0] < 128:
        strip = ImageOps.invert(strip)
    return ImageOps.expand(ImageOps.scale(strip, 48 / max(1, strip.height)), 10, 255)


@cache
def _installed() -> list[str]:
    return _run("--list-langs").split()


def _run(*arguments: str, data: bytes = b"") -> str:
    """Tesseract's output, or nothing if it is absent or fails: the first reading then stands."""
    # A service that launchd starts has no Homebrew on its path.
    path = os.pathsep.join([*os.get_exec_path(), "/opt/homebrew/bin", "/usr/local/bin"])
    try:
        done = subprocess.run(
            ["tesseract", *arguments],
            input=data,
            capture_output=True,
            timeout=_MAX_SECONDS,
            env={**os.environ, "OMP_THREAD_LIMIT": "1", "PATH": path},
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")
