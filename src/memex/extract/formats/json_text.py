"""JSON, JSON Lines and Jupyter notebooks."""

import json
import re
from collections.abc import Iterator

from memex.extract.draft import Draft
from memex.extract.source import Source
from memex.model import Extracted, Json

_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt/"\\])+')


def read(source: Source) -> Extracted:
    """The text as written, but with escapes spelled out. It need not be valid or whole."""
    draft = Draft()
    draft.add(_ESCAPES.sub(_unescape, source.text()))
    draft.note_gap(source.text_cut)
    return draft.finish("text")


def read_notebook(source: Source) -> Extracted:
    """The cells and their printed output, without the encoded pictures."""
    draft = Draft()
    try:
        for cell in json.loads(source.text())["cells"]:
            draft.extend(map(_well_formed, _cell_blocks(cell)))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return read(source)
    return draft.finish("document")


def _cell_blocks(cell: Json) -> Iterator[str]:
    yield "".join(cell["source"])
    for output in cell.get("outputs", ()):
        yield "".join(output.get("text") or output.get("data", {}).get("text/plain", ""))


def _unescape(escapes: re.Match[str]) -> str:
    return _well_formed(json.loads(f'"{escapes[0]}"')).replace("\r", "")


def _well_formed(text: str) -> str:
    """JSON can hold half a surrogate pair, which cannot be stored."""
    return text.encode(errors="replace").decode()
