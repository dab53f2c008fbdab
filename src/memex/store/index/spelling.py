"""A word that the vault spells otherwise: a typo's correction, or "wifi" as "Wi-Fi"."""

import gzip
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import apsw

from memex.store.index import postings, vocabulary
from memex.store.index.reach import Reach
from memex.store.index.vocabulary import Word
from memex.text.words import split_words

_MIN_CHARS = 4
_MAX_CHARS = 24
# Shorter words have too many neighbours that are two slips away.
_TWO_SLIPS_CHARS = 8
_SCANNED_WORDS = 3000
_COUNTED_PASSAGES = 200
_DICTIONARIES = {
    "english": "en", "spanish": "es", "french": "fr", "german": "de", "italian": "it",
    "portuguese": "pt", "russian": "ru",
}  # fmt: skip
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


@cache
def _dictionary(code: str) -> bytes:
    """Only the package's word lists are wanted, and searching their JSON spares parsing it."""
    package = find_spec("spellchecker")
    assert package and package.origin
    return gzip.decompress((Path(package.origin).parent / f"resources/{code}.json.gz").read_bytes())


def release_dictionaries() -> None:
    _dictionary.cache_clear()


def is_a_word(word: str, languages: Sequence[str]) -> bool:
    """A vault lacks most words, and "outliers" is no slip for "outlines"."""
    names = [name for name in languages if name in _DICTIONARIES][:2] or ["english", "spanish"]
    return any(f'"{word}":'.encode() in _dictionary(_DICTIONARIES[name]) for name in names)


# A number or a code is written in groups, and a word in two parts at most.
_MAX_GROUPS, _MAX_PARTS = 6, 2
_MAX_CHECKS = 40
_PASSAGES_CHECKED = 200


def _stand_in_a_row(sql: apsw.Connection, codes: list[str]) -> bool:
    rows = postings.with_sequence(sql, postings.all_of(codes), " ".join(codes), _PASSAGES_CHECKED)
    return bool(list(rows))


def _possible_pieces(folded: str) -> set[str]:
    size = len(folded)
    if not folded.isalpha():
        return {folded[a:b] for a in range(size) for b in range(a + 1, size + 1)} - {folded}
    # One letter can open a word, as in "e-mail". At the end it is a plural or a possessive.
    return {piece for cut in range(1, size - 1) for piece in (folded[:cut], folded[cut:])}


def written_apart(sql: apsw.Connection, folded: str) -> dict[str, str]:
    """The codes of each row of pieces that some passage has, with its text."""
    if not _MIN_CHARS <= len(folded) <= _MAX_CHARS:
        return {}
    known = vocabulary.spelled_any(sql, _possible_pieces(folded))
    most = _MAX_PARTS if folded.isalpha() else _MAX_GROUPS
    code_of = {word.text: word.code for word in known}
    found, checks = {}, _MAX_CHECKS
    rows: list[tuple[list[Word], str]] = [([], folded)]
    while rows and checks > 0:
        row, rest = rows.pop()
        # In the index, a piece such as "qx7" is followed by its own parts.
        codes = [
            code_of[part] for word in row for part in split_words(word.text) if part in code_of
        ]
        if len(row) > 1:
            checks -= 1
            if not _stand_in_a_row(sql, codes):
                continue
        if not rest:
            found[" ".join(codes)] = " ".join(word.text for word in row)
        fitting = (w for w in known if rest.startswith(w.folded))
        # The longest piece is the rarest, and is tried first.
        for word in sorted(fitting, key=lambda word: len(word.folded)):
            if word.folded == rest or len(row) + 1 < most:
                rows.append(([*row, word], rest[len(word.folded) :]))
    return found
