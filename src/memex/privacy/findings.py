"""Where a secret stands in a text, and how it is taken out."""

from collections.abc import Iterable
from typing import NamedTuple


class Finding(NamedTuple):
    """A secret at `text[start:end]`."""

    start: int
    end: int
    kind: str


def marker(kind: str) -> str:
    """What stands in the place of a secret."""
    return f"[REDACTED: {kind}]"


def merged(findings: Iterable[Finding]) -> list[Finding]:
    """Sort and join overlaps. Of two that start together, the one given first names the kind."""
    result: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.start):
        if result and finding.start < result[-1].end:
            result[-1] = result[-1]._replace(end=max(result[-1].end, finding.end))
        else:
            result.append(finding)
    return result


def apply_findings(text: str, findings: Iterable[Finding]) -> str:
    """The text with a marker in the place of each finding."""
    pieces: list[str] = []
    position = 0
    for start, end, kind in merged(findings):
        pieces += text[position:start], marker(kind)
        position = end
    return "".join(pieces) + text[position:]
