"""Keeps passages, postings and words in step with the items, a bounded amount at a time.

An item's first passage is always indexed in the item's own transaction. The rest of a long text
may wait, with empty `terms` or older `facets`, while the item is in `unindexed`. A passage that is
taken out moves to `discarded` until it is swept, and meanwhile its id is not used again.
"""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from pathlib import PurePath
from typing import NamedTuple
from urllib.parse import unquote

import apsw

from memex.model import Record
from memex.store import meta
from memex.store.index import sweeping, vocabulary
from memex.store.index.sweeping import TERM_COUNT
from memex.store.index.terms import (
    FIELD_BREAK,
    MAX_PASSAGES,
    codes_in,
    id_range,
    key_of,
    posting,
    posting_with,
)
from memex.text.passages import split_passages

PASSAGE_COUNT = "passage_count"
_SEARCHED_METADATA = ("author", "site", "folder", "words", "fileName")
# No transaction may hold the write lock for a second, and a commit comes on top of this.
_STEP_SECONDS = 0.2
# An item of so many passages is indexed at once.
_PASSAGES_AT_ONCE = 40
_INSERT = "INSERT INTO postings(rowid, terms) VALUES (?, ?)"
_ITS = "passages WHERE id BETWEEN ? AND ?"

_Row = tuple[int, int, int, int, str, str]


class _Span(NamedTuple):
    id: int
    start: int
    end: int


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


def _size(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode())


def _unchanged(stored: Sequence[_Span], old: str, new: str) -> tuple[list[_Span], list[_Span]]:
    """The passages before an edit, and those after it, with a margin so that no word is cut."""
    front: list[_Span] = []
    for span in stored:
        if old[span.start : span.end + 1] != new[span.start : span.end + 1]:
            break
        front.append(span)
    back: list[_Span] = []
    shift, taken = len(new) - len(old), front[-1].end if front else 1
    for span in reversed(stored[max(1, len(front)) :]):
        start, end = span.start + shift, span.end + shift
        if start <= taken or old[span.start - 1 : span.end] != new[start - 1 : end]:
            break
        back.append(span)
    return front, back


class IndexWriter:
    """Collects one transaction's changes and applies them together."""

    def __init__(self, sql: apsw.Connection, encoder: vocabulary.Encoder) -> None:
        self._sql = sql
        self._encoder = encoder
        self._removed: set[int] = set()
        self._added: dict[int, Record] = {}
        # For an edited item, the text that its stored passages were cut from.
        self._edited: dict[int, str] = {}
        self._facets: dict[int, set[str]] = {}
        # This transaction has left work for `step`.
        self.has_work = False

    def add(self, key: int, record: Record, facets: set[str]) -> None:
        self._added[key] = record
        self._facets[key] = facets

    def edit(self, key: int, record: Record, facets: set[str], old_text: str) -> None:
        """Only the passages that differ from those of `old_text` are indexed again."""
        if key not in self._added:
            self._edited[key] = old_text
        self.add(key, record, facets)

    def remove(self, key: int) -> None:
        self._removed.add(key)
        for pending in (self._added, self._edited, self._facets):
            pending.pop(key, None)

    def _stored_facets(self, key: int) -> str:
        query = "SELECT facets FROM passages WHERE id = ?"
        return str(self._sql.execute(query, id_range(key)[:1]).get or "")

    def add_facets(self, key: int, facets: set[str]) -> None:
        if key not in self._facets:
            self._facets[key] = set(self._stored_facets(key).split())
        self._facets[key] |= facets

    def set_facets(self, key: int, facets: set[str]) -> None:
        self._facets[key] = facets

    def clear(self) -> None:
        self._sql.execute("INSERT INTO postings(postings) VALUES ('delete-all')")
        self._sql.execute("DELETE FROM passages; DELETE FROM unindexed")
        sweeping.clear(self._sql)
        vocabulary.delete_all(self._sql)
        meta.put(self._sql, PASSAGE_COUNT, 0)
        meta.put(self._sql, TERM_COUNT, 0)

    def _count(self, passages: int, terms: Iterable[str], sign: int = 1) -> None:
        meta.add(self._sql, PASSAGE_COUNT, sign * passages)
        meta.add(self._sql, TERM_COUNT, sign * sum(text.count(" ") for text in terms))

    def _take_out(self, ranges: Sequence[tuple[int, int]]) -> list[tuple[int, str, str]]:
        query = f"DELETE FROM {_ITS} RETURNING id, facets, terms"
        rows = list(self._sql.executemany(query, ranges))
        self._count(len(rows), (terms for _, _, terms in rows), -1)
        return [row for row in rows if row[2]]

    def _discard(self, ranges: Sequence[tuple[int, int]]) -> None:
        if ranges:
            self._sql.executemany("INSERT INTO discarded VALUES (?, ?, ?)", self._take_out(ranges))

    def _keep_unchanged(self, key: int, text: str) -> tuple[int, int, int]:
        """Discard what an edit has changed, but for the first passage, which is always done anew.

        Returns where that one ends if it is unchanged, and the stretch that is to be cut anew.
        """
        old = self._edited[key]
        starts = list(
            self._sql.execute(f"SELECT id, start FROM {_ITS} ORDER BY 2, 1", id_range(key))
        )
        stored = [_Span(a[0], a[1], b[1]) for a, b in pairwise([*starts, (0, len(old))])]
        front, back = _unchanged(stored, old, text)
        changed = stored[max(1, len(front)) : len(stored) - len(back)]
        self._discard([(span.id, span.id) for span in changed])
        shift = len(text) - len(old)
        if back:
            self._sql.execute(
                """UPDATE passages SET start = start + ?, byte_start = byte_start + ?
                   WHERE id IN (SELECT value FROM json_each(?))""",
                (shift, _size(text) - _size(old), json.dumps([span.id for span in back])),
            )
        end = back[-1].start + shift if back else len(text)
        return (front[0].end, front[-1].end, end) if front else (0, 0, end)

    def _spans(self, key: int, record: Record) -> list[tuple[int, int]]:
        """The passages to write, beginning with the item's first."""
        text = record.content
        if key not in self._edited:
            spans = split_passages(text, record.marks)
            # There may be more pages than a passage number can count.
            return spans if len(spans) <= MAX_PASSAGES else split_passages(text)
        first_end, start, end = self._keep_unchanged(key, text)
        middle = [(start + a, start + b) for a, b in split_passages(text[start:end]) if b]
        return [(0, first_end), *middle] if first_end else middle or [(0, 0)]

    def _free_ids(self, key: int, count: int) -> Sequence[int]:
        first, last = id_range(key)
        if count == 1 or not (key in self._edited or key in self._removed):
            return range(first, first + count)
        query = f"SELECT id FROM {_ITS} UNION SELECT id FROM discarded WHERE id BETWEEN ?1 AND ?2"
        while True:
            used = {passage_id for (passage_id,) in self._sql.execute(query, (first, last))}
            free = list(islice((n for n in range(first + 1, last + 1) if n not in used), count - 1))
            if len(free) == count - 1 or not sweeping.step(self._sql):
                return [first, *free]

    def _terms(self, body: str, title: str = "", other: str = "") -> str:
        encode = self._encoder.encode
        return f" {encode(title)}{FIELD_BREAK} {encode(body)}{FIELD_BREAK} {encode(other)}"

    def _rows(self, key: int, spans: Sequence[tuple[int, int, int]]) -> Iterator[_Row]:
        record, facets = self._added[key], " ".join(sorted(self._facets[key]))
        text, byte_start, done = record.content, 0, 0
        for number, (passage_id, start, end) in enumerate(spans):
            byte_start, body, done = byte_start + _size(text[done:start]), text[start:end], start
            if not number:
                terms = self._terms(body, record.title or "", _other_fields(record))
            else:
                terms = self._terms(body) if len(spans) <= _PASSAGES_AT_ONCE else ""
            yield passage_id, start, byte_start, _size(body), facets, terms

    def _refile(self, rows: Sequence[tuple[int, str, str]], facets: str) -> None:
        """Give these passages their item's facets.

        A contentless table lets one row gain and lose single tokens. Each gain is paired with a
        loss, even an empty one, to keep FTS5's count of rows right.
        """
        wanted = set(facets.split())
        changes = sorted((posting(n, terms)[0], set(old.split())) for n, old, terms in rows)
        sweeping.delete_postings(self._sql, ((row, " ".join(old - wanted)) for row, old in changes))
        self._sql.executemany(_INSERT, [(row, " ".join(wanted - old)) for row, old in changes])
        query = "UPDATE passages SET facets = ? WHERE id = ?"
        self._sql.executemany(query, [(facets, passage_id) for passage_id, _, _ in rows])

    def _set_facets(self, key: int) -> None:
        if set(self._stored_facets(key).split()) != self._facets[key]:
            query = f"SELECT id, facets, terms FROM {_ITS} LIMIT {_PASSAGES_AT_ONCE + 1}"
            rows = list(self._sql.execute(query, id_range(key)))
            self._refile([row for row in rows if row[2]], " ".join(sorted(self._facets[key])))
            if len(rows) > _PASSAGES_AT_ONCE:
                self._postpone(key)

    def _postpone(self, key: int) -> None:
        self._sql.execute("INSERT OR IGNORE INTO unindexed VALUES (?)", (key,))
        self.has_work = True

    def flush(self) -> None:
        if not (self._removed or self._facets):
            return
        sql, again = self._sql, self._added.keys() & (self._removed | self._edited.keys())
        for key in self._facets.keys() - (self._added.keys() - self._edited.keys()):
            self._set_facets(key)
        self._discard(
            [(id_range(key)[0] + (key in again), id_range(key)[1]) for key in self._removed]
        )
        plans = {}
        for key, record in self._added.items():
            spans = self._spans(key, record)
            plans[key] = [
                (n, *s) for n, s in zip(self._free_ids(key, len(spans)), spans, strict=True)
            ]
        # A first passage keeps its id, so its postings cannot wait to be swept.
        old = self._take_out([(id_range(key)[0],) * 2 for key in again]) if again else []
        self._encoder.begin(sql)
        new = [row for key, spans in plans.items() for row in self._rows(key, spans)]
        self._encoder.end()
        sql.executemany("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)", new)
        sweeping.delete_postings(sql, (posting_with(*row) for row in old))
        sql.executemany(_INSERT, sorted(posting_with(row[0], *row[4:]) for row in new if row[5]))
        if new:
            self._count(len(new), (row[5] for row in new))
        for key in {key_of(row[0]) for row in new if not row[5]}:
            self._postpone(key)
        if old:
            gone = set().union(*(codes_in(terms) for _, _, terms in old))
            vocabulary.delete_unused(sql, gone.difference(*(row[5].split() for row in new)))
        if self._removed or again:
            sweeping.sweep_if_little(sql)
            self.has_work |= bool(sweeping.count_discarded(sql, 1))
        self._removed, self._added, self._edited, self._facets = set(), {}, {}, {}

    def _index_waiting(self, key: int) -> None:
        sql, facets, (first, last) = self._sql, self._stored_facets(key), id_range(key)
        query = f"""SELECT id, facets, terms, byte_start, byte_length FROM {_ITS}
                    AND (terms = '' OR facets != ?) LIMIT {_PASSAGES_AT_ONCE}"""
        deadline = time.monotonic() + _STEP_SECONDS
        while rows := list(sql.execute(query, (first, last, facets))):
            self._refile([row[:3] for row in rows if row[2]], facets)
            self._encoder.begin(sql)
            new = []
            with sql.blob_open("main", "texts", "content", key, False) as text:
                for passage_id, _, _, byte_start, byte_length in (r for r in rows if not r[2]):
                    text.seek(byte_start)
                    new.append((passage_id, facets, self._terms(text.read(byte_length).decode())))
            self._encoder.end()
            sql.executemany("UPDATE passages SET facets = ?2, terms = ?3 WHERE id = ?1", new)
            sql.executemany(_INSERT, [posting_with(*row) for row in new])
            self._count(0, (terms for _, _, terms in new))
            first = rows[-1][0] + 1
            if time.monotonic() > deadline:
                return
        sql.execute("DELETE FROM unindexed WHERE item = ?", (key,))

    def step(self) -> bool:
        """A little of the work that waits. False if there was none."""
        if key := self._sql.execute("SELECT min(item) FROM unindexed").get:
            self._index_waiting(key)
            return True
        return sweeping.step(self._sql)


def is_behind(sql: apsw.Connection) -> bool:
    """Whether part of some long text cannot be found yet."""
    return bool(sql.execute("SELECT 1 FROM unindexed LIMIT 1").get)


def merge_some(sql: apsw.Connection, *, has_begun: bool = False) -> bool:
    """One short step towards a single segment, which is quickest to search. False when done.

    Without `has_begun` it takes in every segment, so each save would make it start over.
    """
    return sweeping.merge(sql, has_begun=has_begun)
