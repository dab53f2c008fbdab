"""Word lists, each held as one string: a set would take twenty times the memory."""

import unicodedata
from functools import cache
from importlib.resources import files

SEED_LANGUAGES = ("english", "spanish", "french", "italian", "portuguese", "czech")


def unaccented(text: str) -> str:
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()


@cache
def seed_words(language: str) -> str:
    """The BIP-39 list of a language, without accents and with a space around each word."""
    words = (files("mnemonic") / "wordlist" / f"{language}.txt").read_text("utf-8")
    return f" {' '.join(unaccented(words).split())} "


@cache
def _common_words() -> str:
    lines = (files("memex.privacy") / "common_words.txt").read_text("utf-8").splitlines()
    return f" {' '.join(line for line in lines if not line.startswith('#'))} "


def is_common(word: str) -> bool:
    """Whether this is one of the most frequent words of prose or of programs."""
    word = word.lower()
    return any(f" {form} " in _common_words() for form in {word, word.removesuffix("s")})
