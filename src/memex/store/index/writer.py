"""Keeps passages, postings and words in step with the items."""

from collections.abc import Iterator
from pathlib import PurePath
from urllib.parse import unquote

import apsw

from memex.model import Record
from memex.store import meta
from memex.store.index import vocabulary
from memex.store.index.terms import FIELD_BREAK, MAX_PASSAGES, codes_in, id_range, posting
from memex.text.passages import split_passages

PASSAGE_COUNT, TERM_COUNT = "passage_count", "term_count"
_SEARCHED_METADATA = ("author", "site", "folder", "words", "fileName")

_Row = tuple[int, int, int, int, str, str]


def _other_fields(record: Record) -> str:
    fields = [record.summary or ""]
    if record.url and (not record.content.endswith(record.url) or "%" in record.url):
        fields.append(unquote(record.url.partition("://")[2]))
    if record.file_path and (name := PurePath(record.file_path).name) != record.title:
        fields.append(name)
    if record.metadata:
        values = map(record.metadata.get, _SEARCHED_METADATA)
        fields += [value for value in values if isinstance(value, str)]
    return " ".join(fields)


class IndexWriter:
    """Collects one transaction's changes and applies them together.

    FTS5 writes a new segment each time a rowid is not above the last, so order matters.
    """

    def __init__(self, sql: apsw.Connection, encoder: vocabulary.Encoder) -> None:
        self._sql = sql
        self._encoder = encoder
        self._removed: set[int] = set()
        self._added: dict[int, Record] = {}
        self._facets: dict[int, set[str]] = {}

    def add(self, key: int, record: Record, facets: set[str]) -> None:
        self._added[key] = record
        self._facets[key] = facets

    def remove(self, key: int) -> None:
        self._removed.add(key)
        self._added.pop(key, None)
        self._facets.pop(key, None)

    def add_facets(self, key: int, facets: set[str]) -> None:
        if key not in self._facets:
            stored = self._sql.execute(
                "SELECT facets FROM passages WHERE id = ?", id_range(key)[:1]
            )
            self._facets[key] = set(stored.get.split())
        self._facets[key] |= facets

    def set_facets(self, key: int, facets: set[str]) -> None:
        self._facets[key] = facets

    def clear(self) -> None:
        self._sql.execute("INSERT INTO postings(postings) VALUES ('delete-all')")
        self._sql.execute("DELETE FROM passages")
        vocabulary.delete_all(self._sql)
        meta.put(self._sql, PASSAGE_COUNT, 0)
        meta.put(self._sql, TERM_COUNT, 0)

    def _passages(self, key: int, record: Record) -> Iterator[_Row]:
        encode, text = self._encoder.encode, record.content
        facets = " ".join(self._facets[key])
        spans = split_passages(text, record.marks)
        if len(spans) > MAX_PASSAGES:  # More pages than a passage number can count.
            spans = split_passages(text)
        title, other = encode(record.title or ""), encode(_other_fields(record))
        byte_start = 0
        for passage_id, (start, end) in enumerate(spans, id_range(key)[0]):
            body = text[start:end]
            size = len(body) if body.isascii() else len(body.encode())
            terms = f" {title}{FIELD_BREAK} {encode(body)}{FIELD_BREAK} {other}"
            yield passage_id, start, byte_start, size, facets, terms
            title = other = ""
            byte_start += size

    def _stored(self, key: int) -> list[tuple[int, str, str]]:
        return list(
            self._sql.execute(
                "SELECT id, facets, terms FROM passages WHERE id BETWEEN ? AND ?", id_range(key)
            )
        )

    def _changed_facets(self) -> Iterator[tuple[int, str, str]]:
        """For each passage whose item has other facets now: its rowid, the lost and the new."""
        for key in self._facets.keys() - self._added.keys():
            facets = self._facets[key]
            old = self._sql.execute("SELECT facets FROM passages WHERE id = ?", id_range(key)[:1])
            if (before := set(old.get.split())) == facets:
                continue
            lost, new = " ".join(before - facets), " ".join(facets - before)
            for passage_id, _, terms in self._stored(key):
                yield posting(passage_id, terms)[0], lost, new
            self._sql.execute(
                "UPDATE passages SET facets = ? WHERE id BETWEEN ? AND ?",
                (" ".join(facets), *id_range(key)),
            )

    def flush(self) -> None:
        if not (self._removed or self._facets):
            return
        sql = self._sql
        self._encoder.begin(sql)
        old = [row for key in self._removed for row in self._stored(key)]
        sql.executemany(
            "DELETE FROM passages WHERE id BETWEEN ? AND ?", map(id_range, self._removed)
        )
        new = [row for key, record in self._added.items() for row in self._passages(key, record)]
        self._encoder.end()
        sql.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", new)

        deletes = [_with_facets(*row) for row in old]
        inserts = [_with_facets(row[0], row[4], row[5]) for row in new]
        # A contentless table lets one row gain and lose single tokens. Each gain is paired with
        # a loss, even an empty one, to keep FTS5's count of rows right.
        for rowid, lost, gained in self._changed_facets():
            deletes.append((rowid, lost))
            inserts.append((rowid, gained))
        sql.executemany(
            "INSERT INTO postings(postings, rowid, terms) VALUES ('delete', ?, ?)", sorted(deletes)
        )
        sql.executemany("INSERT INTO postings(rowid, terms) VALUES (?, ?)", sorted(inserts))

        if old:
            gone = set().union(*(codes_in(row[2]) for row in old))
            vocabulary.delete_unused(sql, gone.difference(*(row[5].split() for row in new)))
        if old or new:
            meta.add(sql, PASSAGE_COUNT, len(new) - len(old))
            terms = sum(row[5].count(" ") for row in new) - sum(row[2].count(" ") for row in old)
            meta.add(sql, TERM_COUNT, terms)
        self._removed, self._added, self._facets = set(), {}, {}


def _with_facets(passage_id: int, facets: str, terms: str) -> tuple[int, str]:
    rowid, tokens = posting(passage_id, terms)
    return rowid, f"{tokens} {facets}"


def merge_some(sql: apsw.Connection) -> bool:
    """One short step towards a single segment, which is quickest to search. False when done."""
    before = sql.total_changes()
    sql.execute("INSERT INTO postings(postings, rank) VALUES ('merge', -1500)")
    return sql.total_changes() - before > 1
