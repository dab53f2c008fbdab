"""Passwords with no label, told by how random they are or by their generator's format."""

import base64
import re
from collections.abc import Iterator

from memex.privacy.randomness import randomness
from memex.privacy.scan import Rule, Span
from memex.privacy.wordlists import is_common

GENERATED = "generated password"

_SHORTEST, _SHORTEST_WITH_SYMBOLS, _LONGEST = 12, 8, 128
# Bits of evidence needed in a clip that is one word, on a line of its own, and inside a sentence.
_ALONE, _ON_A_LINE, _IN_A_SENTENCE = 3.0, 12.0, 16.0

_SYMBOL = re.compile(r"[!@#$%^&*?~]")
# Random-looking by nature, yet public.
_PUBLIC = re.compile(
    r"""(?x)(?:[a-z][a-z0-9+]{1,20}://|(?i:data|mailto|urn|doi|magnet|spotify|arn|tel|did):|www\.
        |(?i:sha-?\d+|md5|h1)[:=-]|10\.\d{4,}/|[a-z0-9.-]+\.[a-z]{2,}/|(?:~|\.{1,2})/|[A-Z]:\\
        |/[a-z]{2,}/|\\\\|pk[_.]|\$(?:2[aby]|argon2\w*|[156y])\$|AAAA[BCE]|[a-z_-]{2,}=[^=]
        |\d{4}-\d\d-\d\d|=[A-Z]{2,}\().*
      |[\w.+-]+@[a-z0-9-]+(?:\.[a-z0-9-]+)*\.[a-z]{2,}
      |[\w.@+()/-]+\.(?:[a-z]{2,4}|mp[34]|m4a|7z|woff2?|JPE?G|PNG|PDF|HEIC|MOV)
      |[a-z]{2,12}_(?:[a-z]{3,8}_)?[A-Za-z0-9]{14,}  # An API object's id, such as cus_...
      |[a-z]{4,}-[\w-]{11}-\d{10,}|(?:chatcmpl|file|run|ftjob|org)-[A-Za-z0-9]{20,}
      |(?:0x|\#)?[0-9a-fA-F:-]+
      |[13][1-9A-HJ-NP-Za-km-z]{32,33}|(?:Qm|T)[1-9A-HJ-NP-Za-km-z]{33}(?:\w{11})?  # Coins, IPFS
      |1[\w-]{43}|UC[\w-]{22}|PL[\w-]{32}|ChIJ[\w-]{23}  # Google's documents, channels, places
      |.*(?:[aA]-[zZfF]|0-9|\\[dwsb][+*{]|%[a-zA-Z][-/:]?%[a-zA-Z][-/:]?%|(?i:yyyy|hh:mm)
        |\(\?[P:]|\\U000|\$[A-Z]{1,2}\$\d+\b|\#L\d+(?:-L\d+)?$|``|</?[A-Za-z]+>).*
      |(?:[A-Z][a-z]?\d{0,2}|[()]\d?){3,}(?<=\d)(?<![a-z]\d)  # A chemical formula"""
)
_BRACKETED = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}")
_BRACKET_PAIR_BITS = 8.0
# Emphasis, a heading or a tag: the marks are not part of the word.
_MARKDOWN = re.compile(
    r"(\*{1,3}|_{1,3}|~~|==|`)(.+?)[:.!?]*\1[:.,;!?]*|#{1,6}([A-Za-z][a-z]+\d*)[:!?]*"
)
_PERCENT_ESCAPES = re.compile(r"(?:%[0-9A-F]{2}[^%]*){2}")
# How people satisfy a password policy: Summer2024!, Ramesh@123, P@ssw0rd1.
_CHOSEN = re.compile(
    r"(?:[A-Z][a-z]{2,}){1,3}(?:\d{2,4}[!@#$%*]{1,2}|[!@$*]\d{3,4}[!@#$*]?)"
    r"|(?=.*\d)[A-Z][a-z0-9]*[@$][a-z$]+0[a-z]+[\d!]*"
)
_PHRASE = re.compile(r"[A-Za-z]{3,10}\d?([-.])(?:[A-Za-z]{3,10}\d?\1){1,8}[A-Za-z]{3,10}\d?")
_APPLE = r"[A-Za-z0-9]{6}-[A-Za-z0-9]{6}-[A-Za-z0-9]{6}"


def bare_kind(word: str) -> str | None:
    """The kind of secret that a clip of this one word is."""
    if is_generated(word):
        return GENERATED
    if is_passphrase(word):
        return "passphrase"
    return "password" if 8 <= len(word) <= 40 and _CHOSEN.fullmatch(word) else None


def is_generated(word: str, evidence: float = _ALONE) -> bool:
    if marked := _MARKDOWN.fullmatch(word):
        word = marked[2] or marked[3]
    if not _SHORTEST_WITH_SYMBOLS <= len(word) <= _LONGEST or not re.fullmatch("[!-~]+", word):
        return False
    if _is_apple_password(word):
        return True
    symbols = bool(_SYMBOL.search(word))
    if not symbols and len(word) < _SHORTEST:
        return False
    # Codes and ids keep to one case. Generators that do so make up for it with symbols.
    if word in (word.lower(), word.upper()):
        if len(_SYMBOL.findall(word)) < 2 or not re.search(r"[A-Za-z]\d|\d[A-Za-z]", word):
            return False
        evidence += 12
    if _PUBLIC.fullmatch(word) or _PERCENT_ESCAPES.search(word) or _is_encoded_text(word):
        return False
    code_like = _BRACKET_PAIR_BITS * len(_BRACKETED.findall(word))
    return randomness(word) - code_like > evidence


def is_passphrase(word: str) -> bool:
    """Words drawn from a list are mostly rare ones; the words of a name are mostly common."""
    if len(word) > _LONGEST or not (match := _PHRASE.fullmatch(word)):
        return False
    parts = word.split(match[1])
    words = [part.rstrip("0123456789") for part in parts]
    digits = sum(part[-1].isdigit() for part in parts)
    if not all(word.islower() or word.istitle() or word.isupper() for word in words):
        return False
    rare = sum(not is_common(word) for word in words)
    if digits == 1 and all(map(str.istitle, words)):
        return rare >= len(words) / 2
    return len(words) >= 4 and not word.isupper() and rare > len(words) * 0.55


def _is_apple_password(word: str) -> bool:
    """Three groups of two syllables, with one capital and one digit among them."""
    if not re.fullmatch(_APPLE, word):
        return False
    counts = sum(map(str.isupper, word)), sum(map(str.isdigit, word))
    return counts == (1, 1) and sum(is_common(group) for group in word.split("-")) == 0


def _is_encoded_text(word: str) -> bool:
    """Base64 of readable text, unless that is a `user:password`."""
    try:
        text = base64.b64decode(word, validate=True).decode()
    except ValueError:
        return False
    return text.strip().isprintable() and not re.fullmatch(r"[\w.@-]+:\S+", text)


def _read_apple(text: str, start: int, end: int) -> Iterator[Span]:
    glued = text[start - 1 : start] in ("-", "/") or text[end : end + 1] == "-"
    if not glued and _is_apple_password(text[start:end]):
        yield start, end


def _read_line(text: str, start: int, end: int) -> Iterator[Span]:
    word = text[start:end].strip()
    if word.islower() or re.search(r"""[(\[{"',;=]""", word):
        return
    # The last line of a block of base64 is short too.
    continues = re.search(r"[\w+/]{40}\s*$", text[max(0, start - 44) : start], re.A)
    if not continues and is_generated(word, _ON_A_LINE):
        first = text.index(word, start)
        yield first, first + len(word)


def _read_word(text: str, start: int, end: int) -> Iterator[Span]:
    word = text[start:end].lstrip().rstrip(".")
    if not word[0].isascii():
        word = word[1:]
    follows = text[end : end + 1]
    ends = follows in ("", ",") or follows.isspace() or not follows.isascii()
    if ends and len(word) >= _SHORTEST and is_generated(word, _IN_A_SENTENCE):
        first = text.index(word, start)
        yield first, first + len(word)


_LINE = r"[!-~]{12,40}"
_PART = r"[\w!@#$%^&*.?+~-]*"

RULES = (
    Rule(GENERATED, rf"\b{_APPLE}\b", _read_apple),
    Rule(GENERATED, rf"(?m)\n[ \t]*{_LINE}[ \t\r]*$|\A{_LINE}[ \t\r]*\n", _read_line),
    Rule(GENERATED, rf"(?:^|[\s\x{{3000}}-\x{{ffff}}]){_PART}\w[!@#$%^&*]+\w{_PART}", _read_word),
)
