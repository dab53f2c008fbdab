"""Passwords that only their place gives away: beside an email address, in a list or a table."""

import re
from collections.abc import Iterator

from memex.privacy.rules.assignments import PASSWORD
from memex.privacy.rules.generated import is_generated, is_passphrase
from memex.privacy.rules.labels import PASSWORD_WORDS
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
_NEXT_CELL = re.compile(r""":?[,;|]("?)([^\s"\0]{6,64}?)\1(?=[,;|\r\n]|$)""")
_IN_FIRST_CELL = re.compile(r"(?:^|\n)[\w -]{0,40}\Z")
_LABEL_CELL = re.compile(rf"(?im)[,;](?:{PASSWORD_WORDS})(?:[,;]|\r?$)")
_HEADER = re.compile(r"[\w ./#,;-]+\r?")
_NEXT_ROW = re.compile(r"\n([^\r\n]+)\r?")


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


def _read_next_cell(text: str, start: int, end: int) -> Iterator[Span]:
    """A table's row, as in "Wi-Fi password,value". In a header, the next cell is another name."""
    if (cell := _NEXT_CELL.match(text, end)) and not re.search(r"\w[(\[]|[)\]]$", cell[2]):
        is_label = _IN_FIRST_CELL.search(text, max(0, start - 41), start)
        if _is_password(cell[2], bool(is_label)):
            yield cell.span(2)


def _read_column(text: str, start: int, end: int) -> Iterator[Span]:
    """The cells under a header such as "Site,User,Password", as far as the table goes."""
    before = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    after = text[start : start + _REACH].partition("\n")[0]
    if not (_LABEL_CELL.match(after) and _HEADER.fullmatch(before + after)):
        return
    mark = text[start]
    cell = f'"[^"]*"|[^"{mark}][^{mark}]*|'
    column = re.compile(f"(?>(?:{cell}){mark}){{{before.count(mark) + 1}}}({cell})")
    position = start + len(after)
    while (row := _NEXT_ROW.match(text, position)) and not _LABEL_CELL.search(row[1]):
        value = column.match(text, *row.span(1))
        if value and " " not in value[1] and _is_password(value[1].strip('"'), True):
            yield value.span(1)
        position = row.end()


RULES = (
    Rule(PASSWORD, f"(?i)[,;](?:{PASSWORD_WORDS})", _read_column),
    Rule(PASSWORD, f"(?i){PASSWORD_WORDS}", _read_next_cell),
    Rule(PASSWORD, r"\w@[\w-]+(?:\.[\w-]+)*\.[A-Za-z]{2,}", _read_after_address),
    Rule(PASSWORD, _HEADING, _read_list),
)
