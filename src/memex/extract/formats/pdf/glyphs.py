"""Read lines from where their glyphs stand, where PDFium's own order or spacing is wrong.

It spells some right-to-left words backwards, and takes letter-spacing for spaces.
"""

import ctypes
import math
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from statistics import median

import pypdfium2 as pdfium
from pypdfium2 import raw

_RIGHT_TO_LEFT = re.compile("[\u05d0-\u05f2\u0620-\u064a\u066e-\u06d3\u0710-\u07a5\ufb1d-\ufefc]")
_LINES = re.compile(r"[^\r\n]+")
# Kerning keeps some pairs together: "WA Y S".
_SPACED = re.compile(r"(?<!\S)(?:\S{1,2}\s+){2,}\S{1,2}(?!\S)")
# These are in ems.
_WORD_GAP, _BEARING, _LEAST_TRACKING, _MOST_TRACKING = 0.17, 0.08, 0.1, 1.0

# These match a line's `_direction`s. Latin words and numbers run from the left in any line.
_FROM_LEFT = re.compile(r"(?:N*L(?:[^R]*[LN])?|T?N+(?:SN+)*)T?")
_FROM_RIGHT = re.compile(r"R(?:[^L]*R)?")
_DIRECTIONS = {"R": "R", "AL": "R", "L": "L", "EN": "N", "AN": "N", "CS": "S", "ES": "S", "ET": "T"}
# PDFium mirrors some brackets and not others, so their neighbours have to tell.
_FACING_BACK = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=\S)[(\[](?=[\s.,:;!?،؛؟]|$)")
_MIRRORED = dict(zip("()[]", ")(][", strict=True))


@dataclass(slots=True)
class _Glyph:
    """Measured along its baseline. `start` is the pen's place, and `middle` the ink's."""

    text: str
    start: float
    middle: float
    end: float
    baseline: float
    size: float


def text_as_set(layer: pdfium.PdfTextPage) -> str:
    text: str = layer.get_text_range(errors="replace")
    right_to_left = len(_RIGHT_TO_LEFT.findall(text))
    is_rtl_page = right_to_left > 0 and 2 * right_to_left > sum(map(str.isalpha, text))
    lines: list[str | list[_Glyph]] = []
    for line in _LINES.finditer(text):
        if not (right_to_left and _RIGHT_TO_LEFT.search(line[0])):
            lines.append(_unspaced(layer, line))
        elif glyphs := list(_glyphs(layer, text, *line.span())):
            # PDFium breaks a line at its vowel marks.
            if lines and isinstance(last := lines[-1], list) and _is_level(last, glyphs):
                last += glyphs
            else:
                lines.append(glyphs)
    return "\n".join(
        line if isinstance(line, str) else _in_reading_order(line, is_rtl_page) for line in lines
    )


def _glyphs(layer: pdfium.PdfTextPage, text: str, start: int, end: int) -> Iterator[_Glyph]:
    """One for each character, without the spaces that PDFium made up."""
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    place = len(text[:start].encode("utf-16-le")) // 2
    for character in text[start:end]:
        index = raw.FPDFText_GetCharIndexFromTextIndex(layer, place)
        place += 1 + (character > "\uffff")
        left, bottom, right, top = layer.get_charbox(index, loose=True)
        if character.isspace() and left == right:
            continue
        raw.FPDFText_GetCharOrigin(layer, index, x, y)
        raw.FPDFText_GetMatrix(layer, index, matrix)
        scale = math.hypot(matrix.a, matrix.b) or 1
        # The text that OCR programs lay over a right-to-left scan is mirrored.
        is_mirrored = matrix.a * matrix.d < matrix.b * matrix.c
        across, up = (each / (-scale if is_mirrored else scale) for each in (matrix.a, matrix.b))
        edges = [a * across + b * up for a in (left, right) for b in (bottom, top)]
        yield _Glyph(
            character,
            start=min(edges) if is_mirrored else x.value * across + y.value * up,
            middle=sum(edges) / 4,
            end=max(edges),
            baseline=y.value * across - x.value * up,
            size=abs(raw.FPDFText_GetFontSize(layer, index)) * scale or 1,
        )


def _gaps(glyphs: list[_Glyph]) -> list[float]:
    return [(b.start - a.end) / max(a.size, b.size) for a, b in pairwise(glyphs)]


def _with_spaces(glyphs: list[_Glyph], *, is_typed: bool = False) -> list[str]:
    """From left to right, with a space wherever they stand further apart than letters do."""
    gaps = _gaps(glyphs)
    usual = median(gaps) if len(gaps) > 1 else 0
    tracking = usual if _LEAST_TRACKING < usual < _MOST_TRACKING else 0
    if not is_typed:  # A space is tracked too, which leaves room for kerning.
        tracking *= 1.5
    pieces = [glyphs[0].text]
    for gap, glyph in zip(gaps, glyphs[1:], strict=True):
        if gap > tracking + _WORD_GAP:
            pieces.append(" ")
        pieces.append(glyph.text)
    return pieces


def _unspaced(layer: pdfium.PdfTextPage, line: re.Match[str]) -> str:
    def closed_up(run: re.Match[str]) -> str:
        if not _may_be_words(run[0].split()):
            return run[0]
        span = (line.start() + each for each in run.span())
        glyphs = list(_glyphs(layer, line.string, *span))
        inked = [glyph for glyph in glyphs if not glyph.text.isspace()]
        gaps = _gaps(inked)
        is_typed = len(glyphs) - len(inked) > len(inked) / 2
        # Spaces that were really typed are more often meant, and digits are often a table's.
        if is_typed and not (run[0].isupper() or run[0].strip() == line[0].strip()):
            return run[0]
        if not any(map(str.isalpha, run[0])) and (is_typed or median(gaps) > 0.45):
            return run[0]
        if min(gaps) < -0.5 or not _LEAST_TRACKING < median(gaps) < _MOST_TRACKING:
            return run[0]
        return "".join(_with_spaces(inked, is_typed=is_typed))

    return _SPACED.sub(closed_up, line[0])


def _may_be_words(pieces: list[str]) -> bool:
    """Unlike a formula, the choices "A B C D", or short words."""
    joined = "".join(pieces)
    plain = sum(each.lower() != each.upper() or each.isdigit() for each in joined)
    return (
        2 * sum(len(piece) == 1 for piece in pieces) > len(pieces)
        and plain >= max(3, 0.7 * len(joined))
        and any(ord(b) - ord(a) != 1 for a, b in pairwise(joined))
    )


def _is_level(one: list[_Glyph], other: list[_Glyph]) -> bool:
    first, second = (median(glyph.baseline for glyph in line) for line in (one, other))
    return abs(first - second) < one[0].size / 2


def _is_mark(glyph: _Glyph) -> bool:
    return unicodedata.category(glyph.text[0]) == "Mn"


def _cluster(parts: list[_Glyph]) -> _Glyph:
    """The characters that were drawn as one: a ligature, or a letter with its marks."""
    if len(parts) == 1:
        return parts[0]
    letters = [part for part in parts if not _is_mark(part)]
    text = "".join(letter.text for letter in letters)
    if _RIGHT_TO_LEFT.match(text):
        if len({letter.middle for letter in letters}) > 1:
            text = "".join(each.text for each in sorted(letters, key=lambda each: -each.middle))
        elif not re.fullmatch("ل[اأإآ]|ا?لله", text):
            text = text[::-1]
    marks = "".join(part.text for part in parts if _is_mark(part))
    first, middle = parts[0], median(part.middle for part in parts)
    # The box of a letter with marks leaves out its side bearing.
    end = max(part.end for part in parts) + (_BEARING * first.size if marks else 0)
    return _Glyph(text + marks, first.start, middle, end, first.baseline, first.size)


def _in_reading_order(line: list[_Glyph], is_rtl_page: bool) -> str:
    drawn = groupby(line, lambda glyph: (glyph.start, glyph.baseline, glyph.text.isspace()))
    clusters = [_cluster(list(parts)) for _, parts in drawn]
    glyphs = sorted((each for each in clusters if not _is_mark(each)), key=lambda each: each.start)
    letters = [glyph for glyph in glyphs if not glyph.text.isspace()]
    if not letters:
        return ""
    for mark in filter(_is_mark, clusters):
        min(letters, key=lambda letter: abs(letter.middle - mark.middle)).text += mark.text

    pieces = _with_spaces(glyphs)
    strong = re.sub("[^LR]", "", _directions(pieces))
    ends = (strong[:1] + strong[-1:]).count("R")
    if ends + is_rtl_page >= 2 or 2 * strong.count("R") > len(strong):
        pieces = _from_the_right(pieces)
    else:
        for run in _FROM_RIGHT.finditer(_directions(pieces)):
            pieces[slice(*run.span())] = _from_the_right(pieces[slice(*run.span())])
    text = " ".join("".join(pieces).split())
    return _FACING_BACK.sub(lambda bracket: _MIRRORED[bracket[0]], text)


def _directions(pieces: list[str]) -> str:
    return "".join(_DIRECTIONS.get(unicodedata.bidirectional(piece[0]), " ") for piece in pieces)


def _from_the_right(pieces: list[str]) -> list[str]:
    pieces = pieces.copy()
    for run in _FROM_LEFT.finditer(_directions(pieces)):
        pieces[slice(*run.span())] = reversed(pieces[slice(*run.span())])
    return pieces[::-1]
