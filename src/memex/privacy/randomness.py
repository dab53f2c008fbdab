"""Tells a string that a generator drew from one that a person named.

Two models compete to encode the string. One draws every character evenly from an alphabet. The
other strings together words, abbreviations, numbers and punctuation, as names and code do.
"""

import re
from collections import Counter
from functools import cache
from itertools import pairwise
from math import log2
from string import ascii_lowercase

from memex.privacy.wordlists import SEED_LANGUAGES, read_seed_words

_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|[0-9]+|.", re.DOTALL)
_ALPHABETS = (
    (re.compile("[a-z]"), 26),
    (re.compile("[A-Z]"), 26),
    (re.compile("[0-9]"), 10),
    (re.compile("[^A-Za-z0-9]"), 10),
)
# Names put a separator between pieces, not at their ends or next to another.
_ODD_SYMBOLS = re.compile(r"^[-.:]|[-_.:]$|[-_.:][-_.:]")
_SAMPLE = 64
_EXTRA_ENGLISH = 4  # Most names are English, so its list counts several times.

# Costs in bits under the model of names.
_LETTER = log2(26)
_DIGIT = log2(10)
_NEW_WORD = 1.5
_NEW_ABBREVIATION = 4.5
_NEW_NUMBER = 4.0
_SMALL_LETTER_AFTER_DIGIT = 2.0
_SEPARATOR = 2.5
_PUNCTUATION = 5.0
_RARE_SYMBOL = 10.0
_DOUBLED_SYMBOL = 3.0


def randomness(text: str) -> float:
    """Bits in favour of a generator: names fall below 0, passwords gain about 1 a character."""
    text = text[:_SAMPLE]
    if not text:
        return 0.0
    alphabet = sum(size for pattern, size in _ALPHABETS if pattern.search(text))
    pieces = _PIECE.findall(text)
    as_name = sum(map(_piece_bits, pieces)) + _SMALL_LETTER_AFTER_DIGIT * sum(
        before.isdigit() and after.islower() for before, after in pairwise(pieces)
    )
    as_name += _DOUBLED_SYMBOL * len(_ODD_SYMBOLS.findall(text))
    return as_name - len(text) * log2(alphabet)


def _piece_bits(piece: str) -> float:
    if piece.isascii() and piece.isalpha():
        spelled_out = _NEW_ABBREVIATION + len(piece) * _LETTER + max(0, len(piece) - 3)
        if len(piece) < 3:
            return spelled_out
        bits = _letter_pair_bits()
        as_word = sum(bits[a + b] for a, b in pairwise(f" {piece.lower()} "))
        return min(_NEW_WORD + as_word, spelled_out)
    if piece.isdigit():
        return _NEW_NUMBER + len(piece) * _DIGIT
    if piece in "-_./ ":
        return _SEPARATOR
    return _PUNCTUATION if piece in ":,;=()[]'\"\\" else _RARE_SYMBOL


@cache
def _letter_pair_bits() -> dict[str, float]:
    """The cost of each letter after another, learnt from word lists that are here anyway."""
    languages = (*SEED_LANGUAGES, *["english"] * _EXTRA_ENGLISH)
    pairs: Counter[tuple[str, str]] = Counter()
    for language in languages:
        pairs.update(pairwise(" ".join(read_seed_words(language))))
    letters = " " + ascii_lowercase
    totals = {a: sum(pairs[a, b] + 2 for b in letters) for a in letters}
    return {a + b: log2(totals[a] / (pairs[a, b] + 2)) for a in letters for b in letters}
