"""The user's rules about what never enters: apps, domains and paths."""

import re
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path

from memex.errors import InvalidInput
from memex.model import Record
from memex.privacy.secrets import SecretFilter
from memex.store.controls import Rule, RuleKind
from memex.text.urls import host_of


def parse_domain(text: str) -> str:
    text = text.strip().removeprefix("*.")
    host = host_of(text if "://" in text else f"https://{text}").removeprefix("www.")
    if not re.fullmatch(r"[\w.:-]+", host):
        raise InvalidInput("That is not a domain; use a name such as example.com.")
    return _ascii(host)


def _ascii(host: str) -> str:
    try:
        return host if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return host


def make_rule(kind: RuleKind, value: str) -> Rule:
    if not value.strip():
        raise InvalidInput(f"The {kind} to exclude is empty.")
    if kind == "domain":
        return Rule(kind, parse_domain(value))
    if kind == "path":
        is_name_pattern = value.startswith("*")
        return Rule(kind, value if is_name_pattern else str(Path(value).expanduser().absolute()))
    if kind == "pattern":
        SecretFilter([value])  # Raises if it is no usable pattern.
        return Rule(kind, value)
    return Rule(kind, value.strip().lower())


def in_domain(url: str | None, domain: str) -> bool:
    return bool(url) and f".{_ascii(host_of(url or ''))}".endswith(f".{domain}")


def in_path(path: str | None, excluded: str) -> bool:
    """A file, anything under a folder, or a pattern such as `*.csv`."""
    if not path:
        return False
    if "*" in excluded:
        return fnmatch(path.lower(), excluded.lower()) or fnmatch(path, f"{excluded}/*")
    return Path(path).is_relative_to(excluded) or (
        Path(path).resolve().is_relative_to(Path(excluded).resolve())
    )


def is_app(origin: str | None, app: str) -> bool:
    """`slack` matches "Slack", and `chrome` both "Google Chrome" and `com.google.Chrome`."""
    name = (origin or "").lower()
    return name == app or bool(re.search(rf"(?<![^\W_]){re.escape(app)}(?![^\W_])", name))


def excluding_rule(record: Record, rules: Sequence[Rule]) -> Rule | None:
    for rule in rules:
        if (
            (rule.kind == "domain" and in_domain(record.url, rule.value))
            or (rule.kind == "path" and in_path(record.file_path, rule.value))
            or (rule.kind == "app" and all(is_app(s.origin, rule.value) for s in record.seen))
        ):
            return rule
    return None
