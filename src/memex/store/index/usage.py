"""Which words items use, for telling what they are about."""

import json
from collections.abc import Iterable
from itertools import islice

import apsw

from memex.filters import Where
from memex.store.index import postings, vocabulary
from memex.store.index.reach import Reach
from memex.store.index.terms import FIELD_BREAK, code_of, id_range, key_of

_OPENING_WORDS = 80


class Usage:
    """A word is known here by its code."""

    def __init__(self, sql: apsw.Connection, reach: Where) -> None:
        self._sql = sql
        self._reach = Reach(sql, reach)

    def openings(self, has_text: dict[int, bool]) -> dict[int, set[str]]:
        """The words of each item's title and, if it has a text, of the start of that."""
        found = {}
        for passage_id, terms in postings.terms_of(self._sql, [id_range(k)[0] for k in has_text]):
            title, body, _ = terms.split(FIELD_BREAK)
            start = body.split(maxsplit=_OPENING_WORDS)[:_OPENING_WORDS]
            key = key_of(passage_id)
            found[key] = {*title.split(), *(start if has_text[key] else ())}
        return found

    def words(self, codes: Iterable[str]) -> dict[str, str]:
        query = """SELECT id, coalesce(accented, folded) FROM words
                   WHERE id IN (SELECT value FROM json_each(?))"""
        rows = self._sql.execute(query, (json.dumps([int(code, 36) for code in codes]),))
        return {code_of(word_id): text for word_id, text in rows}

    def items_with(self, code: str, most: int) -> set[int] | None:
        """None if it is in more passages than `most`."""
        if self._reach.estimate([code]) > most:
            return None
        return set(map(key_of, self._reach.rows(code)))


def newest_with(sql: apsw.Connection, word: str, count: int) -> list[int]:
    """Some of the items that have this very word, the short ones first."""
    expression = postings.any_of(known.code for known in vocabulary.spelled(sql, word))
    return list(map(key_of, islice(postings.newest(sql, expression), count)))
