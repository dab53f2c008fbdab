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
    pieces: list[str] = []
    at_line_start = True
    # Typing cuts one link or line into many runs, even in the middle of an emoji.
    for look, runs in groupby(_runs(body), key=lambda run: run[0]):
        text = b"".join(units for _, units in runs).decode("utf-16-le", "replace")
        if look.attachment:
            text = text.replace(ATTACHMENT, describe(look.attachment), 1)
        if look.link:
            text = _with_target(text, look.link)
        for line in text.splitlines(keepends=True):
            pieces.append(look.checkbox + line if at_line_start and line.strip() else line)
            at_line_start = line.endswith("\n")
    return "".join(pieces)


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


def _with_target(text: str, link: str) -> str:
    words = text.rstrip()
    shows_target = link.partition(":")[2].strip("/") in words
    if shows_target or not link.startswith(("http:", "https:", "mailto:")):
        return text
    return f"{words} ({link}){text[len(words) :]}"
