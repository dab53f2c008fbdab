"""Payment card numbers: an issuer's prefix and length, a valid check digit, and no other label."""

import re
from collections.abc import Iterator

from memex.privacy.scan import Rule, Span

_ISSUED = re.compile(
    r"""4\d{15}(?:\d{3})?                                  # Visa
      |(?:5[1-5]|2[2-7])\d{14}                             # Mastercard, Mir
      |3[47]\d{13}|3(?:0[0-5]|[68]\d)\d{11}                # American Express, Diners
      |35(?:2[89]|[3-8]\d)\d{12}                           # JCB
      |(?:6[0245]|5[0678]|6[37])\d{14}|62\d{17}            # Discover, UnionPay, RuPay, Maestro""",
    re.X,
)
_GAP = "[ \u00a0\u2009\u202f–-]"
_GROUPED = rf"\d{{4}}(?:(?:{_GAP}{{1,2}}\d{{4}}){{3}}|{_GAP}\d{{6}}{_GAP}\d{{4,5}})"
_CARD_WORD = re.compile(
    r"(?i)card|visa|amex|\bcc|\bpan\b|tarjeta|cart[eaã]|karte|карт|卡|カード|카드|cvv|cvc"
)
_OTHER_LABEL = re.compile(
    r"(?i)(?:order|tracking|invoice|imei|iccid|serial|ticket|pedido|factura|ref(?:erence)?|iban"
    r"|account|transaction|id|заказ|订单|单号)(?:\W{0,3}(?:number|no|nr|n[úu]mero|is|号))?\W{0,5}$"
)
_GLUED_BEFORE = re.compile(rf"(?:[/=_#+-]|\d[.]|\d{{4}}{_GAP}|\b[A-Z]{{2}}\d\d (?:[A-Z]{{4}} )?)$")
_GLUED_AFTER = re.compile(rf"[/_-]\w|\.\w|{_GAP}\d{{4}}\b(?!/)")
_LAST_GROUP = re.compile(rf"{_GAP}\d{{3}}\b")


def _is_card(number: str) -> bool:
    digits = re.sub(r"\D", "", number)
    doubled = (int(digit) * (1 + place % 2) for place, digit in enumerate(reversed(digits)))
    return bool(_ISSUED.fullmatch(digits)) and sum(n // 10 + n % 10 for n in doubled) % 10 == 0


def _read_card(text: str, start: int, end: int) -> Iterator[Span]:
    if not _is_card(text[start:end]):
        longer = _LAST_GROUP.match(text, end)
        if not (longer and _is_card(text[start : longer.end()])):
            return
        end = longer.end()
    before = text[max(0, start - 30) : start]
    if _CARD_WORD.search(before) and not before.endswith("/"):
        yield start, end
        return
    glued = _GLUED_BEFORE.search(before) or _GLUED_AFTER.match(text, end)
    # Ids pass the check digit one time in ten, and 64-bit ones have 19 digits.
    long_id = end - start == 19 and text[start:end].isdigit() and text[start] == "4"
    if not (glued or long_id or _OTHER_LABEL.search(before)):
        yield start, end


RULES = (Rule("payment card", rf"\b(?:{_GROUPED}|[2-6]\d{{13,18}})\b", _read_card),)
