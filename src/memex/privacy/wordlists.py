"""The word lists that rules consult, loaded at first use."""

import unicodedata
from array import array
from bisect import bisect_left
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

SEED_LANGUAGES = ("english", "spanish", "french", "italian", "portuguese", "czech")


class WordList:
    """Words kept as sorted hashes, in a tenth of the memory of a set."""

    def __init__(self, words: Iterable[str]) -> None:
        self._hashes = array("q", sorted(map(hash, words)))

    def __contains__(self, word: str) -> bool:
        index = bisect_left(self._hashes, hash(word))
        return index < len(self._hashes) and self._hashes[index] == hash(word)


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


def read_seed_words(language: str) -> list[str]:
    """The BIP-39 list of a language, without accents."""
    path = files("mnemonic") / "wordlist" / f"{language}.txt"
    return unaccented(path.read_text("utf-8")).split()


@cache
def seed_lists() -> tuple[WordList, ...]:
    return tuple(WordList(read_seed_words(language)) for language in SEED_LANGUAGES)


@cache
def any_seed_word() -> frozenset[str]:
    return frozenset(word for language in SEED_LANGUAGES for word in read_seed_words(language))


@cache
def _common_words() -> WordList:
    lines = (files("memex.privacy") / "common_words.txt").read_text("utf-8").splitlines()
    return WordList(word for line in lines if not line.startswith("#") for word in line.split())


@cache
def _english_seed_words() -> WordList:
    return WordList(read_seed_words("english"))


def is_everyday_english(word: str) -> bool:
    return is_common(word) or word in _english_seed_words()


def is_common(word: str) -> bool:
    """Whether this is one of the most frequent words of prose or of programs."""
    word = word.lower()
    return word in _common_words() or word.removesuffix("s") in _common_words()
