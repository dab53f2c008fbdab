"""JSON, JSON Lines, Jupyter notebooks and drawings."""

import json
import re
from collections.abc import Iterator

from memex.extract.draft import Draft
from memex.extract.markup import markup_text
from memex.extract.source import Source
from memex.model import Extracted, Json
from memex.text.drawings import drawing_text

_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\[nrt/"\\])+')
_COLOURS = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_INLINE_PICTURE = re.compile(r"data:image/[\w+]+;base64,[A-Za-z0-9+/=]+")


def read(source: Source) -> Extracted:
    """The text as written, but with escapes spelled out. It need not be valid or whole."""
    draft = Draft()
    draft.add(_ESCAPES.sub(_unescape, source.text()))
    draft.note_gap(source.text_cut)
    return draft.finish("text")


def read_notebook(source: Source) -> Extracted:
    """The cells and their output, without the encoded pictures."""
    draft = Draft()
    try:
        notebook = json.loads(source.text())
        # Before version 4, cells were in worksheets.
        for sheet in notebook.get("worksheets") or [notebook]:
            for block in (block for cell in sheet["cells"] for block in _cell_blocks(cell)):
                draft.add(_well_formed(_INLINE_PICTURE.sub("", _COLOURS.sub("", block))))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return read(source)
    return draft.finish("document")


def read_drawing(source: Source) -> Extracted:
    draft = Draft()
    try:
        draft.add(drawing_text(source.text()))
    except ValueError:
        return read(source)
    return draft.finish("document")


def _cell_blocks(cell: Json) -> Iterator[str]:
    yield "".join(cell.get("source") or cell.get("input") or "")
    for output in cell.get("outputs") or ():
        if "ename" in output:
            error = f"{output['ename']}: {output.get('evalue', '')}"
            trace = _COLOURS.sub("", "\n".join(output.get("traceback") or ()))
            yield trace if error in trace else f"{trace}\n{error}"
        else:
            # A progress bar draws its line again and again.
            yield re.sub(r"(?m)^.*\r(?=.)", "", _shown(output.get("data") or output))


def _shown(forms: Json) -> str:
    """The form of an output that Jupyter would show. Beside it, plain text is often a stub."""
    if markdown := forms.get("text/markdown"):
        return "".join(markdown)
    page = "".join(forms.get("text/html") or forms.get("html") or "")
    if text := markup_text(_well_formed(page), links=True, tables=True):
        return text
    if "application/json" in forms:
        return json.dumps(forms["application/json"], ensure_ascii=False)
    plain = "".join(forms.get("text/plain") or forms.get("text") or "")
    return f"{plain}\n{''.join(forms.get('text/latex', ''))}"


def _unescape(escapes: re.Match[str]) -> str:
    return _well_formed(json.loads(f'"{escapes[0]}"')).replace("\r", "")


def _well_formed(text: str) -> str:
    """JSON can hold half a surrogate pair, which cannot be stored."""
    return text.encode(errors="replace").decode()
