"""The secret parts of URLs: passwords, token parameters, signatures and tokens in the path."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from memex.privacy.randomness import randomness
from memex.privacy.scan import Finding, Rule, Span
from memex.privacy.values import UUID, is_key, is_placeholder

LINK_SECRET = "link secret"
CONNECTION_STRING = "connection string"

# Path words of a link that does something for whoever opens it.
ACTION_WORDS = (
    "reset|recover|forgot|magic|verif|confirm|activat|invit|unsub|opt-?out|login|log-in|logon"
    "|sign[-_]?in|passw|auth|sso|token|hook|onetime|one-time|otp|claim|accept|secret|validat"
    "|restablec|recuper|reinitialis|bestaetig"
)
_ACTION = re.compile(ACTION_WORDS, re.I)
_ACTION_SEGMENT = re.compile(
    r"(?i)(?:[a-z]{1,12}[-_]?){0,2}?(?!author(?!i[sz]))"
    rf"(?:{ACTION_WORDS})[a-z]{{0,12}}(?:[-_][a-z]{{1,12}}){{0,2}}"
)
_PARAMETER = re.compile(r"[?&#;]([\w.\[\]%-]{1,60})=([^&#]*)")
_PASSWORD_NAME = re.compile(r"(?i)(?:passw(?:or)?d|passphrase|passcode|secret|\b(?:pwd?|pass))\]?$")
_TOKEN_NAME = re.compile(
    r"(?i)(?:token|(?:api|access|auth|secret|private|subscription|license|app)[-_]?key|signature"
    r"|credential|oobcode|sess(?:ion)?[-_]?id|\b(?:sig|auth|jwt|hmac|appid|authorization|tkn"
    r"|samlresponse|session|otp)|(?:auth|login|reset|invite|verification|confirmation|activation)"
    r"[-_]?(?:code|key))\]?$"
)
_HARMLESS_NAME = re.compile(
    r"(?i)page|next|continuation|cursor|sync|xsec|input|output|from|to(?!k)"
)
_ACTION_NAME = re.compile(r"(?i)code|key|ticket|hash|nonce|[tkch]|_?k")
_SEGMENT = re.compile(r"[^/#]+")
_EXTENSION = re.compile(r"\.[a-z]{2,5}$")
_USERINFO = re.compile(r"([^:/@]*)(?::([^/]*))?@(?=[^@]*$)")
_AWKWARD_USERINFO = re.compile(r"[\w.-]*:(?!\d{2,5}[/?])([^@]{1,100})@[\w.-]+(?:[:/?]|$)")
_AUTHORITY = re.compile(r"[^/?#]*")
_SECRET_PATHS = (
    r"hooks\.slack\.com/(?:services|workflows|triggers)/(?:\w+/){2,3}(\w{16,})",
    r"discord(?:app)?\.com/api/(?:v\d+/)?webhooks/\d+/([\w-]{20,})",
    r"webhook\.office\.com/webhookb2/([\w@/-]{30,})",
    r"hooks\.zapier\.com/hooks/catch/\d+/(\w+)",
    r"ifttt\.com/trigger/[\w/-]{1,80}/key/([\w-]+)",
    r"(?:infura\.io/v3|alchemy\.com/v2)/([\w-]{20,})",
    r"calendar\.google\.com/calendar/ical/[^/]{1,200}/private-(\w+)",
    r"(?:mega\.nz|send\.bitwarden\.com|share\.1password\.com|privnote\.com)/[\w/]{0,40}#([\w/-]{8,})",
)
_SECRET_PATH = re.compile("|".join(_SECRET_PATHS))
_CODE_HOST = re.compile(r"/(?:commits?|blob|tree|raw|compare|pull|status|wiki|abs|docs?)/")
_NESTING = 2


def secret_parts(url: str, depth: int = 0) -> Iterator[Finding]:
    """The secret parts of one URL that has a `scheme://`."""
    host = url.find("://") + 3
    authority = _AUTHORITY.match(url, host)
    path = authority.end() if authority else host
    query = url.find("?", path) % (len(url) + 1)
    web = url[:4].lower() == "http"
    for span in _userinfo(url, host, path, web):
        yield Finding(*span, LINK_SECRET if web else CONNECTION_STRING)
    for span in (*_path_tokens(url, path, query), *_parameters(url, path, depth)):
        yield Finding(*span, LINK_SECRET)


def _userinfo(url: str, host: int, path: int, web: bool) -> Iterator[Span]:
    match = _USERINFO.match(url, host, min(path, host + 2000))
    if match and match[2] and match[2] != "x-oauth-basic":
        if not is_placeholder(match[2]):
            yield match.span(2)
    elif match:
        if is_key(match[1], shortest=20):
            yield match.span(1)
    # People paste database passwords with `/`, `?` or `#` unescaped.
    elif not web and (match := _AWKWARD_USERINFO.match(url, host)) and not is_placeholder(match[1]):
        yield match.span(1)


def _path_tokens(url: str, path: int, query: int) -> Iterator[Span]:
    if known := _SECRET_PATH.search(url):
        yield known.span(known.lastindex or 0)
        return
    if _CODE_HOST.search(url, path, query):
        return
    reach = 0
    for segment in _SEGMENT.finditer(url, path, query):
        name = segment[0]
        if reach and _is_path_token(name):
            yield segment.span()
        reach = 3 if len(name) < 40 and _ACTION_SEGMENT.fullmatch(name) else max(0, reach - 1)


def _is_path_token(segment: str) -> bool:
    if segment.isdigit() or "=" in segment.rstrip("=") or _EXTENSION.search(segment):
        return False
    words = sum(part.isalpha() and part.islower() for part in segment.split("-"))
    return is_key(unquote(segment), shortest=16) and (words < 3 or randomness(segment) > 20)


def _parameters(url: str, path: int, depth: int) -> Iterator[Span]:
    acts = None
    for match in _PARAMETER.finditer(url, path):
        name, value = unquote(match[1]), unquote(match[2])
        if _ACTION_NAME.fullmatch(name):
            acts = _is_action(url, path) if acts is None else acts
            secret = _is_action_value(name, value, acts)
        elif depth < _NESTING and value.startswith(("http://", "https://", "/")):
            inner = value if "://" in value else f"https://host{value}"
            secret = any(secret_parts(inner, depth + 1))
        else:
            secret = _is_secret_parameter(name, value)
        if secret:
            yield match.span(2)


def _is_action(url: str, path: int) -> bool:
    return bool(_ACTION.search(url) or re.search(r"callback|redirect|[?&]state=", url[path:]))


def _is_action_value(name: str, value: str, acts: bool) -> bool:
    """Names such as `code` and `key` are too common to count without more evidence."""
    if not acts:
        return name.lower() in ("key", "code") and is_key(value, 24) and not UUID.search(value)
    return is_key(value) or (name == "code" and value.isdigit() and len(value) >= 6)


def _is_secret_parameter(name: str, value: str) -> bool:
    if _PASSWORD_NAME.search(name):
        return len(value) >= 4 and not is_placeholder(value)
    if not _TOKEN_NAME.search(name) or _HARMLESS_NAME.match(name) or is_placeholder(value):
        return False
    if re.fullmatch(r"0x[0-9a-fA-F]{40}", value):  # A coin's public address.
        return False
    if name.lower() in ("appid", "session"):
        return is_key(value, shortest=20)
    return (
        is_key(value, 8) or len(value) >= 24 or (len(value) >= 6 and bool(re.search(r"\d", value)))
    )


def _read_url(text: str, start: int, end: int) -> Iterator[Finding]:
    url = text[start:end].rstrip(".,;:)]}'")
    for first, last, kind in secret_parts(url):
        yield Finding(start + first, start + last, kind)


_URL = r"""[!#-;=?-\[\]-_a-~À-ԯ]"""
_HINTS = (
    "@",
    rf"(?:{ACTION_WORDS}|infura|alchemy|ical/|ifttt){_URL}*(?:[/=#]|%3D|%2F)",
    r"(?:key|code|sig|signature|credential|pass|phrase|pwd?|sess\w*|jwt|hmac|appid|tkn|ticket"
    r"|samlresponse)(?:=|%3D|\]=|%5D=)",
    r"mega\.nz|bitwarden|privnote",
)

RULES = (
    Rule(LINK_SECRET, rf"(?i)[a-z][a-z0-9+]*://{_URL}*(?:{'|'.join(_HINTS)}){_URL}*", _read_url),
)
