"""Whether the index agrees with the items. No problem quotes captured text."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

import apsw

from memex.filters import facets_of
from memex.model import Sighting
from memex.store import meta
from memex.store.index.sweeping import TERM_COUNT
from memex.store.index.terms import FIELD_BREAK, NUMBER_BITS, posting_with
from memex.store.index.writer import PASSAGE_COUNT

_PRIME = 2**31 - 1
_ITS_PASSAGES = f"""passages WHERE passages.id >= key << {NUMBER_BITS}
                    AND passages.id < (key + 1) << {NUMBER_BITS}"""


def _waiting(sql: apsw.Connection, table: str) -> Iterable[Any]:
    """An older format, which doctor does not upgrade, has no such table."""
    return sql.execute(f"SELECT * FROM {table}") if sql.table_exists("main", table) else ()


def _facet_problems(sql: apsw.Connection) -> Iterator[str]:
    unindexed = {key for (key,) in _waiting(sql, "unindexed")}
    rows = sql.execute(
        "SELECT key, type, subtype, at, via FROM items JOIN sightings ON item = key ORDER BY key"
    )
    stored = f"SELECT DISTINCT facets FROM (SELECT ? AS key), {_ITS_PASSAGES}"
    wrong = 0
    for (key, item_type, subtype), seen in groupby(rows, lambda row: row[:3]):
        facets = facets_of(item_type, subtype, (Sighting(*row[3:]) for row in seen))
        wrong += key not in unindexed and any(
            set(text.split()) != facets for (text,) in sql.execute(stored, (key,))
        )
    if wrong:
        yield f"Items indexed under the wrong type or day: {wrong:,}."


def _posting_problems(sql: apsw.Connection) -> Iterator[str]:
    """Both sides sum hash(token) * weight(rowid): one by passage, the other by token."""
    expected = passages = terms_held = 0
    stored = sql.execute("SELECT id, facets, terms FROM passages")
    for is_live, rows in ((True, stored), (False, _waiting(sql, "discarded"))):
        for passage_id, facets, terms in rows:
            rowid, tokens = posting_with(passage_id, facets, terms)
            distinct = set(tokens.split()) - {FIELD_BREAK} if terms else ()
            expected += sum(map(hash, distinct)) * ((rowid % _PRIME) ** 2 % _PRIME + 1)
            passages, terms_held = passages + is_live, terms_held + is_live * terms.count(" ")
    if (meta.get(sql, PASSAGE_COUNT) or 0, meta.get(sql, TERM_COUNT) or 0) != (
        passages,
        terms_held,
    ):
        yield "The index's totals are wrong."

    # The temporary table goes when the reader's transaction is rolled back.
    sql.execute(
        """PRAGMA query_only=OFF;
           CREATE VIRTUAL TABLE temp.postings_held USING fts5vocab(main, postings, instance);
           PRAGMA query_only=ON"""
    )
    by_token = f"""SELECT term, sum((doc % {_PRIME}) * (doc % {_PRIME}) % {_PRIME} + 1)
                   FROM temp.postings_held GROUP BY term"""
    found = codes = words = 0
    for token, weights in sql.execute(by_token):
        found += hash(token) * weights
        if token.isalnum():
            codes += 1
            words += sql.execute("SELECT count(*) FROM words WHERE id = ?", (int(token, 36),)).get
    if found != expected:
        yield "The index's postings do not match its passages."
    if codes > words:
        yield f"Indexed codes without a word: {codes - words:,}."
    unused = sql.execute("SELECT count(*) FROM words").get - words
    if unused > sum(1 for _ in _waiting(sql, "doubtful_words")):
        yield f"Words without postings: {unused:,}."


def problems(sql: apsw.Connection) -> Iterator[str]:
    uncovered = f"""SELECT count(*) FROM items JOIN texts ON item = key
        WHERE octet_length(content) IS NOT (SELECT sum(byte_length) FROM {_ITS_PASSAGES})"""
    if count := sql.execute(uncovered).get:
        yield f"Items whose passages do not cover their text: {count:,}."
    yield from _facet_problems(sql)
    yield from _posting_problems(sql)
