"""Passwords that only their place gives away: beside an email address, or in a list of logins."""

import re
from collections.abc import Iterator

from memex.privacy.rules.assignments import PASSWORD
from memex.privacy.rules.generated import is_generated, is_passphrase
from memex.privacy.scan import Rule, Span
from memex.privacy.values import is_password_like

_HEADING = r"(?i)\b(?:log-?ins?|credentials|creds|passwords|(?:test|demo) (?:accounts?|users?))\b"
_REACH = 400
_BESIDE = re.compile(
    r"""[>"'`*]*(?:[ \t]*(?:[(\[,;:|/=–—→]|[-=]>|- )[ \t]*|[ \t]+|\r?\n[ \t]*)["'`]?"""
    r"""([^\s"'`,;|()\[\]<>\0]{6,40}?)\.?(?=[\s"'`,;|)\]]|$)"""
)
# A row of a list: a name, perhaps after a bullet, a comment mark or what it is for.
_ROW = re.compile(r"(?:\n[ \t|/#*•>-]*|: +)(?=[A-Za-z])[\w.-]{2,30}+(?=[ \t]*[(/:|,\t]| - )")
_ROW_ENDS = re.compile(r"""["'`)\]|.,; \t]*(?:[\r\n]|$)""")
# A word and a number, as people choose them. Ids and references are in one case, or have hyphens.
_WORD_AND_NUMBER = re.compile(r"[A-Za-z][a-z]{3,}(?:[A-Z][a-z]+)*[_.]?\d{1,6}")
_ANY_ADDRESS = re.compile(r"[/\\]|^[@#$]\w+$|^[\w.+-]+@[\w-]+\.\w|%[0-9A-F]{2}|[=:]|\*\.")


def _is_password(word: str, is_listed: bool) -> bool:
    if _ANY_ADDRESS.search(word) or not is_password_like(word) or word.isdigit():
        return is_listed and is_passphrase(word)
    has_all = all(re.search(kind, word) for kind in ("[a-z]", r"\d", "[!@#$%^&*?]"))
    if has_all or is_generated(word):
        return True
    return is_listed and bool(_WORD_AND_NUMBER.fullmatch(word) or re.search("[!@#$*].", word))


def _read_after_address(text: str, start: int, end: int) -> Iterator[Span]:
    if value := _BESIDE.match(text, end):
        # "address:word" and "address / word" are how logins are written, whatever stands above.
        is_pair = text[end : value.start(1)] in (":", " / ")
        is_listed = is_pair or re.search(_HEADING, text[max(0, start - _REACH) : start])
        if _is_password(value[1], bool(is_listed)):
            yield value.span(1)


def _read_list(text: str, start: int, end: int) -> Iterator[Span]:
    for row in _ROW.finditer(text, end, end + _REACH):
        value = _BESIDE.match(text, row.end())
        if not (value and _ROW_ENDS.match(text, value.end())):
            continue
        # "user: name7" gives a name; only "name / word7" surely gives a password.
        if _is_password(value[1], "/" in text[row.end() : value.start(1)]):
            yield value.span(1)


RULES = (
    Rule(PASSWORD, r"\w@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}", _read_after_address),
    Rule(PASSWORD, _HEADING, _read_list),
)
