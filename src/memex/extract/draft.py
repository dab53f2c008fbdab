"""Gather a document's text block by block, with its pages, its gaps and the length limit."""

import re
from collections.abc import Iterable, Iterator
from typing import TypeVar

from memex.extract.limits import MAX_OCR_PAGES, MAX_OCR_SECONDS, MAX_PAGES
from memex.model import MAX_TEXT_CHARS, Extracted, Mark, Subtype

_Page = TypeVar("_Page")
_BLOCK_BREAK = "\n\n"
NO_TEXT = "no text was found in it"
NOT_READ_YET = "scanned pages have not been read yet"


class Draft:
    def __init__(self) -> None:
        self._blocks: list[str] = []
        self._length = 0
        self._marks: list[Mark] = []
        self._gaps: list[str] = []
        self.full = False
        self.wants_ocr = False
        self.title: str | None = None
        self.redacted: list[str] = []

    @property
    def empty(self) -> bool:
        return not self._blocks

    @property
    def is_whole(self) -> bool:
        return not self._gaps

    def add(self, block: str, *, page: int | None = None) -> None:
        """Append a block, which starts `page` if one is given."""
        if self.full or not block or block.isspace():
            return
        start = self._length + len(_BLOCK_BREAK) if self._blocks else 0
        block = block.strip("\n").rstrip()
        if start + len(block) > MAX_TEXT_CHARS:
            self.full = True
            self.note_gap(f"the text was cut at {MAX_TEXT_CHARS:,} characters")
            block = block[: max(0, MAX_TEXT_CHARS - start)]
            if not block:
                return
        if page is not None:
            self._marks.append(Mark(start, page))
        self._blocks.append(block)
        self._length = start + len(block)

    def extend(self, blocks: Iterable[str]) -> None:
        """Append blocks, and stop drawing on them once there is no more room."""
        for block in blocks:
            self.add(block)
            if self.full:
                break

    def within_page_limit(self, pages: Iterable[_Page]) -> Iterator[tuple[int, _Page]]:
        """Number pages or slides from 1, for as long as there is room for them."""
        for number, page in enumerate(pages, 1):
            if number > MAX_PAGES:
                self.note_gap(f"only the first {MAX_PAGES:,} pages were read")
            if self.full or number > MAX_PAGES:
                break
            yield number, page

    def note_gap(self, reason: str | None) -> None:
        """Say why a part of the document is missing from the text."""
        if reason and reason not in self._gaps:
            self._gaps.append(reason)

    def finish(self, subtype: Subtype) -> Extracted:
        return Extracted(
            text=_BLOCK_BREAK.join(self._blocks),
            subtype=subtype,
            title=self.title,
            marks=self._marks,
            status="partial" if self._gaps else "ready",
            reason="; ".join(self._gaps) or None,
            wants_ocr=self.wants_ocr,
            redacted=self.redacted,
        )


def past_ocr_limit(pages_read: int) -> str:
    return (
        f"only the first {pages_read} scanned pages were read: the limit is "
        f"{MAX_OCR_PAGES} pages or {MAX_OCR_SECONDS // 60} minutes"
    )


def unread() -> Extracted:
    """The result for a file in a format that has no reader."""
    return Extracted("", "document", status="partial", reason="no reader for this kind of file")


_MAX_TITLE_CHARS = 300
_LEFT_BY_SOFTWARE = re.compile(
    r"""
      (untitled|unbenannt|sans\ titre|sin\ título|unknown|none|title|no\ title|scan(ned)?)
        (\ (document|presentation|spreadsheet|image))? [\W\d]*
    | ((word|pdf)\ )? (document|dokument|documento|slide|book|sheet|layout|print) [\W\d]*
    | \W* (powerpoint\W+)? pr[eéä]senta[tcz]i[oó]ne? (\ de)? (\W+powerpoint)? [\W\d]*
    | microsoft\ (word|powerpoint|excel)\ -\ .*
    | .*\.(docx?|pdf|dvi|tex|indd|qx[dp]|pptx?|xlsx?|odt|rtf|txt|e?ps|tiff?|jpe?g|png|html?)
    | \((anonymous|unspecified)\) | about:blank | \w+://\S+ | [\W\d_]*
    """,
    re.IGNORECASE | re.VERBOSE,
)


def meaningful_title(title: str | None) -> str | None:
    title = " ".join((title or "").split())[:_MAX_TITLE_CHARS]
    return None if _LEFT_BY_SOFTWARE.fullmatch(title) else title
