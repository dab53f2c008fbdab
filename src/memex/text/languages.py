"""Which languages a query may be in, their function words, and their Snowball stemmers."""

import threading
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from types import MappingProxyType

import Stemmer

from memex.text.words import fold

_LISTS = Path(__file__).with_name("stopwords.txt")


@cache
def stop_words() -> Mapping[str, frozenset[str]]:
    """Lower-case NFKC words with their accents, keyed as PyStemmer names its algorithms."""
    lists = {}
    for section in _LISTS.read_text(encoding="utf-8").split("\n[")[1:]:
        language, _, words = section.partition("]")
        lists[language] = frozenset(words.split())
    return MappingProxyType(lists)


_BY_SCRIPT: dict[str, tuple[str, ...]] = {
    "ARABIC": ("arabic", "persian"),
    "ARMENIAN": ("armenian",),
    "CYRILLIC": ("russian", "serbian"),
    "DEVANAGARI": ("hindi", "nepali"),
    "GREEK": ("greek",),
    "HEBREW": ("yiddish",),
    "TAMIL": ("tamil",),
}
_NOT_LATIN = {name for names in _BY_SCRIPT.values() for name in names} - {"serbian"}
_BY_SCRIPT["LATIN"] = (
    "english",
    *sorted(set(Stemmer.algorithms()) - _NOT_LATIN - {"english", "porter", "dutch_porter"}),
)

# These stemmers also remove beginnings, so a word's relatives may start with any of them.
_BEGINNINGS = {
    "arabic": "ال وال بال كال فال لل ولل و ب ل ف ك ي ت ن ا وي وت سي ست",
    "dutch": "ge",
    "indonesian": "di ke me mem men meng pe pem pen peng per be ber ter diper memper",
    "irish": "h n t b d g m bh",
    "persian": "مي نمي",
    "sesotho": "mo ba me le ma se di bo ho",
    "yiddish": "גע",
}

_stemmers = threading.local()  # A stemmer must not be shared between threads.


def stem_all(language: str, words: Sequence[str]) -> list[str]:
    """The stems, without accents."""
    if language not in _stemmers.__dict__:
        _stemmers.__dict__[language] = Stemmer.Stemmer(language, 0)
    stems = _stemmers.__dict__[language].stemWords(words)
    return [stem if stem.isascii() else fold(stem) for stem in stems]


def beginnings(language: str) -> list[str]:
    return _BEGINNINGS.get(language, "").split()


def stemmers_for(word: str) -> Sequence[str]:
    """The languages written in this word's script, the most widely used first."""
    return _BY_SCRIPT.get(unicodedata.name(word[0], "").partition(" ")[0], ())


@cache
def _languages_by_stop_word() -> dict[str, set[str]]:
    languages: dict[str, set[str]] = {}
    for language, words in stop_words().items():
        for word in words:
            # People often type a question without its accents.
            for spelling in (word, fold(word)):
                languages.setdefault(spelling, set()).add(language)
    return languages


def is_stop_word(word: str, languages: Iterable[str]) -> bool:
    return not _languages_by_stop_word().get(word, set()).isdisjoint(languages)


def guess_languages(words: Sequence[str]) -> list[str]:
    """The languages that the function words point to; none where there is too little to tell."""
    table = _languages_by_stop_word()
    votes = Counter(language for word in set(words) for language in table.get(word, ()))
    most = max(votes.values(), default=0)
    if most and votes["english"] == most:
        return ["english"]
    # One hit in a couple of words says little: "war poems" is not German.
    if most == 1 and len(words) <= 2:
        return []
    return sorted(language for language, count in votes.items() if count == most)
