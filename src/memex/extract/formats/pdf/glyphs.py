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
# Two lone letters, or a line of nothing but lone characters.
_MAY_BE_SPACED = re.compile(r"(?<!\S)[^\W\d_]\s+[^\W\d_](?!\S)|^(?:\S\s+){3,}\S$")
# These are in ems.
_TOUCHING, _BEARING, _WORD_GAP = 0.04, 0.08, 0.17
_LEAST_TRACKING, _MOST_TRACKING = 0.1, 1.0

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
    # A space that PDFium put in.
    is_made_up: bool = False


def text_as_set(layer: pdfium.PdfTextPage) -> str:
    text: str = layer.get_text_range(errors="replace")
    right_to_left = len(_RIGHT_TO_LEFT.findall(text))
    is_rtl_page = right_to_left > 0 and 2 * right_to_left > sum(map(str.isalpha, text))
    lines: list[str | list[_Glyph]] = []
    for line in _LINES.finditer(text):
        if not (right_to_left and _RIGHT_TO_LEFT.search(line[0])):
            is_spaced = _MAY_BE_SPACED.search(line[0])
            lines.append(_unspaced(line[0], list(_glyphs(layer, line))) if is_spaced else line[0])
        elif glyphs := [each for each in _glyphs(layer, line) if not each.is_made_up]:
            # PDFium breaks a line at its vowel marks.
            if lines and isinstance(last := lines[-1], list) and _is_level(last, glyphs):
                last += glyphs
            else:
                lines.append(glyphs)
    return "\n".join(
        line if isinstance(line, str) else _in_reading_order(line, is_rtl_page) for line in lines
    )


def _glyphs(layer: pdfium.PdfTextPage, line: re.Match[str]) -> Iterator[_Glyph]:
    """One for each character."""
    x, y, matrix = ctypes.c_double(), ctypes.c_double(), raw.FS_MATRIX()
    place = len(line.string[: line.start()].encode("utf-16-le")) // 2
    for character in line[0]:
        index = raw.FPDFText_GetCharIndexFromTextIndex(layer, place)
        place += 1 + (character > "\uffff")
        left, bottom, right, top = layer.get_charbox(index, loose=True)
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
            is_made_up=character.isspace() and left == right,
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


def _unspaced(line: str, glyphs: list[_Glyph]) -> str:
    def is_loose(piece: re.Match[str]) -> bool:
        """Kerning keeps some letters of a spaced word together, but not touching: "WAY S"."""
        return all(gap > _TOUCHING for gap in _gaps(glyphs[slice(*piece.span())]))

    runs = [list(run) for loose, run in groupby(re.finditer(r"\S+", line), is_loose) if loose]
    for run in reversed(runs):
        start, end = run[0].start(), run[-1].end()
        if len(run) > 2 and (
            closed := _closed_up(glyphs[start:end], is_line=len(run) == len(line.split()))
        ):
            line = line[:start] + closed + line[end:]
    return line


def _closed_up(glyphs: list[_Glyph], *, is_line: bool) -> str | None:
    """None for a formula, a row of a table, or the choices "A B C D"."""
    inked = [glyph for glyph in glyphs if not glyph.text.isspace()]
    text, gaps = "".join(glyph.text for glyph in inked), _gaps(inked)
    is_typed = sum(not glyph.is_made_up for glyph in glyphs) > 1.5 * len(inked)
    cased = sum(each.lower() != each.upper() for each in text)
    is_words = (
        cased + sum(map(str.isdigit, text)) >= 0.7 * len(text)
        and any(ord(b) - ord(a) != 1 for a, b in pairwise(text))
        and not re.search("[=<>\\u2190-\\u22ff]", text)
        and min(gaps) > 0
        and _LEAST_TRACKING < median(gaps) < (_MOST_TRACKING if cased else _MOST_TRACKING / 2)
        # Spaces that were really typed are more often meant.
        and (not is_typed or (cased and (is_line or text.isupper())))
    )
    return "".join(_with_spaces(inked, is_typed=is_typed)) if is_words else None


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
