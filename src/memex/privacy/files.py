"""Files that are stores of secrets, which are skipped whole."""

import re
from pathlib import PureWindowsPath

from memex.privacy.rules.labels import PASSWORD_WORDS
from memex.privacy.rules.recovery import CODE_HEADINGS
from memex.privacy.secrets import SecretFilter

_EXPORT = "password export"
_KEY = "key file"
_ENVIRONMENT = "environment file"
_CODES = "recovery codes"
_CREDENTIALS = "credentials file"
_WALLET = "wallet file"

_HEAD = 64 * 1024
# What browsers and file managers add to a second copy: "id_rsa (1)", "prod copy.env", ".env.bak".
_COPY_MARK = re.compile(r" ?\(\d+\)| (?:- )?copy(?: \d+)?(?=\.|$)|\.(?:bak|old|orig|backup)$|~$")
_MANAGER = r"(?:bitwarden|lastpass|1password|dashlane|keepass\w*|nordpass|proton ?pass|enpass)"
_BROWSER = r"(?:google |microsoft )?(?:chrome|edge|brave|safari|firefox|opera|vivaldi)"
_NAMES = (
    (_EXPORT, r".*\.(?:kdbx?|1pux|1pif|opvault|agilekeychain|psafe3|keychain(?:-db)?)"),
    (_EXPORT, rf"{_MANAGER}[ _-]?(?:\w+_)?export.*\.(?:csv|json|xml|zip|txt)"),
    (_EXPORT, rf"(?:{_BROWSER}[ _-])?passwords\.csv|logins\.json|key[34]\.db|login data"),
    (_KEY, r"id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][\w-]+)?(?:\.txt)?|secring\.gpg"),
    (_KEY, r".*\.(?:p12|pfx|p8|ppk|jks|keystore)|privkey\.pem|.*private[_.-]?key\.pem"),
    (_ENVIRONMENT, r"(?!.*\b(?:example|sample|template|dist)\b)\.env(?:rc|[._-].*)?"),
    (_ENVIRONMENT, r"(?!example|sample).*\.env(?:\.txt)?"),
    (_CODES, r"(?:[\w.]+[ _-]){0,2}(?:recovery|backup)[ _-]?codes(?:[_-][\w.@-]+)?\.txt"),
    (_CODES, r"1password emergency kit.*\.pdf|bitlocker recovery key [0-9a-f-]{36}\.\w+"),
    (_CREDENTIALS, r"[._]netrc|\.pgpass|\.git-credentials|\.pypirc|\.htpasswd|kubeconfig"),
    (_CREDENTIALS, r"rootkey\.csv|.*accesskeys\.csv|.*_credentials\.csv|.*\.tfstate"),
    (_CREDENTIALS, r"(?:client_secret|.*firebase-adminsdk|application_default_cred).*\.json"),
    (_WALLET, r"wallet\.dat|utc--\d{4}-.*--[0-9a-f]{40}(?:\.json)?"),
)
# A kind, how the text opens, and what it must also hold.
_CONTENTS = (
    (_KEY, r"PuTTY-User-Key-File-|(?:#.*\n){0,5}AGE-SECRET-KEY-1", ""),
    (
        _KEY,
        r"-----BEGIN |Bag Attributes",
        r"(?:PRIVATE KEY(?: BLOCK)?|Static key V1)-----",
    ),
    (
        _EXPORT,
        r"\{",
        r'"encrypted": ?(?:true|false),\s*"(?:folders|items|collections|vaults|passwordP)',
    ),
    (_EXPORT, r"<", r"<KeePassFile>"),
    (_EXPORT, r"\{", r'"payment_cards" ?: ?\['),
    (_EXPORT, r"otpauth(?:-migration)?://", ""),
    (_CREDENTIALS, r"\{", r'"type": ?"(?:service_account|authorized_user)"'),
    (_CREDENTIALS, r"\[[\w .-]+\]\s", r"(?m)^aws_secret_access_key ?="),
    (_CREDENTIALS, r"apiVersion: v1\s+clusters:", r"client-key-data:|token:"),
    (_CREDENTIALS, r"\[Interface\]", r"PrivateKey ?="),
    (_WALLET, r"\{", r'"kdfparams": ?\{'),
)
_SECRET_COLUMN = re.compile(
    rf"(?i)(?:login|account|web)?[ _]?(?:{PASSWORD_WORDS}|password)|secret access key"
)
_ACCOUNT_COLUMN = re.compile(
    r"(?i)url|uri|site|user|login|account|e-?mail|title|name|key id|usu[aá]rio|benutzer|логин|用户"
)
_HEADER_LINES = 4


def secret_file_kind(name: str, head: str = "") -> str | None:
    """What store of secrets a file is, by its name or path and the start of its text, if known."""
    name = _COPY_MARK.sub("", PureWindowsPath(name).name[-255:].lower())
    by_name = next((kind for kind, pattern in _NAMES if re.fullmatch(pattern, name)), None)
    return by_name or _kind_of_text(name, head[:_HEAD].lstrip("\ufeff \t\r\n"))


def _kind_of_text(name: str, head: str) -> str | None:
    if not head:
        return None
    for kind, opening, content in _CONTENTS:
        if re.match(opening, head) and re.search(content, head):
            return kind
    lines = [line.strip() for line in head.splitlines() if line.strip()]
    if not name.endswith((".md", ".html")) and any(map(_is_export_header, lines[:_HEADER_LINES])):
        return _EXPORT
    if _is_settings(lines) and SecretFilter().find(head):
        return _ENVIRONMENT
    titled = re.search(f"(?i){CODE_HEADINGS}", f"{name} {head[:200]}")
    if titled and len(head) < 2000:
        found = SecretFilter().find(f"recovery codes\n{head}")
        return _CODES if any(finding.kind == _CODES for finding in found) else None
    return None


def _is_export_header(line: str) -> bool:
    columns = [column.strip(" \"'") for column in re.split(r"[,;\t|]", line[:2000])]
    if not all(len(column) <= 30 and column.count(" ") <= 3 for column in columns):
        return False
    others = [column for column in columns if not _SECRET_COLUMN.fullmatch(column)]
    return len(others) < len(columns) and any(map(_ACCOUNT_COLUMN.search, others))


def _is_settings(lines: list[str]) -> bool:
    """Nothing but `NAME=value` lines: a browser saves `.env` as `env` or `env.txt`."""
    settings = [line for line in lines if not line.startswith("#")]
    return bool(settings) and all(
        re.match(r"(?:export )?[A-Z][A-Z0-9_]*=", line) for line in settings
    )
