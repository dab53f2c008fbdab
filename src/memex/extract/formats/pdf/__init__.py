"""PDF: the text layer, forms, comments, links, embedded files, and scanned pages by OCR."""

from contextlib import closing

import pypdfium2 as pdfium

from memex.errors import Unreadable
from memex.extract.draft import Draft, meaningful_title
from memex.extract.formats.pdf.embedded import EmbeddedFiles
from memex.extract.formats.pdf.scans import Scanner, needs_ocr
from memex.extract.formats.pdf.text_layer import (
    annotation_lines,
    is_garbled,
    layer_text,
    mend_hyphens,
    tidy,
)
from memex.extract.source import Source
from memex.model import MAX_TEXT_CHARS, Extracted

_ENCRYPTED = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
# PDFium keeps all that it has parsed, pictures included, until the document is closed.
_PAGES_PER_OPENING = 100
_TAIL_BYTES = 4096


def read(source: Source) -> Extracted:
    draft = Draft()
    scanner = Scanner(draft, enabled=source.thorough)
    files = EmbeddedFiles(source, draft)
    with closing(_open(source)) as document:
        page_count = len(document)
        draft.title = _title(document)
        attached = files.of_document(document)

    pages: list[str] = []
    length = 0
    with closing(_Pages(source)) as reader:
        for _, index in draft.within_page_limit(range(page_count)):
            try:
                pages.append(reader.text(index, scanner, files))
            except pdfium.PdfiumError:
                pages.append("")
                draft.note_gap("some pages are damaged")
            length += len(pages[-1])
            if length > 2 * MAX_TEXT_CHARS:
                break
    for number, text in enumerate(mend_hyphens(pages), 1):
        draft.add(text, page=number)
    draft.extend(attached)

    if not _has_end_marker(source):
        if draft.empty and not scanner.put_off:
            raise Unreadable("the PDF is truncated")
        draft.note_gap("the PDF is truncated")
    extracted = draft.finish("pdf")
    extracted.metadata["pages"] = page_count
    extracted.wants_ocr |= scanner.put_off
    return extracted


class _Pages:
    """Reads pages in order, reopening the document now and then to free memory."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._document = _open(source)

    def text(self, index: int, scanner: Scanner, files: EmbeddedFiles) -> str:
        if index and index % _PAGES_PER_OPENING == 0:
            self._document.close()
            self._document = _open(self._source)
        with closing(self._document[index]) as page:
            layer = layer_text(page)
            garbled = is_garbled(layer)
            text = "" if garbled else tidy(layer)
            if garbled or needs_ocr(page, text):
                text = scanner.complete(page, text)
            notes = annotation_lines(self._document, page) + files.of_page(self._document, page)
            shown = set(text.split())  # A link often spells out its own target.
        return f"{text}\n\n" + "\n".join(note for note in notes if note not in shown)

    def close(self) -> None:
        self._document.close()


def _open(source: Source) -> pdfium.PdfDocument:
    try:
        document = pdfium.PdfDocument(source.path)
        if document.get_formtype() == pdfium.raw.FORMTYPE_ACRO_FORM:
            document.init_forms()
    except pdfium.PdfiumError as error:
        if error.err_code in _ENCRYPTED:
            raise Unreadable("the PDF is encrypted and needs a password") from error
        raise Unreadable("the PDF is truncated or damaged") from error
    return document


def _title(document: pdfium.PdfDocument) -> str | None:
    try:
        return meaningful_title(document.get_metadata_value("Title").replace("\0", ""))
    except UnicodeDecodeError:
        return None


def _has_end_marker(source: Source) -> bool:
    with source.open() as file:
        file.seek(max(0, source.size - _TAIL_BYTES))
        tail = file.read()
    # Some servers pad a whole file with zeros or blanks.
    return b"%%EOF" in tail or b"startxref" in tail or not tail.strip(b"\0 \r\n")
