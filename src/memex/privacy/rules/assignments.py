"""Values given to a secret's name, in code, configuration, headers and forms."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memex.privacy.randomness import randomness
from memex.privacy.rules.generated import is_passphrase
from memex.privacy.scan import Finding, Rule
from memex.privacy.values import UUID, is_code, is_key, is_password_like, is_placeholder
from memex.privacy.wordlists import is_common

PASSWORD = "password"
CREDENTIAL = "credential"

_STEMS = (
    "pass(?:w(?:or)?d|phrase|code)?|pwd?|psk|secrets?|tokens?|keys?|auth|authorization"
    "|cred(?:ential)?s?|sess(?:ion)?(?:_?id)?|sid|salt|pepper|pat|bearer|jwt|seed"
)
# Names are judged as lower-case words: `dbPassword2` is "db password".
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_QUALIFIER = re.compile(
    r"(?: (?:prod|production|dev|staging|test|live|old|new|value|base|b|hex|data|str|string|plain"
    r"|text|raw|v|confirm|confirmation|admin|root|primary|secondary))+$"
)
_PASSWORD_NAME = re.compile(
    r"(?:pass ?(?:w(?:or)?d|phrase|code)|pwd|psk|pre ?shared ?key"
    r"|(?:\b|store|key|db|ssh|require|bind|root)(?:pass|pw))$"
)
_SECRET_NAME = re.compile(
    r"(?:secret|token|credentials?|\b(?:creds?|auth|authorization|bearer|jwt|pat)"
    r"|(?:api|access|secret|private|priv|account|auth|app|application|master|signing|encryption|hmac"
    r"|client|subscription|service|role|admin|licen[cs]e|consumer|shared|session|jwt) ?key)s?$"
)
_VAGUE_NAME = re.compile(r"(?:\b(?:keys?|salt|pepper|seed|sid)|sess(?:ion)? ?id|\bsession)$")
_HARMLESS_NAME = re.compile(
    r"\b(?:pub(?:lic)?|publishable|primary|foreign|cache|partition|sort|idempotency|site|object|row"
    r"|routing|host|gpg|page|next|continuation|sync|cancellation|message|account(?= sid)|render"
    r"|first|second) ?(?:key|token|sid|pass)$|\b(?:[abdmoq]+psk)$"
    r"|\b(?:forgot|show|hide|change|reset|invalid|wrong|enter) password$"
)
_NAME_BEHIND = re.compile(r"[\w.-]*", re.A)
_NAME_AHEAD = re.compile(r"[\w-]*", re.A)
_VALUE = re.compile(
    r"""[ \t]*(?:[bru@]?\\?(?:"((?:[^"\\\n\0]|\\[^"\n]){1,4096}+)\\?"|'([^'\n\0]{1,4096}+)'
        |`([^`\n\0]{1,4096}+)`|[“‘]([^”’\n\0]{1,200}+)[”’])|["']?([!#-&(-~¡-ɏ][!-~¡-ɏ]{0,255}))""",
    re.X,
)
_REST_OF_KEY = re.compile(r"[\w+/=.~%-]*", re.A)
_NEXT_FIELD = re.compile(r"""[;&,][A-Za-z][\w ]{1,24}=|</|\\n|["'][,;)}\]>]*$|",|[,;]$""")
_LINE_ENDS = re.compile(r"[ \t]*(?:[\r\n]|$|#|;[A-Z])")
_NAMES_A_SECRET = re.compile(r"(?i)pass|pwd|secret|token|key|contrase|senha|hash|auth")
_IDENTIFIER = re.compile(r"[A-Za-z]*(?:_|[a-z][A-Z])[A-Za-z_]*\d{0,2}|[a-z]{1,4}\d")

# Options within an option, a grammar's slots, JSON and subscripts.
_SYNTAX = re.compile(r"""^[\w.:]*[a-z]{3}=[a-z<]|^\{"|^\$\w+[{\[]""")


class Value(NamedTuple):
    text: str
    start: int
    quoted: bool

    @property
    def end(self) -> int:
        return self.start + len(self.text)


def value_at(text: str, position: int) -> Value | None:
    """The quoted string or the bare word that starts here."""
    match = _VALUE.match(text, position)
    if not match or not (group := match.lastindex):
        return None
    value, quoted = match[group], group < 5
    if not quoted and (field := _NEXT_FIELD.search(value)):
        value = value[: field.start()]
    while not quoted and value[-1:] in (")", "}") and not re.search(r"[({]", value):
        value = value[:-1]
    return Value(value, match.start(group), quoted)


def judge(name: str, value: str, literal: bool) -> str | None:
    """The kind of secret that this value is under this name. A literal cannot be a variable."""
    words = _QUALIFIER.sub("", " ".join(_WORD.findall(name[-80:])).lower())
    if _HARMLESS_NAME.search(words):
        return None
    if _PASSWORD_NAME.search(words):
        vague = words in ("pass", "pw", "pwd")  # Also a ticket, a test's result and a folder.
        if vague and value.isupper() and value.isalnum():
            return None
        return PASSWORD if _is_password(value, literal and not vague) else None
    if _SECRET_NAME.search(words):
        chosen = literal and words.endswith(("secret", "secret key"))
        return CREDENTIAL if _is_credential(value, literal, chosen) else None
    if _VAGUE_NAME.search(words) and is_key(value, shortest=16) and not _SYNTAX.search(value):
        # Under a bare `key`, a UUID or a digest is far more often a record's identifier.
        identifier = UUID.search(value) or re.fullmatch(r"[0-9a-f]{,63}|.*[/:].*\.\w+", value[:200])
        return CREDENTIAL if name.isupper() or not identifier else None
    return None


def _is_password(value: str, literal: bool) -> bool:
    if len(value) < 4 or is_placeholder(value) or re.fullmatch(r"\d+-A?PSK", value):
        return False
    if " " in value:
        words = value.split()
        sentence = value[0].isupper() or _NAMES_A_SECRET.search(value) or not value.isascii()
        return literal and len(words) >= 3 and all(map(str.isalnum, words)) and not sentence
    if not literal:
        variable = _IDENTIFIER.fullmatch(value) and randomness(value) < 4
        return not variable and (is_password_like(value) or is_passphrase(value))
    if is_password_like(value) or value.isdigit():
        return True
    # What is left is plain words, which may as well be a form's label or a field's name.
    label = _NAMES_A_SECRET.search(value) and not value.isalpha()
    return value.isascii() and not (
        label or (value.istitle() and value.isalpha()) or is_code(value)
    )


def _is_credential(value: str, literal: bool, chosen: bool) -> bool:
    if len(value) < 8 or re.search(r" |^[\d.]+$|\[[aA]-[zZ]", value) or is_placeholder(value):
        return False
    if is_key(value):
        return not re.fullmatch(r"0x[0-9a-fA-F]{40}", value)  # A coin's public address.
    if literal and chosen and not value.isupper() and len(value) >= 12:
        return not is_code(value)
    digits = sum(map(str.isdigit, value[:200]))
    return is_password_like(value) and digits >= (2 if literal else 4) and digits < len(value)


def _read_assignment(text: str, start: int, end: int) -> Iterator[Finding]:
    value = value_at(text, end)
    if not value or len(value.text) < 4 or text[end : end + 1] in ("=", ":"):
        return
    if text[end - 1] == ">" and re.match(r"\W?<[a-z]", value.text):  # "<password>@<host>"
        return
    if text[start:end] in value.text:  # More assignments, which are read in their turn.
        return
    behind = _NAME_BEHIND.match(text[max(0, start - 60) : start][::-1])
    ahead = _NAME_AHEAD.match(text, start, end)
    assert behind and ahead  # Both match the empty string.
    name, separator = behind[0][::-1] + ahead[0], text[ahead.end() : value.start]
    name_start = start - behind.end()
    if text[name_start - 1 : name_start] in ("?", "&", "#") and separator == "=":
        value = value._replace(text=re.split(r"[&#)\]]", value.text)[0])
    literal = value.quoted or _is_bare_literal(text, name, separator, value)
    if kind := judge(name, value.text, literal):
        rest = _REST_OF_KEY.match(text, value.end) if len(value.text) == 256 else None
        yield Finding(value.start, rest.end() if rest else value.end, kind)


def _is_bare_literal(text: str, name: str, separator: str, value: Value) -> bool:
    """Unquoted words are values in shells and YAML, but variables in code and talk in prose."""
    if name.isupper() and separator == "=":
        return True
    if not _LINE_ENDS.match(text, value.end) or _NAMES_A_SECRET.search(value.text):
        return False
    plain = re.fullmatch(r"[a-z]{6,}|[a-z]+(?:-[a-z]+){2,}|\d+", value.text)
    return bool(plain) and separator != " = " and not is_common(value.text)


_NAME = rf"(?i:(?:{_STEMS})(?:[_-]?(?:\d+|[a-z]+\d*))?)"
_SEPARATORS = (
    # name = v, "name": v, name: Type = v, ['name'] => v
    r"""\\?["'\]]*[ \t]*(?::[ \t]*&?(?i:str|string)[ \t]*=|:=|=>|\?=|[=:：])(?:[ \t]*[|>]-?\n)?""",
    # <name>v</name>, and a property list's <key>name</key><string>v</string>
    r"(?:</key>\s*<string)?>",
    # name: X, value: v; key="X" value="v"
    r"""["']?,?\s+["']?(?i:value|default)["']?[ \t]*[:=]""",
)
# define("name", "v") and setName("v") only count with a quote, which the value's reader needs.
_ARGUMENT = rf"""{_NAME}(?:["'],[ \t]*|\()["']"""


def _read_argument(text: str, start: int, end: int) -> Iterator[Finding]:
    for found in _read_assignment(text, start, end - 1):
        value = text[found.start : found.end]
        if not _IDENTIFIER.fullmatch(value) and (is_password_like(value) or is_key(value)):
            yield found


# <name attributes>v</name>, <entry key="name">v</entry> and <name>name</name><value>v</value>
_CONTENT = r">\s*(?:<value>\s*)?(?:<!\[CDATA\[)?[^<>\n]+(?:\]\]>)?\s*</"
_ELEMENTS = (r"""(?:\s[^<>]*|["']\s*)?""", r"</(?:name|key)>\s*<(?:value|string)")
_ELEMENT_PARTS = re.compile(
    r"([\w-]+)(?:</\w+>\s*<\w+|[^<>]*+)>\s*+(?:<value>\s*+)?(?:<!\[CDATA\[)?(.{4,200}?)(?:\]\]>)?\s*</(\w*)"
)
_OPENING = re.compile(r"""(?:<(?:\w+:)?|\b(?:name|key)=["']|<(?:name|key)>)([\w.-]*)$""")
# What these hold is shown to a reader: `<string name="password">Kennwort</string>`.
_SHOWN = frozenset({"a", "b", "button", "div", "label", "p", "span", "td", "textarea", "th"})


def _read_element(text: str, start: int, end: int) -> Iterator[Finding]:
    """Between tags, even a plain word is a value: it can be neither a variable nor talk."""
    opening = _OPENING.search(text, max(0, start - 70), start)
    parts = _ELEMENT_PARTS.match(text, start, end + 20)
    if not (opening and parts) or parts[3] in _SHOWN:
        return
    is_label = parts[3] == "string" and "name=" in opening[0]
    value = parts[2].lower() if parts[2].istitle() and not is_label else parts[2]
    if kind := judge(opening[1] + parts[1], value, literal=not is_label):
        yield Finding(*parts.span(2), kind)


RULES = (
    *(Rule(CREDENTIAL, _NAME + tag + _CONTENT, _read_element) for tag in _ELEMENTS),
    Rule(CREDENTIAL, f"{_NAME}(?:{'|'.join(_SEPARATORS)})", _read_assignment),
    Rule(CREDENTIAL, _ARGUMENT, _read_argument),
)
