"""Private keys in PEM, OpenSSH, PGP, PuTTY and JWK form, whole or cut short."""

import re
from collections.abc import Iterator

from memex.privacy.scan import Rule, Span

# OCR reads five hyphens as any number of any dash.
_DASHES = "[-–—]"
_LABEL = "[A-Z0-9 ]*(?:PRIVATE ?KEY|SECRET KEY|Static key V1)(?: BLOCK)?"
_TO_END = re.compile(rf"((?:(?!BEGIN[ A-Z]|END ?[A-Z]+ ).)*+)END ?{_LABEL} ?{_DASHES}*", re.DOTALL)
_MATERIAL = re.compile(r"[A-Za-z0-9+/]{20}")
_BREAK = r"""(?:[\s"'>#,]|\\[rn])"""
_LINES = re.compile(
    rf"(?:\s*(?:Proc-Type|DEK-Info|Version|Comment):.{{0,100}})*+"
    rf"(?:{_BREAK}*+[A-Za-z0-9+/=]{{16,}}+)++(?:{_BREAK}++[A-Za-z0-9+/]*+=+)?"
)
_REACH = 20_000


def _read_block(text: str, start: int, end: int) -> Iterator[Span]:
    block = _TO_END.match(text, end, end + _REACH)
    if block and _MATERIAL.search(block[1]):
        yield start, block.end()
    elif lines := _LINES.match(text, end, end + _REACH):
        yield start, lines.end()


def _read_lines(text: str, start: int, end: int) -> Iterator[Span]:
    if lines := _LINES.match(text, end):
        yield start, lines.end()


def _read_jwk(text: str, start: int, end: int) -> Iterator[Span]:
    if '"kty"' in text[max(0, start - 3000) : end + 3000]:
        yield text.rindex('"', start, end) + 1, end


# How keys begin without their armour: OpenSSH, PKCS #1, PKCS #8, EC, Ed25519, and PEM in base64.
_OPENINGS = (
    "b3BlbnNzaC1rZXktdjE",
    r"MII[\w+/]{3}IBA(?:AK[BC]|DANBgkqhkiG9w0BAQEFAAS)",
    "MHcCAQEEI|MIGHAgEAMBMGByqGSM49",
    "MC4CAQAwBQYDK2V",
    "LS0tLS1CRUdJTiB(?:SU0EgUFJJVkFURS|QUklWQVRFIEtFW|FQyBQUklWQVRF|PUEVOU1NIIFBSSVZB)",
)

RULES = (
    Rule("private key", f"{_DASHES}* ?BEGIN ?{_LABEL} ?{_DASHES}*", _read_block),
    Rule("private key", r"Private-Lines: \d+", _read_lines),
    Rule("private key", "|".join(_OPENINGS), _read_lines),
    Rule("private key", r'"(?:[dpqk]|dp|dq|qi)": ?"[\w-]{20,}', _read_jwk),
)
