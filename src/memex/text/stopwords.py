"""Function words by language: the words of a question that say nothing about its subject."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from types import MappingProxyType

_LISTS = Path(__file__).with_name("stopwords.txt")


@cache
def stop_words() -> Mapping[str, frozenset[str]]:
    """Lower-case NFKC words with their accents, keyed as PyStemmer names its algorithms."""
    lists = {}
    for section in _LISTS.read_text(encoding="utf-8").split("\n[")[1:]:
        language, _, words = section.partition("]")
        lists[language] = frozenset(words.split())
    return MappingProxyType(lists)
