"""Finds a word that the vault has in pieces: "wifi" as "Wi-Fi", "912345678" as "912 345 678"."""

import apsw

from memex.store import postings, vocabulary
from memex.store.vocabulary import Word

_MIN_CHARS, _MAX_CHARS = 4, 24
# A number is written in groups, and a word in two parts at most.
_MAX_GROUPS, _MAX_PARTS = 6, 2
_MAX_CHECKS = 40
_PASSAGES_CHECKED = 200


def _stand_in_a_row(sql: apsw.Connection, codes: list[str]) -> bool:
    rows = postings.with_sequence(sql, postings.all_of(codes), " ".join(codes), _PASSAGES_CHECKED)
    return bool(list(rows))


def _possible_pieces(folded: str) -> set[str]:
    size = len(folded)
    if folded.isdigit():
        return {folded[a:b] for a in range(size) for b in range(a + 1, size + 1)} - {folded}
    # One letter can open a word, as in "e-mail". At the end it is a plural or a possessive.
    return {piece for cut in range(1, size - 1) for piece in (folded[:cut], folded[cut:])}


def written_apart(sql: apsw.Connection, folded: str) -> dict[str, str]:
    """The codes of each row of pieces that some passage has, with its text."""
    if not _MIN_CHARS <= len(folded) <= _MAX_CHARS:
        return {}
    known = vocabulary.spelled_any(sql, _possible_pieces(folded))
    most = _MAX_GROUPS if folded.isdigit() else _MAX_PARTS
    found, checks = {}, _MAX_CHECKS
    rows: list[tuple[list[Word], str]] = [([], folded)]
    while rows and checks > 0:
        row, rest = rows.pop()
        codes = [word.code for word in row]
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
