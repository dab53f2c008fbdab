"""Rich Text Format."""

import re

from memex.extract.draft import Draft
from memex.extract.formats.converted import converted_blocks
from memex.extract.source import Source
from memex.model import Extracted

# The library skips headers, footers and comments, but reads them as groups without their name.
_ASIDE = re.compile(r"\{(?:\\(?:header|footer)[lrf]?|\\\*\\annotation)\b")


def read(source: Source) -> Extracted:
    markup = source.text()
    draft = Draft()
    draft.add(rtf_text(markup))
    if not markup.rstrip("\0\n ").endswith("}"):
        draft.note_gap(source.text_cut or "the file is truncated")
    return draft.finish("document")


def rtf_text(markup: str) -> str:
    markup = _ASIDE.sub(r"{\\par", markup.lstrip())
    escaped = re.sub(r"[^\x00-\x7f]+", _escaped, markup)
    return "\n\n".join(filter(str.strip, converted_blocks(escaped.encode(), "rtf")))


def _escaped(found: re.Match[str]) -> str:
    """Characters that an editor saved as they are, whatever code page the file declares."""
    units = memoryview(found[0].encode("utf-16")[2:]).cast("h")
    return "{\\uc0" + "".join(f"\\u{unit} " for unit in units) + "}"
