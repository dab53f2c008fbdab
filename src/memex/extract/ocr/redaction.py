"""Take secrets out of an image's text and out of its pixels, so that the two agree."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from PIL import Image, ImageDraw

from memex.extract.ocr.layout import Box, Line, Transcript, reading_order, row_order, transcript
from memex.privacy.scan import Finding, apply_findings, merged
from memex.privacy.secrets import SecretFilter

_MAX_WRAPPED_LINES = 40
_MIN_WRAPPED_CHARS = 16
# What a new line begins with, unlike the rest of a token: a word, a name or a prompt.
_FRESH_START = re.compile(r"(?:[A-Z]?[a-z]+|[A-Z]+(?:_[A-Z]+)*)(?:[\s:=@.,]|$)")
# OCR sees spaces that are not there beside the punctuation in a token.
_STRAY_SPACE = re.compile(r"(?<=[_-]) | (?=_)")
_TOKEN_PIECE = re.compile(r"(?=\S*(?:\d\S*[A-Za-z]|[A-Za-z]\S*\d|[a-z][A-Z]))[\w+/=-]+")


class Secret(NamedTuple):
    """Characters `start` to `end` of a line."""

    line: Line
    start: int
    end: int
    kind: str


def find_secrets(lines: list[Line], secrets: SecretFilter) -> list[Secret]:
    # A label and its value may be in one column or in one row, so both orders are searched.
    views = [transcript(reading_order(lines)), transcript(row_order(lines))]
    found = [each for view in views for each in _locate(view, secrets.find(view.text))]
    for line in lines:
        if not any(each.line is line for each in found) and (kind := secrets.refusal(line.text)):
            found.append(Secret(line, 0, len(line.text), kind))
        # Read as Cyrillic, a key would pass the filter.
        if line.first_reading and (earlier := secrets.find(line.first_reading)):
            found.append(Secret(line, 0, len(line.text), earlier[0].kind))
        found += _split_by_spaces(line, secrets)
        found += _wrapped(line, lines, secrets)
    return [_with_rest_of_token(each) for each in found]


def redacted_text(lines: list[Line], found: list[Secret]) -> str:
    view = transcript(reading_order(lines))
    return apply_findings(view.text, _placed(view, found))


def kinds_of(lines: list[Line], found: list[Secret]) -> list[str]:
    """One for each mark in the redacted text, though a secret may have been found in many ways."""
    if not found:
        return []
    return [finding.kind for finding in _placed(transcript(reading_order(lines)), found)]


def _placed(view: Transcript, found: list[Secret]) -> list[Finding]:
    starts = view.starts
    return merged(Finding(starts[s.line] + s.start, starts[s.line] + s.end, s.kind) for s in found)


def paint_out(image: Image.Image, found: list[Secret]) -> None:
    canvas = ImageDraw.Draw(image)
    for secret in found:
        canvas.rectangle(_cover(secret), fill="black")


def _locate(view: Transcript, findings: list[Finding]) -> Iterator[Secret]:
    for finding in findings:
        for line, offset in view.starts.items():
            start, end = max(0, finding.start - offset), min(len(line.text), finding.end - offset)
            if start < end:
                yield Secret(line, start, end, finding.kind)


def _split_by_spaces(line: Line, secrets: SecretFilter) -> Iterator[Secret]:
    """Secrets that show once the spaces that OCR put inside a token are taken out."""
    gaps = {space.start() for space in _STRAY_SPACE.finditer(line.text)}
    for before, after in pairwise(re.finditer(r"\S+", line.text)):
        if _TOKEN_PIECE.search(before[0]) and _TOKEN_PIECE.match(after[0]):
            gaps.update(range(before.end(), after.start()))
    if gaps:
        kept = [index for index in range(len(line.text)) if index not in gaps]
        for finding in secrets.find("".join(line.text[index] for index in kept)):
            yield Secret(line, kept[finding.start], kept[finding.end - 1] + 1, finding.kind)
    # A faint underscore, as in a key's prefix, may be read as a space.
    restored = re.sub(r"(?<=[a-z]) (?=\w{20})", "_", line.text)
    if restored != line.text:
        yield from (Secret(line, *finding) for finding in secrets.find(restored))


def _wrapped(first: Line, lines: list[Line], secrets: SecretFilter) -> Iterator[Secret]:
    """Secrets that begin in this line and run on in the lines below it."""
    chain, seam = [first], len(first.text)
    while len(chain) < _MAX_WRAPPED_LINES and (following := _continuation(chain[-1], lines)):
        chain.append(following)
        view = transcript([[[line] for line in chain]], line_end="")
        crossing = [each for each in secrets.find(view.text) if each.start < seam < each.end]
        if _FRESH_START.match(following.text) and secrets.find(view.text[: view.starts[following]]):
            return
        yield from _locate(view, crossing)
        if following.text.count(" ") > len(following.text) // 20:
            return


def _continuation(line: Line, lines: list[Line]) -> Line | None:
    """The line right below, if the last word of this one may have been wrapped into it."""
    box = line.box
    below = (
        other
        for other in lines
        if 0.5 * box.height < other.box.middle - box.middle < 2.2 * box.height
        and other.box.left < box.left + 2 * box.height
        and box.left - 20 * box.height < other.box.right < box.right + 3 * box.height
    )
    following = min(
        below,
        key=lambda other: (other.box.right < box.left, other.box.middle - box.middle),
        default=None,
    )
    if following is None:
        return None
    word = line.text.rpartition(" ")[2] + following.text.partition(" ")[0]
    return following if len(word) >= _MIN_WRAPPED_CHARS else None


def _with_rest_of_token(secret: Secret) -> Secret:
    """A misread character or a stray space ends a match early; the rest is still the secret."""
    text, end = secret.line.text, secret.end
    if rest := re.match(r"[^\s\"'`,;&@)\]}>]+", text[end:]):
        end += rest.end()
    while text[end : end + 1] == " " and (piece := _TOKEN_PIECE.match(text, end + 1)):
        end = piece.end()
    return secret._replace(end=end)


def _cover(secret: Secret) -> Box:
    """From the word before the secret to the word after it, or else to the line's ends."""
    box, words = secret.line.box, secret.line.words
    margin = box.height / 8
    left = max((w.right for w in words if w.end <= secret.start), default=box.left - 2 * margin)
    right = min((w.left for w in words if w.start >= secret.end), default=box.right + 2 * margin)
    return Box(min(left, right), box.top - margin, max(left, right), box.bottom + margin)
