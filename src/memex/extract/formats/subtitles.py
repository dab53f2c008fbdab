"""Subtitles and transcripts (WebVTT, SubRip, SubViewer, SubStation), with their moments."""

import html
import re
from collections.abc import Iterator

from memex.extract.draft import Draft
from memex.extract.formats import plain
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.transcripts import timed_text

_TIME = r"(?:\d+:)?\d+:\d\d(?:[.,:]\d+)?"
_TIMING = re.compile(rf"^[ \t]*({_TIME})(?:[ \t]*--?>[ \t]*{_TIME}.*|,{_TIME}[ \t]*)$", re.M)
_DIALOGUE = re.compile(rf"^Dialogue:[^,\n]*,({_TIME})(?:,[^,\n]*){{7}},(.*)", re.M | re.I)
_NOT_SPOKEN = re.compile(r"(NOTE|STYLE|REGION)\b")
_VOICE = re.compile(r"<v(?:\.[^\s>]*)? ([^<>]+)>")
_NEXT_VOICE = re.compile(r"(?=<v[. ])")
_STYLING = re.compile(
    r"<rt>[^<]*|</?(?:[biucv]|font|lang|ruby|rt|span)\b[^<>]*>|<\d[\d:.]+>|\{\\[^{}]*\}", re.I
)


def read(source: Source) -> Extracted:
    text = source.text()
    cues = sorted([*_cues(text), *_dialogue(text)], key=lambda cue: cue[0])
    if not cues:
        return plain.read(source)
    spoken, marks = timed_text("", _spoken(cues))
    draft = Draft()
    draft.add(spoken)
    draft.note_gap(source.text_cut)
    extracted = draft.finish("document")
    extracted.marks = [mark for mark in marks if mark.offset < len(extracted.text)]
    return extracted


def _cues(text: str) -> Iterator[tuple[int, str]]:
    _, *pieces = _TIMING.split(text)
    for index in range(0, len(pieces), 2):
        body = pieces[index + 1]
        if index + 2 < len(pieces):  # The line before the next timing numbers or names that cue.
            body = re.sub(r"(\n[ \t]*\n.+|\n\d+[ \t]*\n?)\n\Z", "", body)
        blocks = (block.strip() for block in body.split("\n\n"))
        words = [b for n, b in enumerate(blocks) if not (n and _NOT_SPOKEN.match(b))]
        yield _seconds(pieces[index]), "\n".join(words)


def _dialogue(text: str) -> Iterator[tuple[int, str]]:
    for start, words in _DIALOGUE.findall(text):
        yield _seconds(start), re.sub(r"\\[Nnh]", " ", words)


def _seconds(time: str) -> int:
    parts = re.split("[.,]", time)[0].split(":")[:3]
    return sum(int(part) * 60**place for place, part in enumerate(reversed(parts)))


def _spoken(cues: list[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    last_line = speaker = ""
    for second, cue in cues:
        lines = _NEXT_VOICE.sub("\n", cue).split("\n")
        for number, line in enumerate(filter(str.strip, lines)):
            voice = _VOICE.search(line)
            words = " ".join(html.unescape(_STYLING.sub("", line)).split())
            if voice and voice[1] != speaker:
                speaker = voice[1]
                yield second, f"{html.unescape(speaker)}: {words}"
            # Automatic captions roll: each cue opens with the last line of the one before.
            elif number or words != last_line:
                yield second, words
            last_line = words
