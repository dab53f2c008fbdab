"""Judges a value that stands where a secret could: is it one, or a stand-in, a name or code?"""

import re

from memex.privacy.randomness import randomness

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_HEX = re.compile(r"(?:0x|[a-z0-9]{1,8}[-_])?[0-9a-f]{16,}", re.I)
_KEY_CHARACTERS = re.compile(r"[\w+/=.~:%|!*$-]+", re.A)
_MASKED = re.compile(r"(?i)x{5}|\*{3}|•|●|…|\.{3}|redacted|^(?:x+|[\W_]+)$")
_TEMPLATE = re.compile(
    r"""^(?:\$\{|\$\(|\{\{|\#\{|<%|\{%|%\(\w+\)|%[svdr](?:\W|$)|<\||\$\d$|\$env:|ENC\[|!(?:vault|secret|Ref)\b
        |(?:op|vault|arn|https?|file|env):[/\w])
      |^(?:<[\w .:/'-]*>?|\[[\w .-]*\]?|\{[\w.\[\]'"()]*\}?|%\w+%|\$[A-Z_][A-Z0-9_]*|__\w+__)$""",
    re.X,
)
_STAND_IN = re.compile(
    r"""(?ix)^[$@:][a-z_][\w.]*(?:$|->|[\[(])|\$\{|\{\{|\{[a-z_]*\}
      |(?:^|[\W_])(?:your|tu|votre|dein|insert|enter|replace|paste)(?:[\W_]|api|pass|key|tok|sec)
      |^pass(?:wor)?d\]$|^\\[UL]\$|[\W_]here$|placeholder|^change[\W_]?(?:me|this|it)$
      |^(?:my|the|some|example|dummy|fake|test|sample|new|old|db)?[\W_]?(?:api|access)?[\W_]?
        (?:pass(?:w(?:or)?d|phrase)?|pwd?|secret|token|key|user(?:name)?|value)$
      |^(?:null|nil|none|true|false|undefined|str(?:ing)?|text|bytes|bool(?:ean)?|todo|tbd|n/a
        |required|optional|empty|unset|hidden|example|secretstr|varchar.*|incorrect|invalid)$"""
)
_CODE = re.compile(
    r"""[&*!(\[]*[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)*(?:[(\[]|<[A-Za-z])
      |[&*!]*[A-Za-z_$][\w$]*(?:(?:\??\.|::|->)[A-Za-z_$][\w$]*)+[!?]?$
      |(?:~|\.{1,2})?/[\w.-]+/|[A-Za-z]:\\""",
    re.X,
)
_TECHNICAL_TERM = re.compile(
    r"""(?ix)(?:sha|md|aes|rsa|utf|base|pbkdf|argon|oauth|wpa|tls|iso|rfc|cve|pkcs|fido|ipv|[hre]s
        |scram-sha|ieee|ecma|ansi|din|pep|u?int|win|ed|x|v)[-\#]?\d[\w./-]*
      |[\d.,+/:-]+-?(?:char|digit|bit|byte|day|hour|min|letter|word|factor|step|st$|nd$|rd$|th$)\w*
      |\d+(?:[.,/:-]\d+)+\+?|[\w.+-]+@[\w-]+(?:\.[a-z]+)+|\w+://.*|1password.*
      |[\w.-]+@[\w.-]+'s
      |[\w-]+(?:\.[\w-]+)*\.(?:com|org|net|txt|md|pdf|html?|json|ya?ml|[jt]sx?|py|php|conf|csv)"""
)
_CLEARLY_RANDOM = 10.0


def is_placeholder(value: str) -> bool:
    """A variable, a template slot, a mask or words such as `your-key-here`."""
    value = value[:200]
    if not value or _MASKED.search(value) or _TEMPLATE.search(value):
        return True
    return bool(_STAND_IN.search(value)) and randomness(value) < _CLEARLY_RANDOM


def is_code(value: str) -> bool:
    """A call, an attribute, an index or a path, which fetches a secret but is none."""
    return bool(_CODE.match(value[:200])) and randomness(value) < _CLEARLY_RANDOM


def is_technical_term(value: str) -> bool:
    """The name of a standard or an algorithm, a version, a measure, an address or a file."""
    return bool(_TECHNICAL_TERM.fullmatch(value[:200]))


def is_key(value: str, shortest: int = 12) -> bool:
    """Machine-made: a long hexadecimal number, a UUID or a random string."""
    value = value[:200]
    if len(value) < shortest or not value.isascii() or is_placeholder(value):
        return False
    if _HEX.fullmatch(value) or UUID.search(value):
        return len(set(value)) > 4 and value.count("/") < 2
    if not _KEY_CHARACTERS.fullmatch(value):
        return randomness(value) > _CLEARLY_RANDOM and not _CODE.match(value)
    return not value.isdigit() and randomness(value) > 2 and not is_code(value)


def is_password_like(value: str) -> bool:
    """No word of any language: letters mixed with digits or symbols, or drawn at random."""
    value = value[:200]
    if len(value) < 5 or is_placeholder(value) or is_code(value):
        return False
    if not any(map(str.isalpha, value)):
        return value.isdigit()
    if _TECHNICAL_TERM.fullmatch(value):
        return randomness(value) > _CLEARLY_RANDOM and "://" not in value
    return bool(re.search(r"[\d@#$%^&*+=~]|[!?].", value)) or (
        value.isascii() and len(value) >= 8 and not value.islower() and randomness(value) > 4
    )
