"""Erases the postings and words of discarded passages, in steps that survive a crash.

A few postings are erased in place, which rewrites a page for each. Many are deleted plainly, which
only marks them, and then merged away, which rewrites the whole index once over.
"""

import json
from collections.abc import Iterable

import apsw

from memex.store import meta
from memex.store.index import vocabulary
from memex.store.index.terms import code_of, codes_in, posting_with

TERM_COUNT = "term_count"
# Erasing one term in place takes as long as merging this many.
_IN_PLACE_COST = 1000
_CHARS_A_TERM = 4
# Each of these is a fraction of a second's work.
_IN_PLACE_PASSAGES, _PLAIN_PASSAGES, _MERGED_PAGES, _PROBED_WORDS = 12, 400, 500, 5000
_MERGES_OWED = "merges_owed"
# FTS5 keeps its marks, which tell what was deleted, unless it merges into its last level. If all
# segments are on one level it may not, so there are two merges, each begun and then continued.
_MERGE_STAGES = 4
_DELETE = "INSERT INTO postings(postings, rowid, terms) VALUES ('delete', ?, ?)"


def _command(sql: apsw.Connection, name: str, value: int) -> bool:
    """Whether FTS5 found anything to do."""
    before = sql.total_changes()
    sql.execute("INSERT INTO postings(postings, rank) VALUES (?, ?)", (name, value))
    return sql.total_changes() - before > 1


def merge(sql: apsw.Connection, *, has_begun: bool) -> bool:
    return _command(sql, "merge", _MERGED_PAGES if has_begun else -_MERGED_PAGES)


def delete_postings(sql: apsw.Connection, rows: Iterable[tuple[int, str]]) -> None:
    # FTS5 writes a new segment each time a rowid is not above the last.
    sql.executemany(_DELETE, sorted(rows))


def count_discarded(sql: apsw.Connection, most: int) -> int:
    return int(sql.execute("SELECT count(*) FROM (SELECT 1 FROM discarded LIMIT ?)", (most,)).get)


def is_owed(sql: apsw.Connection) -> bool:
    query = "SELECT EXISTS (SELECT 1 FROM discarded) OR EXISTS (SELECT 1 FROM doubtful_words)"
    return bool(sql.execute(query).get or meta.get(sql, _MERGES_OWED))


def _take(sql: apsw.Connection, count: int) -> set[str]:
    """Delete the postings of so many discarded passages, and give their codes."""
    query = """DELETE FROM discarded WHERE id IN (SELECT id FROM discarded LIMIT ?)
               RETURNING id, facets, terms"""
    rows = list(sql.execute(query, (count,)))
    delete_postings(sql, (posting_with(*row) for row in rows))
    return set().union(*(codes_in(terms) for _, _, terms in rows))


def sweep_if_little(sql: apsw.Connection) -> None:
    if 0 < count_discarded(sql, _IN_PLACE_PASSAGES + 1) <= _IN_PLACE_PASSAGES:
        vocabulary.delete_unused(sql, _take(sql, _IN_PLACE_PASSAGES))


def _is_cheaper_in_place(sql: apsw.Connection) -> bool:
    affordable = (meta.get(sql, TERM_COUNT) or 0) // _IN_PLACE_COST
    query = "SELECT total(length(terms)) FROM (SELECT terms FROM discarded LIMIT ?)"
    return bool(sql.execute(query, (affordable,)).get < affordable * _CHARS_A_TERM and affordable)


def _merge(sql: apsw.Connection, stage: int) -> None:
    if not stage % 2:
        # A row that comes and goes leaves a segment on the first level, so there is one to merge.
        _command(sql, "secure-delete", 0)
        sql.execute("INSERT INTO postings(rowid, terms) VALUES (0, '_'); " + _DELETE, (0, "_"))
        _command(sql, "secure-delete", 1)
        merge(sql, has_begun=False)
        meta.put(sql, _MERGES_OWED, stage - 1)
    elif not merge(sql, has_begun=True):
        meta.put(sql, _MERGES_OWED, stage - 1)


def step(sql: apsw.Connection) -> bool:
    """False if nothing was left to do."""
    stage = meta.get(sql, _MERGES_OWED)
    if count_discarded(sql, 1):
        if stage != _MERGE_STAGES and _is_cheaper_in_place(sql):
            vocabulary.delete_unused(sql, _take(sql, _IN_PLACE_PASSAGES))
            return True
        _command(sql, "secure-delete", 0)
        doubtful = [int(code, 36) for code in _take(sql, _PLAIN_PASSAGES)]
        _command(sql, "secure-delete", 1)
        query = "INSERT OR IGNORE INTO doubtful_words SELECT value FROM json_each(?)"
        sql.execute(query, (json.dumps(doubtful),))
        meta.put(sql, _MERGES_OWED, _MERGE_STAGES)
    elif stage:
        _merge(sql, stage)
    else:
        query = """DELETE FROM doubtful_words
                   WHERE id IN (SELECT id FROM doubtful_words LIMIT ?) RETURNING id"""
        if not (ids := list(sql.execute(query, (_PROBED_WORDS,)))):
            return False
        vocabulary.delete_unused(sql, (code_of(word_id) for (word_id,) in ids))
    return True


def clear(sql: apsw.Connection) -> None:
    sql.execute("DELETE FROM discarded; DELETE FROM doubtful_words")
    meta.put(sql, _MERGES_OWED, 0)
