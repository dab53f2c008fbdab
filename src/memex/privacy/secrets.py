"""The secret filter: finds, redacts and refuses credentials. `privacy/rules/` has the rules.

They are imported where they are used, so that a search, which needs none, starts sooner.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

import re2

from memex.errors import InvalidInput
from memex.privacy.scan import (
    Finding,
    Scanner,
    apply_findings,
    encoded,
    marker,
    matches,
    merged,
    options,
)

__all__ = ["RULES_VERSION", "Finding", "SecretFilter", "apply_findings", "marker"]

RULES_VERSION = 3

CUSTOM_KIND = "custom pattern"
_CUSTOM_MEMORY = 2 << 20
_INERT = re.compile(r"\[REDACTED: ([\w .-]{1,40})\]|;base64,[A-Za-z0-9+/=]+")
_WEB_URL = re.compile(r"(?i)https?://")
_URL_PLACEHOLDER = "REDACTED"
_INVISIBLE = " \t\r\n\u00a0\u200b\u3000\ufeff"
# What may stand around a secret in a clip that still is "just a secret": a label, say.
_MOST_WORDS_AROUND, _MOST_LETTERS_AROUND = 3, 30


class SecretFilter:
    """The built-in rules and the user's own RE2 `patterns`. Threads may share one."""

    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._custom = [_custom(pattern, number) for number, pattern in enumerate(patterns, 1)]

    def find(self, text: str) -> list[Finding]:
        """The secrets in a text of any length, merged and in order."""
        if "[REDACTED: " in text or ";base64," in text:
            text = _INERT.sub(_blanked, text)
        data = encoded(text)
        found = _scanner().find(text, data)
        for pattern in self._custom:
            spans = matches(pattern, text, data)
            found += (Finding(a, b, CUSTOM_KIND) for a, b in spans if text[a:b].strip("\0"))
        return merged(found) if found else found

    def find_named(self, name: str, value: str) -> list[Finding]:
        """The secrets in a value, given the key that it is stored under."""
        from memex.privacy.rules import assignments, labels

        if kind := assignments.judge(name, value, literal=True) or labels.judge(name, value):
            return [Finding(0, len(value), kind)]
        return self.find(value)

    def redact(self, text: str) -> str:
        return apply_findings(text, self.find(text))

    def refusal(self, text: str) -> str | None:
        """The kind of secret that this clip or share is as a whole; None if it should be kept."""
        from memex.privacy.rules import generated, urls

        text = text.strip(_INVISIBLE)
        found = self.find(text)
        if not found:
            return generated.bare_kind(text)
        kind = max(found, key=lambda finding: finding.end - finding.start).kind
        rest = _replaced(text, found, " ")
        if _WEB_URL.search(rest):
            return None
        if kind == urls.CONNECTION_STRING and len(text.split(maxsplit=1)) == 1:
            return kind
        words = re.findall(r"[^\W\d]+", rest[:1000])
        few = len(words) <= _MOST_WORDS_AROUND and sum(map(len, words)) <= _MOST_LETTERS_AROUND
        return kind if few and len(rest) <= 200 else None

    def clean_url(self, url: str) -> str:
        """The URL with `REDACTED` in the place of each secret part."""
        found = self.find(url)
        if not url.isascii() and "://" in url:  # In running text, CJK would end the URL.
            from memex.privacy.rules.urls import secret_parts

            found = merged([*found, *secret_parts(url)])
        if not found:
            return url
        # The scheme stays even where a rule covers it, so that the result is still a URL.
        scheme = re.match(r"[A-Za-z][\w+.-]*:(?://)?", url)
        keep = scheme.end() if scheme else 0
        done = {i for m in re.finditer(_URL_PLACEHOLDER, url) for i in range(*m.span())}
        parts = [
            Finding(max(start, keep), end, kind)
            for start, end, kind in found
            if end > keep and not done.issuperset(range(start, end))
        ]
        return _replaced(url, parts, _URL_PLACEHOLDER)


@cache
def _scanner() -> Scanner:
    from memex.privacy.rules.catalog import GROUPS

    return Scanner(GROUPS)


def _blanked(match: re.Match[str]) -> str:
    """Markers and embedded files become NULs, which no rule takes for part of a secret."""
    from memex.privacy.rules.catalog import KINDS

    is_ours = not match[1] or match[1] == CUSTOM_KIND or match[1] in KINDS
    return "\0" * len(match[0]) if is_ours else match[0]


def _replaced(text: str, found: Sequence[Finding], filler: str) -> str:
    starts = [0, *(finding.end for finding in found)]
    ends = [*(finding.start for finding in found), len(text)]
    return filler.join(text[start:end] for start, end in zip(starts, ends, strict=True))


def _custom(pattern: str, number: int) -> Any:
    # The messages leave the pattern out, as it may be the very secret.
    try:
        compiled = re2.compile(encoded(pattern), options(_CUSTOM_MEMORY))
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").partition(":")[0]
        raise InvalidInput(f"Secret pattern {number} is not valid RE2: {cause}.") from None
    if compiled.search(b""):
        raise InvalidInput(f"Secret pattern {number} matches the empty string.")
    return compiled
