"""Corrects a word that the vault does not have to one that it has."""

import apsw

from memex.search.reach import Reach
from memex.store import vocabulary
from memex.store.vocabulary import Word

_MIN_CHARS = 4
_MAX_CHARS = 24
# Shorter words have too many neighbours that are two slips away.
_TWO_SLIPS_CHARS = 8
_SCANNED_WORDS = 3000
_COUNTED_PASSAGES = 200
_ALPHABETS = (
    "abcdefghijklmnopqrstuvwxyz",
    "абвгдежзиклмнопрстуфхцчшщъыьэюяіє",
    "αβγδεζηθικλμνξοπρστυφχψω",
)


def _one_slip_away(word: str) -> set[str]:
    letters = next((alphabet for alphabet in _ALPHABETS if word[0] in alphabet), word)
    near = set()
    for place in range(len(word) + 1):
        head, tail = word[:place], word[place:]
        near.add(head + tail[1:])
        near.add(head + tail[1:2] + tail[:1] + tail[2:])
        for letter in letters:
            near.update((head + letter + tail, head + letter + tail[1:]))
    return near


def _two_slips_away(sql: apsw.Connection, word: str) -> list[Word]:
    from rapidfuzz.distance import OSA

    lengths = len(word) - 2, len(word) + 2
    others = vocabulary.starting(sql, word[:2], _SCANNED_WORDS, lengths)
    return [other for other in others if OSA.distance(word, other.folded, score_cutoff=2) <= 2]


def correct(sql: apsw.Connection, folded: str, reach: Reach | None = None) -> str | None:
    """Numbers and codes are never corrected: the one next to them is another thing altogether."""
    if not (_MIN_CHARS <= len(folded) <= _MAX_CHARS and folded.isalpha()):
        return None
    reach = reach or Reach(sql)
    near = [w for w in vocabulary.spelled_any(sql, _one_slip_away(folded)) if reach.has(w.code)]
    if not near and len(folded) >= _TWO_SLIPS_CHARS:
        near = [w for w in _two_slips_away(sql, folded) if reach.has(w.code)]

    def likelihood(word: Word) -> tuple[bool, int]:
        uses = len(reach.rows(word.code, _COUNTED_PASSAGES))
        return word.folded[0] == folded[0], uses

    near = [word for word in near if word.folded.isalpha() and len(word.folded) >= _MIN_CHARS]
    return max(near[:20], key=likelihood).text if near else None


def is_everyday(folded: str) -> bool:
    """A small vault lacks many such words, and "rent" is seldom a slip for "rest"."""
    from memex.privacy.wordlists import is_everyday_english

    return is_everyday_english(folded)
