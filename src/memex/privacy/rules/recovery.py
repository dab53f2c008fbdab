"""What restores a wallet or an account: seed phrases and recovery codes."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from memex.privacy.scan import Rule, Span
from memex.privacy.values import is_technical_term
from memex.privacy.wordlists import WordList, any_seed_word, seed_lists, unaccented

_SEED_LENGTH = 12
_LETTER = "[A-Za-zà-ÿ\u0300-\u036f]"
_SEED_WORD = re.compile(f"{_LETTER}+")
_SEED_GAP = r"""[\s,"']+(?:\d\d?[.):]?\s*)?"""


def _read_seed(text: str, start: int, end: int) -> Iterator[Span]:
    stretch = text[start:end].lower()
    words = _SEED_WORD.findall(stretch)
    if not stretch.isascii():
        words = [word if word.isascii() else unaccented(word) for word in words]
    # Any text without punctuation, such as a transcript, gets here. Few have six listed in a row.
    if b"\1" * (_SEED_LENGTH // 2) not in bytes(map(any_seed_word().__contains__, words)):
        return
    runs = [run for listed in seed_lists() for run in _runs(words, listed)]
    places = [match.span() for match in _SEED_WORD.finditer(text, start, end)] if runs else []
    for first, last in runs:
        if len(set(words[first:last])) > _SEED_LENGTH / 2:
            yield places[first][0], places[last - 1][1]


def _runs(words: list[str], listed: WordList) -> Iterator[Span]:
    """Twelve words in a row that are listed but for one, which may be mistyped or misread."""

    def misses(first: int) -> Iterator[int]:
        return (i for i in reversed(range(first, first + _SEED_LENGTH)) if words[i] not in listed)

    first = 0
    while first + _SEED_LENGTH <= len(words):
        unlisted = list(islice(misses(first), 2))
        if len(unlisted) == 2:
            first = unlisted[1] + 1  # Testing backwards lets most words be skipped.
            continue
        last = first + _SEED_LENGTH
        while any(word in listed for word in words[last : last + 2]):
            last += 1
        yield first, last
        first = last


CODE_HEADINGS = (
    r"(?:recovery|backup|back-up|emergency|scratch|rescue|2fa)[ _-](?:verification )?(?:code|key)"
    r"|c[óo]digos? de (?:recupera|respaldo|seguridad|backup)|codes? de (?:secours|récupération)"
    r"|wiederherstellungs(?:code|schl)|codici di (?:recupero|backup)|резервные коды"
    r"|коды восстановления|恢复[码代]|备用(?:验证)?码|(?:복구|백업) ?코드"
    r"|(?:リカバリー?|バックアップ) ?コード|app[ -](?:specific )?password|setup key"
)
_CODE = re.compile(
    r"(?<![\w/.=-])(?:\d{4} \d{4}(?: \d{4}(?= *$))?|\d{3} \d{3} \d{3}"
    r"|(?:(?:[a-z2-7]{4} ){3,7}[a-z2-7]{4}|(?:[A-Z2-7]{4} ){3,7}[A-Z2-7]{4})(?= *$)"
    r"|[A-Za-z0-9]{3,8}(?:-[A-Za-z0-9]{3,8}){1,7}|[A-Za-z0-9]{6,32})(?![\w/@-])",
    re.M | re.A,
)
_NAME = re.compile(r"[A-Za-z]{2,}\d+[A-Za-z]?|\d+[A-Za-z]{2,}")
_HEADING_AGAIN = re.compile(f"(?i){CODE_HEADINGS}")
_REACH = 700
_LEAST_UNDER_HEADING, _LEAST_UNLABELLED = 3, 6


def _shape(code: str) -> str:
    return re.sub(r"\w", "x", code)


def _read_labelled_codes(text: str, start: int, end: int) -> Iterator[Span]:
    """Under a heading: the codes that share the shape of most, or one code right after it."""
    limit = end + _REACH
    if heading := _HEADING_AGAIN.search(text, end, limit):
        limit = heading.start()  # What follows that one is read from there.
    codes = list(_CODE.finditer(text, end, limit))
    sure = [code for code in codes if _is_no_word(code[0]) and not _is_name(text, end, code)]
    if not sure:
        return
    shape, count = Counter(_shape(code[0]) for code in sure).most_common(1)[0]
    if count >= _LEAST_UNDER_HEADING:
        # A code may happen to be all letters; a word of the same length has words around it.
        for code in codes:
            alone = text[code.start() - 1] == "\n" and text[code.end() : code.end() + 1] in "\r\n"
            if _shape(code[0]) == shape and (alone or code in sure or "-" in shape):
                yield code.span()
    elif len(sure[0][0]) >= 8 and re.fullmatch(
        r"\w*(?: [\w ]{1,30})?(?::| is)\s*|\w*\s*", text[end : sure[0].start()]
    ):
        yield sure[0].span()


def _is_name(text: str, heading_end: int, code: re.Match[str]) -> bool:
    """A standard, a model or a measure in a sentence: "RFC3339", "RTX4090", "30seconds"."""
    if not _NAME.fullmatch(code[0]):
        return False
    if is_technical_term(code[0]) and len(re.sub(r"\d", "", code[0])) > 2:
        return True
    # Codes are listed after a colon, or on lines of their own.
    lead = re.split(r"[:\n]", text[heading_end : code.start()])[-1]
    return bool(re.search(r"\b(?!(?:are|is|and|or)\b)[a-z]{2,} ", lead))


def _is_no_word(code: str) -> bool:
    if re.fullmatch(r"\d{4}-\d\d-\d\d|(?:19|20)\d\d.(?:19|20)\d\d|[A-Za-z]+-\d+", code):
        return False
    groups = re.split("[- ]", code)
    even = len(groups) >= 4 and len(set(map(len, groups))) == 1
    return even or any(map(str.isdigit, code))


def _read_bare_codes(text: str, start: int, end: int) -> Iterator[Span]:
    """With no heading: a list of codes alike in shape, unlike in content, mixed in every group."""
    codes = list(_CODE.finditer(text, start, end))
    if len(codes) < _LEAST_UNLABELLED or len({_shape(code[0]) for code in codes}) > 1:
        return
    columns = list(zip(*(code[0] for code in codes), strict=True))
    varied = [column for column in columns if len(set(column)) > 2]
    mixed = sum(not ("".join(column).isdigit() or "".join(column).isalpha()) for column in varied)
    if mixed > len(columns) / 2 and len(varied) >= len(columns) * 0.7:
        yield codes[0].start(), codes[-1].end()


_BARE_CODE = r"[A-Za-z0-9]{4,6}(?:-[A-Za-z0-9]{4,6})+"

SEED_RULES = (
    Rule(
        "seed phrase",
        rf"\b(?:{_LETTER}{{3,9}}{_SEED_GAP}){{11,}}{_LETTER}{{3,9}}",
        _read_seed,
    ),
)
HEADING_RULES = (Rule("recovery codes", f"(?i){CODE_HEADINGS}", _read_labelled_codes),)
LIST_RULES = (
    Rule(
        "recovery codes",
        rf"\b(?:{_BARE_CODE}[\s,]+(?:\d\d?[.)] *|[*•-] )?){{2,}}{_BARE_CODE}",
        _read_bare_codes,
    ),
)
