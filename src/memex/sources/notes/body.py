"""The text of a note's body: its words, checklist marks, link targets and attachments."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from memex.sources.notes.listing import ATTACHMENT
from memex.sources.notes.protobuf import Message

# Field numbers: of a text, of one of its runs, and of a run's paragraph style.
_TEXT, _RUNS = 2, 5
_LENGTH, _STYLE, _LINK, _ATTACHMENT = 1, 2, 9, 12
_KIND, _CHECKBOX = 1, 5
_CHECKLIST = 103

# Gives the text of the attachment with an identifier.
Describe = Callable[[str], str]


class _Look(NamedTuple):
    checkbox: str = ""
    link: str = ""
    attachment: str = ""


def render(body: Message, describe: Describe) -> str:
    lines = [_Line()]
    # Typing cuts one link or line into many runs, even in the middle of an emoji.
    for look, runs in groupby(_runs(body), key=lambda run: run[0]):
        text = b"".join(units for _, units in runs).decode("utf-16-le", "replace")
        if look.attachment:
            text = text.replace(ATTACHMENT, describe(look.attachment), 1)
        for number, words in enumerate(text.split("\n")):
            if number:
                lines.append(_Line())
            if words:
                lines[-1].add(words, look)
    return "\n".join(map(str, lines))


class _Line:
    """Link targets go at its end, where they split no phrase."""

    def __init__(self) -> None:
        self._pieces: list[str] = []
        self._links: dict[str, None] = {}

    def add(self, words: str, look: _Look) -> None:
        self._pieces.append(words if self._pieces else look.checkbox + words)
        scheme, _, target = look.link.partition(":")
        if scheme in ("http", "https", "mailto") and target.strip("/") not in words:
            self._links[look.link] = None

    def __str__(self) -> str:
        return "".join(self._pieces) + "".join(f" ({link})" for link in self._links)


def _runs(body: Message) -> Iterator[tuple[_Look, bytes]]:
    units = body.text(_TEXT).encode("utf-16-le")
    start = 0
    for run in map(Message, body.blobs(_RUNS)):
        end = start + 2 * run.number(_LENGTH)
        if piece := units[start:end]:
            yield _Look(_checkbox(run), run.text(_LINK), run.child(_ATTACHMENT).text(1)), piece
        start = end
    yield _Look(), units[start:]


def _checkbox(run: Message) -> str:
    style = run.child(_STYLE)
    if style.number(_KIND) != _CHECKLIST:
        return ""
    return "[x] " if style.child(_CHECKBOX).number(2) else "[ ] "
