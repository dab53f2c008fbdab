"""The full-text index. Outside this package, nothing knows its format or writes FTS5 syntax.

`IndexWriter` adds and removes items, `problems` checks it against them, and a `Searcher` expands a
query's words and finds their best passages. A passage is known by an id, from which `key_of` gives
its item.
"""

from memex.store.index.candidates import Effort
from memex.store.index.checks import problems
from memex.store.index.concepts import Concept, Phrase, Query, QueryWord
from memex.store.index.postings import after, count_passages, few_passages, passages_of, place_of
from memex.store.index.scoring import PassageScore
from memex.store.index.searcher import Searcher
from memex.store.index.spelling import release_dictionaries
from memex.store.index.sweeping import is_owed as is_erasure_owed
from memex.store.index.terms import id_range, key_of, key_sql
from memex.store.index.usage import Usage, newest_with
from memex.store.index.vocabulary import Encoder
from memex.store.index.writer import IndexWriter, is_behind, merge_some

__all__ = [
    "Concept",
    "Effort",
    "Encoder",
    "IndexWriter",
    "PassageScore",
    "Phrase",
    "Query",
    "QueryWord",
    "Searcher",
    "Usage",
    "after",
    "count_passages",
    "few_passages",
    "id_range",
    "is_behind",
    "is_erasure_owed",
    "key_of",
    "key_sql",
    "merge_some",
    "newest_with",
    "passages_of",
    "place_of",
    "problems",
    "release_dictionaries",
]  # fmt: skip
