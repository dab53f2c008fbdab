"""Phone numbers: by their shape or the words before them, and otherwise by libphonenumber."""

import os
import plistlib
import re
import sys
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path

# Seven digits close together.
CUE = r"\d(?:[ ()./-]{0,3}\d){6}"

# libphonenumber takes about a tenth of a millisecond over each.
_MAX_TRIED = 30
_RUN = re.compile(r"(?:\(?\+ ?|\()?[0-9](?:(?:[ .-]|\) ?|\)-| ?\(| ?/ ?| - )?[0-9])*")
_NAMED = re.compile(
    r"(?:\b(?:t[eé]l(?:[eé](?:ph|f)one?o?)?|tlf|tfno|ph|(?:cell)?phone|mob(?:ile?)?|m[oó]vil|cell?"
    r"|celular|cellulare|handy|portable|fax|call|ring|text|dial|whatsapp|ll[aá]ma\w{0,3}|telefoon"
    r"|puh|тел(?:ефон)?|моб)\b(?: (?:me|us|him|her|number|no|is|on|at|al)\b){0,3}"
    r"|电话|電話|手机|手機|携帯|전화|연락처|휴대폰)(?:番号|号码|번호)?\W{0,4}\Z",
    re.IGNORECASE,
)
_OTHERWISE_NAMED = re.compile(
    r"(?:\b(?:order|invoice|tracking|account|ref|reference|id|isbn|serial|sku|ticket|pedido|factura"
    r")(?: (?:number|no|is)\b){0,2}\W{0,3}|[$€£¥#] ?|[A-Za-z_=/]|\w[-.,:])\Z",
    re.IGNORECASE,
)
_GOES_ON = re.compile(r"(?!x\d|ext)[A-Za-z_%@]| ?[€%]|[-.,:/]\d|[-_][A-Za-z]")
_OTHER_NUMBER = re.compile(
    r"\+?\d+\.\d+|\d{1,3}(?:\.\d{1,3}){3}|[1-9]\d?(?:[ .]\d{3})+"  # a fraction, an IP, thousands
    r"|(?:(?:1\d|20)\d\d\W{0,3}){2,}"  # years
    r"|(?:(?:19|20)\d\d([-./])\d\d?\1\d\d?|\d\d?([-./])\d\d?\2(?:19|20)?\d\d)(?: \d{1,4})?"  # dates
)
_NORTH_AMERICAN = re.compile(
    r"(?:1[ .-]?)?(?:\([2-9]\d\d\) ?\d{3}[ .-]?|[2-9]\d\d[.-]\d{3}[.-])\d{4}"
)
_WITH_TRUNK_PREFIX = re.compile(r"\(?0[1-9]\d{0,3}\)?(?:[ ./-]+\d{2,8}){1,4}")


@cache
def _mac_locale() -> str:
    """A program that launchd or an app starts has no LANG."""
    with suppress(OSError, ValueError):
        path = Path.home() / "Library/Preferences/.GlobalPreferences.plist"
        return str(plistlib.loads(path.read_bytes()).get("AppleLocale", ""))
    return ""


def _region() -> str:
    names = [os.environ.get(name, "") for name in ("LC_ALL", "LC_TELEPHONE", "LANG")]
    if sys.platform == "darwin":
        names.insert(1, _mac_locale())
    for name in names:
        # macOS writes a region that is not the language's own as en_US@rg=dezzzz.
        if found := re.search(r"rg=([a-z]{2})", name) or re.search(r"_([A-Z]{2})\b", name):
            return found[1].upper()
    return "US"


def _is_in_a_plan(number: str) -> bool:
    import phonenumbers

    if "+" in number:  # The plus says what it is, even if its range is not given out yet.
        with suppress(phonenumbers.NumberParseException):
            reason = phonenumbers.is_possible_number_with_reason(phonenumbers.parse(number))
            return reason == phonenumbers.ValidationResult.IS_POSSIBLE
    return phonenumbers.PhoneNumberMatcher(number, _region(), max_tries=4).has_next()


def has_phone(text: str) -> bool:
    runs = (run for run in _RUN.finditer(text) if 7 <= len(run[0]) <= 40)
    for run in islice(runs, _MAX_TRIED):
        number, before = run[0], text[max(0, run.start() - 30) : run.start()]
        digits = sum(map(str.isdigit, number))
        if digits < 7 or _GOES_ON.match(text, run.end()):
            continue
        is_other = _OTHER_NUMBER.fullmatch(number)
        if digits <= 15 and _NAMED.search(before) and not (is_other and is_other.lastindex):
            return True
        if is_other or ("+" not in number and _OTHERWISE_NAMED.search(before)):
            continue
        is_alone = number == text
        if _NORTH_AMERICAN.fullmatch(number) or (
            is_alone and 10 <= digits <= 11 and _WITH_TRUNK_PREFIX.fullmatch(number)
        ):
            return True
        # Amid other text, bare digits are far more often an id.
        if (is_alone or number[0] == "0" or not number.isdigit()) and _is_in_a_plan(number):
            return True
    return False
