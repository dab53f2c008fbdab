"""Credentials that only their place gives away: in commands, headers and a few file formats."""

import base64
import binascii
import re
from collections.abc import Callable, Iterator

from memex.privacy.rules.assignments import CREDENTIAL, PASSWORD, judge, value_at
from memex.privacy.scan import Finding, Reader, Rule, Span
from memex.privacy.values import is_code, is_key, is_password_like, is_placeholder

_REACH = 400
# The arguments of a command up to an option, over continued lines.
_ARGS = r"\b(?:[^\n|;]|\\\r?\n)*?[ \t]"
_BARE = r"""[^\s"'\0]+"""


def _is_literal(value: str) -> bool:
    return (
        len(value) >= 4
        and not (value[0] == "-" and value[1:].replace("-", "").isalpha())
        and not (is_placeholder(value) or is_code(value))
    )


def _is_basic(value: str) -> bool:
    try:
        decoded = base64.b64decode(value + "==").decode()
    except (binascii.Error, ValueError):
        return is_key(value, shortest=16)
    return ":" in decoded and decoded.isprintable()


def _is_token(value: str) -> bool:
    return is_key(value) or (len(value) >= 8 and is_password_like(value))


def _after(pattern: str = "", accept: Callable[[str], bool] = _is_literal) -> Reader:
    """A reader of the value that follows the cue and then `pattern`, or of the pattern's group."""

    def read(text: str, start: int, end: int) -> Iterator[Span]:
        match = re.compile(pattern).match(text, end, end + _REACH)
        if match and match.lastindex:
            if accept(match[match.lastindex]):
                yield match.span(match.lastindex)
        elif match and (value := value_at(text, match.end())) and accept(value.text):
            yield value.start, value.end

    return read


def _last_word(accept: Callable[[str], bool]) -> Reader:
    """A reader of the last word of the cue, however long."""

    def read(text: str, start: int, end: int) -> Iterator[Span]:
        word = text[start:end].split()[-1].rstrip(".")
        if accept(word):
            first = text.rindex(word, start, end)
            yield first, first + len(word)

    return read


def _read_option(text: str, start: int, end: int) -> Iterator[Finding]:
    name = text[start:end].strip()
    value = value_at(text, end)
    if value and _is_literal(value.text) and (kind := judge(name, value.text, value.quoted)):
        yield Finding(value.start, value.end, kind)


def _read_cookies(text: str, start: int, end: int) -> Iterator[Span]:
    for cookie in re.compile(r"(?<![\w.-])([\w.-]+)=([^;\s]+)").finditer(text, start, end):
        named = re.search(r"(?i)sess|sid|auth|token|jwt|remember|login", cookie[1])
        if _is_token(cookie[2]) if named else is_key(cookie[2], 20) and cookie[1][0] != "_":
            yield cookie.span(2)


def _read_kubernetes_data(text: str, start: int, end: int) -> Iterator[Span]:
    before = text[max(0, start - 600) : start].rpartition("\n---")[2]
    after = text[end : end + 600].partition("\n---")[0]
    if re.search(r"kind: *Secret\b", before + after):
        for entry in re.compile(r"""(?m)^ +[\w.-]+: +["']?([^\s"']+)""").finditer(text, start, end):
            if len(entry[1]) >= 4 and not is_placeholder(entry[1]):
                yield entry.span(1)


def _read_go_address(text: str, start: int, end: int) -> Iterator[Span]:
    first, last = start + len("r:"), end - len("@tcp(")
    if _is_literal(text[first:last]):
        yield first, last


_USER_AND_PASSWORD = rf"""["']?[\w.@\\-]*[:%]({_BARE})"""
_QUOTED_PAIR = r"""\s*["'][^"'\n]*["'],\s*["']([^"'\n]+)["']"""
_PIPED = (
    r"""(?:-n )?["']?(?:\w+:)?([^\s"']+)["']? *\|"""
    r"[^\n]*(?:chpasswd|sudo -S|password-stdin|--with-token|passwd --stdin)"
)

# Programs, and the option after which each takes a password.
_PASSWORD_OPTIONS = (
    (r"sshpass|(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore)?|cqlsh", "-p ?"),
    (r"sqlcmd|bcp|zip|unzip|mosquitto_[ps]ub|ipmitool", "-P ?"),
    (r"redis-cli", "-a "),
    (r"ldap(?:search|add|modify|delete)|add-generic-password", "-w "),
    (r"ssh-keygen", "-N "),
    (r"gh secret set", "(?:-b|--body) "),
)
_USER_OPTION = (
    rf"\b(?:curl|httpie|xh|smbclient|lftp){_ARGS}(?:-[uUa] ?|--(?:proxy-user|user|auth)[ =])"
    r"|\bhttps? (?:-a|--auth) "
)
_NAMED_OPTION = (
    r"(?i:\s--?[\w-]*(?:pass|password|passwd|passphrase|pwd|token|secret|key))[ \t]"
    r"|\b(?:ENV|setenv|setx|set -[gxU]+) \w+ "
)
_DIRECTIVE = (
    r"\b(?:net user \S+|add_user \S+|wpa_passphrase \S+|requirepass|masterauth"
    r"|enable secret(?: \d)?|wifi-sec\.psk) "
)
_SQL = (
    r"""\bIDENTIFIED (?:WITH \w+ )?BY """
    r"""|(?i:(?:\b(?:user|to) \S+|['"`]) identified (?:with \w+ )?by """
    r"|\b(?:with|encrypted|login) password )"
)
_LOGIN_CALL = r"(?:\.login|[aA]uth ?= ?|BasicAuth|Credentials?|\.auth)\("
_TOKEN = r"[\w.+/=~%|:-]{8,}"
_AUTHORIZATION = rf"""(?i:authorization)["']?[ \t]*[:=,][ \t]*["']?[\w-]+ {_TOKEN}"""
_COOKIES = r"""(?:(?i:cookie)["']?:|--cookie| -b) *["']?[\w.-]+=[^\n"']+"""

RULES = (
    Rule(CREDENTIAL, rf"(?i:\bbearer)[ \t]+{_TOKEN}", _last_word(_is_token)),
    Rule(CREDENTIAL, r"\bBasic [\w+/=]{8,}", _last_word(_is_basic)),
    Rule(CREDENTIAL, _AUTHORIZATION, _last_word(is_key)),
    Rule("session cookie", _COOKIES, _read_cookies),
    Rule(CREDENTIAL, r"(?m)^(?:data|stringData):\r?(?:\n  +[^\n]*)+", _read_kubernetes_data),
    Rule(CREDENTIAL, _NAMED_OPTION, _read_option),
    Rule(PASSWORD, _USER_OPTION, _after(_USER_AND_PASSWORD)),
    *(Rule(PASSWORD, rf"\b(?:{name}){_ARGS}{flag}", _after()) for name, flag in _PASSWORD_OPTIONS),
    # For these programs, a word after `-p` and a space is not the password.
    Rule(PASSWORD, rf"\b(?:mysql\w*|mariadb|7za?|unrar|rar){_ARGS}-p", _after(r"(?=\S)")),
    Rule(PASSWORD, r"\bhtpasswd -\w*b\w* ", _after(rf"(?:\S+ ){{1,2}}({_BARE})[ \t]*(?:\n|$)")),
    Rule(PASSWORD, _DIRECTIVE, _after(accept=is_password_like)),
    Rule(PASSWORD, r"\becho ", _after(_PIPED)),
    Rule(PASSWORD, _SQL, _after(r"(?=['\"])")),
    Rule(PASSWORD, r"(?i:ConvertTo-SecureString)(?: -String)? ", _after(r"(?=['\"])")),
    Rule(PASSWORD, _LOGIN_CALL, _after(_QUOTED_PAIR)),
    # .netrc, .pgpass, a Wi-Fi QR code, and the addresses of Oracle and of Go's MySQL driver.
    Rule(PASSWORD, r"\bmachine \S+\s+login \S+\s+password ", _after()),
    Rule(PASSWORD, r":(?:543\d|6432|\*):[\w*-]+:[\w.-]+:", _after(accept=is_password_like)),
    Rule(PASSWORD, r"\bWIFI:", _after(r"(?:[A-Z]:[^;\n]*;)*?P:((?:[^;\\\n\0]|\\.)+)")),
    Rule(PASSWORD, r"(?:jdbc:oracle:\w+:|sqlplus )\w+/", _after(r"([^\s@\0]+)@")),
    Rule(PASSWORD, r"\w:[^\s:]+@tcp\(", _read_go_address),
)
