"""Plain text, Markdown and source code, kept as written."""

import re

from memex.extract.draft import Draft, meaningful_title
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.drawings import without_scene

_FRONT_MATTER_TITLE = re.compile(r"---\n(?:(?!---).*\n){0,50}?title: *(.+)")
_OPENING_HEADING = re.compile(r"(?:---\n(?:.*\n){0,50}?---\n)?\s*# +(.+)")


def read(source: Source) -> Extracted:
    draft = Draft()
    draft.add(source.text())
    draft.note_gap(source.text_cut)
    return draft.finish("text")


def read_markdown(source: Source) -> Extracted:
    extracted = read(source)
    extracted.text = without_scene(extracted.text)
    found = _FRONT_MATTER_TITLE.match(extracted.text) or _OPENING_HEADING.match(extracted.text)
    extracted.title = meaningful_title(found[1].strip("\"' ")) if found else None
    return extracted
