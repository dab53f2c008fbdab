"""The secret filter: finds, redacts and refuses credentials."""

import re
from collections.abc import Sequence

import re2

from memex.errors import InvalidInput
from memex.privacy.findings import Finding, apply_findings, marker, merged

__all__ = ["RULES_VERSION", "Finding", "SecretFilter", "apply_findings", "marker"]

RULES_VERSION = 1
_RULES = {"GitHub token": r"gh[pousr]_\w{36,}", "AWS key": r"AKIA[A-Z0-9]{16}"}
_PARAMETER = re.compile(r"([?&#](?:\w*token|api_key|password)=)[^&#]+")


class SecretFilter:
    def __init__(self, patterns: Sequence[str] = ()) -> None:
        self._rules = [(kind, re2.compile(pattern)) for kind, pattern in _RULES.items()]
        for pattern in patterns:
            try:
                compiled = re2.compile(pattern)
            except re2.error as error:
                raise InvalidInput(f"The secret pattern is not valid: {error}") from None
            if compiled.search(""):
                raise InvalidInput("The secret pattern matches the empty string.")
            self._rules.append(("custom pattern", compiled))

    def find(self, text: str) -> list[Finding]:
        text = text.encode(errors="replace").decode()
        return merged(
            Finding(match.start(), match.end(), kind)
            for kind, pattern in self._rules
            for match in pattern.finditer(text)
        )

    def find_named(self, name: str, value: str) -> list[Finding]:
        if name.lower() == "password" and value and not value.startswith("[REDACTED"):
            return [Finding(0, len(value), "password")]
        return self.find(value)

    def redact(self, text: str) -> str:
        return apply_findings(text, self.find(text))

    def refusal(self, text: str) -> str | None:
        text = text.strip()
        return next(
            (kind for start, end, kind in self.find(text) if end - start == len(text)), None
        )

    def clean_url(self, url: str) -> str:
        return _PARAMETER.sub(r"\1REDACTED", url)
