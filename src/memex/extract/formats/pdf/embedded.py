"""The files inside a PDF: a portfolio's documents, and those pinned to a page."""

import pypdfium2 as pdfium
from pypdfium2 import raw

from memex.extract.draft import Draft
from memex.extract.formats.pdf.text_layer import annotations
from memex.extract.members import Members
from memex.extract.source import Source


class EmbeddedFiles:
    """Gives each as its name and its text."""

    def __init__(self, source: Source, draft: Draft) -> None:
        self._members = Members(source, draft, "pdf")
        self._draft = draft

    def of_document(self, document: pdfium.PdfDocument) -> list[str]:
        count = document.count_attachments()
        return [self._read(document.get_attachment(index)) for index in range(count)]

    def of_page(self, document: pdfium.PdfDocument, page: pdfium.PdfPage) -> list[str]:
        return [
            self._read(pdfium.PdfAttachment(file, document))
            for annotation, kind in annotations(page)
            if kind == raw.FPDF_ANNOT_FILEATTACHMENT
            and (file := raw.FPDFAnnot_GetFileAttachment(annotation))
        ]

    def _read(self, file: pdfium.PdfAttachment) -> str:
        name = ""
        try:
            name = file.get_name()
            data = bytes(file.get_data()) if self._members.has_room() else b""
        except (pdfium.PdfiumError, UnicodeDecodeError):
            self._draft.note_gap("a file inside it: it is empty or damaged")
            return name
        return f"{name}\n{self._members.text(name, data)}"
