"""Rich Text Format."""

from striprtf.striprtf import rtf_to_text

from memex.extract.draft import Draft
from memex.extract.source import Source
from memex.model import Extracted


def read(source: Source) -> Extracted:
    markup = source.text()
    text = rtf_to_text(markup, errors="replace")  # type: ignore[no-untyped-call]
    draft = Draft()
    # RTF writes a character beyond the basic plane as two surrogates.
    draft.add(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
    if not markup.rstrip("\0\n ").endswith("}"):
        draft.note_gap(source.text_cut or "the file is truncated")
    return draft.finish("document")
