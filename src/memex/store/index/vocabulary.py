"""Every word in the vault, once, with the code that stands for it in the index."""

import json
from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import NamedTuple

import apsw

from memex.store import meta
from memex.store.index.terms import code_of
from memex.text.words import MAX_WORD_CHARS, fold, split_words

# Bumped whenever words are deleted, which makes every process's remembered codes unsafe.
_GENERATION = "words_generation"
# Single saves must not make memory grow with the vault. Bulk work is worth a larger memory.
_REMEMBERED, _REMEMBERED_IN_BULK = 20_000, 250_000
_BULK_CHARS = 50_000
_MIN_COMPOUND_CHARS = 7
_LAST_CHARACTER = "\U0010ffff"
_COLUMNS = "id, coalesce(accented, folded), folded"


class Word(NamedTuple):
    id: int
    text: str
    folded: str

    @property
    def code(self) -> str:
        return code_of(self.id)


class Encoder(dict[str, str]):
    """Turns text into codes, adding the words that are new. Use it inside a write transaction.

    It remembers each stretch between spaces, so that most of a text costs one lookup a word.
    """

    _generation: int | None = None
    _chars = 0

    def begin(self, sql: apsw.Connection) -> None:
        generation = meta.get(sql, _GENERATION)
        if generation != self._generation:
            self.clear()
        most, self._chars = _REMEMBERED_IN_BULK if self._chars > _BULK_CHARS else _REMEMBERED, 0
        while len(self) > most:
            self.popitem()  # The newest, since common words were met first.
        self._generation = generation
        self._cursor = sql.cursor()
        self._last_id: int = sql.execute("SELECT coalesce(max(id), 0) FROM words").get
        self._new: list[tuple[int, str, str | None, str | None]] = []

    def end(self) -> None:
        self._cursor.executemany("INSERT INTO words VALUES (?, ?, ?, ?)", self._new)
        self._new = []

    def encode(self, text: str) -> str:
        """The codes, each followed by a space."""
        self._chars += len(text)
        return "".join(map(self.__getitem__, text.split()))

    def __missing__(self, stretch: str) -> str:
        if stretch.isascii() and stretch.isalpha() and stretch.islower():
            return self._code(stretch[:MAX_WORD_CHARS])
        codes = "".join(map(self._code, split_words(stretch)))
        if len(stretch) <= 24:  # Longer ones, such as addresses, seldom come again.
            self[stretch] = codes
        return codes

    def _code(self, word: str) -> str:
        # A plain word is its own stretch. Any other is kept under a key that no stretch can be.
        key = word if word.isascii() and (word.isalpha() or word.isdigit()) else f" {word}"
        if (code := self.get(key)) is None:
            code = self[key] = code_of(self._find_or_add(word)) + " "
        return code

    def _find_or_add(self, word: str) -> int:
        folded = fold(word)
        accented = None if folded == word else word
        found: int | None = self._cursor.execute(
            "SELECT id FROM words WHERE folded = ? AND accented IS ?", (folded, accented)
        ).get
        if found is not None:
            return found
        self._last_id += 1
        backwards = folded[::-1] if len(folded) >= _MIN_COMPOUND_CHARS else None
        self._new.append((self._last_id, folded, accented, backwards))
        return self._last_id


def delete_unused(sql: apsw.Connection, codes: Iterable[str]) -> None:
    """Of these words, delete those that no passage has any more."""
    unused = list(
        sql.execute(
            """SELECT value FROM json_each(?)
           WHERE NOT EXISTS (SELECT 1 FROM postings WHERE postings MATCH value)""",
            (json.dumps(sorted(codes)),),
        )
    )
    if unused:
        sql.executemany("DELETE FROM words WHERE id = ?", [(int(code, 36),) for (code,) in unused])
        meta.add(sql, _GENERATION, 1)


def delete_all(sql: apsw.Connection) -> None:
    sql.execute("DELETE FROM words")
    meta.add(sql, _GENERATION, 1)


def _select(sql: apsw.Connection, where: str, *values: str | int) -> list[Word]:
    rows = sql.execute(f"SELECT {_COLUMNS} FROM words WHERE {where}", values).fetchall()
    return list(map(tuple.__new__, repeat(Word), rows))  # `Word._make` takes twice as long.


def spelled(sql: apsw.Connection, folded: str) -> list[Word]:
    """The word in each way that it is accented."""
    return _select(sql, "folded = ?", folded)


def spelled_any(sql: apsw.Connection, folded: Iterable[str]) -> list[Word]:
    return _select(sql, "folded IN (SELECT value FROM json_each(?))", json.dumps(list(folded)))


def codes_of(sql: apsw.Connection, words: Sequence[str]) -> list[str]:
    """Each word's code, or that of a word with other accents, or an empty one."""
    known = spelled_any(sql, map(fold, set(words)))
    codes = {word.folded: word.code for word in known} | {word.text: word.code for word in known}
    return [codes.get(word) or codes.get(fold(word), "") for word in words]


def starting(
    sql: apsw.Connection, start: str, limit: int, lengths: tuple[int, int] = (0, 99)
) -> list[Word]:
    where = "folded >= ? AND folded < ? AND length(folded) BETWEEN ? AND ? LIMIT ?"
    return _select(sql, where, start, start + _LAST_CHARACTER, *lengths, limit)


def ending(sql: apsw.Connection, end: str, limit: int) -> list[Word]:
    where = "reversed > ? AND reversed < ? LIMIT ?"
    return _select(sql, where, end[::-1], end[::-1] + _LAST_CHARACTER, limit)


def containing(sql: apsw.Connection, middle: str, limit: int) -> list[Word]:
    """Reads every long word, so it is a last resort."""
    where = "id IN (SELECT id FROM words WHERE reversed NOT NULL AND instr(reversed, ?) LIMIT ?)"
    return _select(sql, where, middle[::-1], limit)
