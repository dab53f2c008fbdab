"""Runs a table of rules over a text in linear time.

A rule is a cue and a reader. RE2 looks for all cues in a few passes, which is all that a clean
text costs. Only where a cue matches does the rule's reader look, and then at a bounded stretch,
or at one that the search skips afterwards.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple

import re2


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


Span = tuple[int, int]
Reader = Callable[[str, int, int], Iterable[Span | Finding]]

# Caps on what RE2 may keep for one automaton. It only takes what the texts make it need.
_SET_MEMORY = 2 << 20
_CUE_MEMORY = 1 << 20


def whole_cue(text: str, start: int, end: int) -> Iterator[Span]:
    yield start, end


class Rule(NamedTuple):
    """`read(text, start, end)` gets a match of `cue` (RE2) and yields the secrets at it."""

    kind: str
    cue: str
    read: Reader = whole_cue


def options(memory: int) -> Any:
    result = re2.Options()
    result.max_mem = memory
    result.never_capture = True
    result.log_errors = False
    return result


def encoded(text: str) -> bytes:
    """UTF-8 in which a lone surrogate is still one character, so that offsets carry over."""
    return text.encode("utf-8", "replace")


def matches(pattern: Any, text: str, data: bytes) -> Iterator[Span]:
    """The character spans of an RE2 pattern's matches, where `data` is `encoded(text)`."""
    if len(data) == len(text):
        yield from (match.span() for match in pattern.finditer(data))
        return
    byte_offset = end = 0
    for match in pattern.finditer(data):
        first, last = match.span()
        start = end + len(data[byte_offset:first].decode(errors="ignore"))
        end = start + len(data[first:last].decode(errors="ignore"))
        byte_offset = last
        yield start, end


@cache
def _compiled(cue: str) -> Any:
    return re2.compile(cue.encode(), options(_CUE_MEMORY))


def _cue_set(rules: Sequence[Rule]) -> Any:
    cues = re2.Set.SearchSet(options(_SET_MEMORY))
    for rule in rules:
        cues.Add(rule.cue)
    cues.Compile()
    return cues


class Scanner:
    """Groups of rules. The cues of a group are sought together, in one pass."""

    def __init__(self, groups: Iterable[Sequence[Rule]]) -> None:
        self._groups = [(_cue_set(rules).Match, rules) for rules in groups]

    def find(self, text: str, data: bytes) -> list[Finding]:
        found: list[Finding] = []
        for cued_in, rules in self._groups:
            if cued := cued_in(data):
                for index in sorted(cued):
                    found += _run(rules[index], text, data)
        return found


def _run(rule: Rule, text: str, data: bytes) -> Iterator[Finding]:
    covered = 0
    for start, end in matches(_compiled(rule.cue), text, data):
        if end <= covered:
            continue
        for found in rule.read(text, start, end):
            covered = max(covered, found[1])
            yield found if isinstance(found, Finding) else Finding(*found, rule.kind)
