"""The user's rules about what never enters: apps, domains and paths."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from memex.errors import InvalidInput
from memex.filters import (
    App,
    InPath,
    Predicate,
    Site,
    SiteName,
    is_app,
    parse_domain,
)
from memex.model import Record, Rule, RuleKind
from memex.privacy.secrets import SecretFilter
from memex.text.paths import path_text

_PREDICATES: dict[str, Callable[[str], Predicate]] = {
    "domain": lambda site: Site(site) if "." in site else SiteName(site),
    "path": InPath,
    "app": App,
}


def _absolute(path: str) -> Path | str:
    try:
        return path if path.startswith("*") else Path(path).expanduser().absolute()
    except RuntimeError:
        raise InvalidInput("That ~ is nobody's home folder. Use ~/ for your own.") from None


def make_rule(kind: RuleKind, value: str) -> Rule:
    if not value.strip():
        raise InvalidInput(f"The {kind} to exclude is empty.")
    if kind == "domain":
        return Rule(kind, parse_domain(value))
    if kind == "path":
        tidy = path_text(_absolute(value.strip()))
        typed = tidy + value.removeprefix(value.rstrip())  # A real name can end in a space.
        return Rule(kind, typed if os.path.lexists(typed) else tidy)
    if kind == "pattern":
        SecretFilter([value])  # Raises if it is no usable pattern.
        return Rule(kind, value)
    return Rule(kind, value.strip().lower())


def predicate_of(rule: Rule) -> Predicate:
    """Of any rule but a pattern, which is the secret filter's."""
    return _PREDICATES[rule.kind](rule.value)


def excluding_rule(record: Record, rules: Sequence[Rule]) -> Rule | None:
    """One that holds for every sighting: a page seen in another browser too is kept."""
    for rule in rules:
        if rule.kind != "pattern" and all(
            map(partial(predicate_of(rule).holds, record), record.seen)
        ):
            return rule
    return None


def excluding_app_rule(apps: Sequence[str], rules: Sequence[Rule]) -> Rule | None:
    """One that names any of these apps."""
    named = (rule for rule in rules if rule.kind == "app")
    return next((rule for rule in named if any(is_app(app, rule.value) for app in apps)), None)
