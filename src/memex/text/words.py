"""Cuts text into the words that are indexed and searched.

Words keep their endings and accents. Stemming happens when a query is read (`search/concepts.py`),
so nothing here needs to know a text's language.
"""

import re
import unicodedata
from functools import cache
from typing import Any, NamedTuple

# Raise this when the words of any text change; vaults then reindex in the background.
ANALYSER_VERSION = 2

MAX_WORD_CHARS = 64
# More parts than this is a hash or an encoding, not a name.
_MAX_PARTS = 8

# `C++` and `F#` are words of their own; otherwise no search could tell them from `C` and `F`.
_SUFFIX = r"(?:\+\+(?![A-Za-z+])|(?<![A-Za-z0-9]{2})(?<=[A-Za-z])#(?![A-Za-z0-9]))?"
# A country's two letters, or a black flag with a region's tags.
FLAG = "[\U0001f1e6-\U0001f1ff]{2}|\U0001f3f4[\U000e0061-\U000e007a]+\U000e007f"
_ASCII_WORD = re.compile(r"[A-Za-z0-9]+" + _SUFFIX)
_ASCII_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")

# Soft hyphens, joiners, direction marks, variation selectors, Arabic elongation and vowel signs,
# Hebrew points: none of them changes which word is meant.
_SILENT = re.compile(
    "[\u00ad\u200c-\u200f\u2060\ufe00-\ufe0f\ufeff\u0640\u064b-\u065f\u0670\u0591-\u05bd\u05c1\u05c2]"
)
_ACCENT = re.compile("[\u0300-\u036f\u0653-\u0655\u093c]")
_PLAIN_LETTERS = str.maketrans(
    {"ı": "i", "ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "ى": "ي", "ی": "ي", "ک": "ك"}
)


class Token(NamedTuple):
    """A word as written, or a run of a script that puts no spaces between its words."""

    text: str
    # The parts of a name such as `getUserById`, or the characters of a run.
    pieces: list[str]
    unspaced: bool = False

    def words(self) -> list[str]:
        if not self.unspaced:
            return [lower(self.text), *self.pieces]
        words = [self.pieces[0]]
        for previous, character in zip(self.pieces, self.pieces[1:], strict=False):
            words += (previous + character, character)
        return words


@cache
def _unicode_patterns() -> tuple[Any, Any, Any]:
    import regex  # Slow to import, and plain ASCII never needs it.

    scripts = ("Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar")
    unspaced = "[[ー" + "".join(rf"\p{{{name}}}" for name in scripts) + r"]&&[\p{L}\p{M}\p{Nl}]]"
    spaced = rf"[[\p{{L}}\p{{N}}\p{{M}}]--{unspaced}]"
    return (
        regex.compile(
            rf"(?V1)({unspaced}+)|({spaced}+{_SUFFIX}|{FLAG}|\p{{Extended_Pictographic}})"
        ),
        regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?[^\p{Lu}\p{N}]+|\p{N}+"),
        regex.compile(r".\p{M}*"),
    )


def lower(word: str) -> str:
    return word[:MAX_WORD_CHARS].casefold().replace("i\u0307", "i")


def fold(word: str) -> str:
    """A lower-case word without its accents."""
    if word.isascii():
        return word
    bare = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    return unicodedata.normalize("NFC", bare).translate(_PLAIN_LETTERS) or word


def normalize(text: str) -> str:
    return text if text.isascii() else _SILENT.sub("", unicodedata.normalize("NFKC", text))


def fold_letter(letter: str) -> str:
    """What one character counts as in a comparison: none, one or several."""
    return fold(_ACCENT.sub("", normalize(letter).casefold()))


def comparable(text: str) -> str:
    """Text for a literal comparison in which case, width, accents and spacing do not matter."""
    return " ".join(fold(normalize(text).casefold()).split())


def _spaced_token(text: str, part: Any) -> Token:
    if not text.isalnum() or (text.isalpha() and (text.islower() or text.istitle())):
        return Token(text, [])
    parts = part.findall(text) if len(text) <= MAX_WORD_CHARS else []
    return Token(text, [lower(p) for p in parts] if 1 < len(parts) <= _MAX_PARTS else [])


def tokenize(text: str) -> list[Token]:
    if text.isascii():
        return [_spaced_token(word, _ASCII_PART) for word in _ASCII_WORD.findall(text)]
    token, part, character = _unicode_patterns()
    return [
        Token(run, character.findall(run), unspaced=True) if run else _spaced_token(word, part)
        for run, word in token.findall(normalize(text))
    ]


def split_words(text: str) -> list[str]:
    """Every word to index, in order: a name with its parts, a run as characters and pairs."""
    if not text.isascii():
        return [word for token in tokenize(text) for word in token.words()]
    words = []
    for word in _ASCII_WORD.findall(text):
        if word.isdigit() or (word.isalpha() and word[1:].islower()):
            words.append(word[:MAX_WORD_CHARS].lower())
        else:
            words += _spaced_token(word, _ASCII_PART).words()
    return words
