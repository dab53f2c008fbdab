"""Whether the index agrees with the items. No problem quotes captured text."""

from collections.abc import Iterator
from itertools import groupby

import apsw

from memex.filters import facets_of
from memex.model import Sighting
from memex.store import meta
from memex.store.index.terms import FIELD_BREAK, NUMBER_BITS, posting
from memex.store.index.writer import PASSAGE_COUNT, TERM_COUNT

_PRIME = 2**31 - 1
_ITS_PASSAGES = f"""passages WHERE passages.id >= key << {NUMBER_BITS}
                    AND passages.id < (key + 1) << {NUMBER_BITS}"""


def _facet_problems(sql: apsw.Connection) -> Iterator[str]:
    rows = sql.execute(
        "SELECT key, type, subtype, at, via FROM items JOIN sightings ON item = key ORDER BY key"
    )
    stored = f"SELECT DISTINCT facets FROM (SELECT ? AS key), {_ITS_PASSAGES}"
    wrong = 0
    for (key, item_type, subtype), seen in groupby(rows, lambda row: row[:3]):
        facets = facets_of(item_type, subtype, (Sighting(*row[3:]) for row in seen))
        wrong += any(set(text.split()) != facets for (text,) in sql.execute(stored, (key,)))
    if wrong:
        yield f"Items indexed under the wrong type or day: {wrong:,}."


def _posting_problems(sql: apsw.Connection) -> Iterator[str]:
    """Both sides sum hash(token) * weight(rowid): one by passage, the other by token."""
    expected = passages = terms_held = 0
    for passage_id, facets, terms in sql.execute("SELECT id, facets, terms FROM passages"):
        rowid, tokens = posting(passage_id, terms)
        distinct = set(f"{tokens} {facets}".split()) - {FIELD_BREAK}
        expected += sum(map(hash, distinct)) * ((rowid % _PRIME) ** 2 % _PRIME + 1)
        passages, terms_held = passages + 1, terms_held + terms.count(" ")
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
    if unused := sql.execute("SELECT count(*) FROM words").get - words:
        yield f"Words without postings: {unused:,}."


def problems(sql: apsw.Connection) -> Iterator[str]:
    uncovered = f"""SELECT count(*) FROM items JOIN texts ON item = key
        WHERE octet_length(content) IS NOT (SELECT sum(byte_length) FROM {_ITS_PASSAGES})"""
    if count := sql.execute(uncovered).get:
        yield f"Items whose passages do not cover their text: {count:,}."
    yield from _facet_problems(sql)
    yield from _posting_problems(sql)
