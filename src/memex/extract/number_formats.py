"""Show a spreadsheet's number as its format code does (ECMA-376, 18.8.31), in English."""

import calendar
import operator
import re
from datetime import datetime, timedelta
from decimal import ROUND_HALF_UP, Context, Decimal
from fractions import Fraction
from functools import lru_cache

from memex.extract.tables import cell_text

# Codes that a file need not spell out. Those for dates depend on the reader's country.
BUILT_IN = {
    1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%", 11: "0.00E+00",
    12: "# ?/?", 13: "# ??/??", 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy", 18: "h:mm AM/PM",
    19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0",
    48: "##0.0E+0", 32: "h:mm", 33: "h:mm:ss",
    **dict.fromkeys((5, 6, 42), "$#,##0;($#,##0)"),
    **dict.fromkeys((7, 8, 44), "$#,##0.00;($#,##0.00)"),
    **dict.fromkeys((37, 38, 41), "#,##0;(#,##0)"),
    **dict.fromkeys((39, 40, 43), "#,##0.00;(#,##0.00)"),
    **dict.fromkeys((14, 22, *range(27, 32), *range(34, 37), *range(50, 59)), "yyyy-mm-dd"),
}  # fmt: skip

_TOKEN = re.compile(
    r'"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|.', re.I | re.S
)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[\d.]+)\]")
_COMPARE = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq,
    "<>": operator.ne,
}  # fmt: skip
_TIME_PART = re.compile(r"y+|m+|d+|h+|s+|\[(h+|m+|s+)\]", re.I)
_SECONDS = {"h": 3600, "m": 60, "s": 1}
_DIGITS = ("0", "#", "?")
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def shown(number: float, code: str, *, from_1904: bool = False) -> str:
    """But a date in figures reads `2026-03-01`, and any other is followed by that form."""
    try:
        tokens, sign = _section(number, code)
        if any(map(_TIME_PART.fullmatch, tokens)):
            return sign + _moment(abs(number), tokens, from_1904)
        return _signed(sign, " ".join(_number(abs(number), tokens).split())) or cell_text(number)
    except (ValueError, ArithmeticError):
        return cell_text(number)


def _signed(sign: str, text: str) -> str:
    return sign + text if re.search("[1-9]", text) else text


@lru_cache(maxsize=512)
def _sections(code: str) -> list[list[str]]:
    sections: list[list[str]] = [[]]
    for token in _TOKEN.findall(code):
        if token == ";":
            sections.append([])
        else:
            sections[-1].append(token)
    return sections[:3]  # A fourth is for text.


def _section(number: float, code: str) -> tuple[list[str], str]:
    """The part of the code that applies, and the sign to put before it."""
    sections = _sections(code)
    sign = "-" if number < 0 else ""
    if _CONDITION.search(code):
        for tokens in sections:
            test = _CONDITION.search("".join(tokens))
            if not test or _COMPARE[test[1]](number, float(test[2])):
                return tokens, "" if {"-", "\\-", "(", "\\("} & set(tokens) else sign
        return [], sign
    if number < 0 and len(sections) > 1 and "@" not in sections[1]:
        # Text has no red, so a loss that only its colour marks keeps its sign.
        is_marked = any(
            _literal(token).strip(",.0#? ") for token in set(sections[1]) - set(sections[0])
        )
        return sections[1], "" if is_marked else sign
    return sections[2 if number == 0 and len(sections) > 2 else 0], sign


def _literal(token: str) -> str:
    if token[0] == "[":  # A currency with its country, else a colour or a condition.
        return token[2:-1].partition("-")[0] if token.startswith("[$") else ""
    if token[0] in "_*":  # Padding.
        return ""
    return token[1:] if token[0] == "\\" else token.strip('"')


def _number(number: float, tokens: list[str]) -> str:
    places = [index for index, token in enumerate(tokens) if token in _DIGITS]
    if not places:
        general = ("general", "@")
        return "".join(cell_text(number) if t.lower() in general else _literal(t) for t in tokens)
    start, end = places[0], places[-1] + 1
    start -= tokens[start - 1 : start] == ["."]
    value = Decimal(cell_text(number)) * 100 ** tokens.count("%")
    while end < len(tokens) and (tokens[end] == "," or tokens[end].isdigit()):
        end += 1
    if tokens[end - 1] == "/" or tokens[end : end + 1] == ["/"]:
        end += 1 + len(re.findall(r"\d", "".join(tokens[end + 1 : end + 4])))
    digits = tokens[start:end]
    while digits[-1] == ",":
        value, digits = value / 1000, digits[:-1]
    before, after = ("".join(map(_literal, part)) for part in (tokens[:start], tokens[end:]))
    pattern = "".join(digits)
    if fraction := re.search(r"\?/(\?+|\d+)$", pattern):
        return before + _fraction(value, fraction[1], " " in pattern) + after
    if re.search("(?i)[0#]e[+-][0#]", pattern):
        decimals = len(re.findall("[0#]", pattern.upper().partition("E")[0].partition(".")[2]))
        return f"{before}{float(value):.{decimals}E}{after}"
    return before + _decimal(value, digits) + after


def _decimal(value: Decimal, tokens: list[str]) -> str:
    point = tokens.index(".") if "." in tokens else len(tokens)
    left, right = tokens[:point], tokens[point + 1 :]
    decimals = sum(token in _DIGITS for token in right)
    rounded = value.quantize(Decimal(1).scaleb(-decimals), context=_ROUNDING)
    whole, _, fraction = f"{rounded:f}".partition(".")
    whole = whole.lstrip("0").zfill(left.count("0"))
    fraction = fraction.rstrip("0").ljust(right.count("0"), "0")
    if "," in left:
        whole = re.sub(r"(?<=\d)(?=(\d{3})+$)", ",", whole)
    else:
        # Digits fill their places from the right, around whatever stands between: 000-0000.
        rest, pieces = list(whole), []
        for token in reversed(left):
            pieces.append(_literal(token) if token not in _DIGITS else rest.pop() if rest else "")
        whole = "".join([*rest, *reversed(pieces)])
    return f"{whole}.{fraction}" if fraction else whole


def _fraction(value: Decimal, denominator: str, is_mixed: bool) -> str:
    if denominator.isdigit():
        below = int(denominator)
        above = round(value * below)
    else:
        above, below = (
            Fraction(value).limit_denominator(10 ** len(denominator) - 1).as_integer_ratio()
        )
    whole, above = divmod(above, below) if is_mixed else (0, above)
    return f"{whole or ''} {above}/{below}".strip() if above else str(whole)


def _moment(days: float, tokens: list[str], from_1904: bool) -> str:
    units = _units(tokens)
    code = "".join(tokens).lower()
    decimals = len(found[1]) if (found := re.search(r"s\]?\.(0{1,3})", code)) else 0
    seconds, fraction = divmod(round(days * 86_400 * 10**decimals), 10**decimals)
    # Excel counts a 29 February 1900 that never was.
    epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30 + (days < 60))
    moment = epoch + timedelta(seconds=seconds)
    date = "".join(unit for unit in units.values() if unit in "yMd")
    if sorted(date) == sorted("yMd") and not re.search("mmm|ddd|[^ -~]", code):
        return cell_text(moment)
    has_noon = "am/pm" in code or "a/p" in code
    clock = {"h": (moment.hour % 12 or 12) if has_noon else moment.hour, "m": moment.minute}
    values = {"y": moment.year, "M": moment.month, "d": moment.day, "s": moment.second, **clock}
    pieces, fraction_digits = [], iter(f"{fraction:0{decimals}}")
    for index, token in enumerate(tokens):
        unit, width = units.get(index), len(token)
        if unit and token[0] == "[":
            pieces.append(f"{seconds // _SECONDS[unit]:0{width - 2}}")
        elif unit == "y":
            pieces.append(str(moment.year)[-4 if width > 2 else -2 :])
        elif unit in ("M", "d") and width > 2:
            is_month = unit == "M"
            name = calendar.month_name[moment.month] if is_month else f"{moment:%A}"
            pieces.append(name[:3] if width == 3 else name)
        elif unit:
            pieces.append(f"{values[unit]:0{width}}")
        elif token.lower() in ("am/pm", "a/p"):
            pieces.append("PM" if moment.hour >= 12 else "AM")
        else:
            pieces.append(next(fraction_digits, "0") if token == "0" else _literal(token))
    text = "".join(pieces).strip()
    is_dated = days >= 1 and (date or ("[" not in code and days > 366))
    return f"{text} ({cell_text(moment)})" if is_dated else text


def _units(tokens: list[str]) -> dict[int, str]:
    """The unit of each token that has one. `m` is a month, `M` here, unless it is beside a time."""
    letters = {i: t.strip("[]")[0].lower() for i, t in enumerate(tokens) if _TIME_PART.fullmatch(t)}
    order = ["", *letters.values(), ""]
    for place, index in enumerate(letters, 1):
        is_minute = order[place - 1] == "h" or order[place + 1] == "s" or tokens[index][0] == "["
        if order[place] == "m" and not is_minute:
            letters[index] = "M"
    return letters
