"""PDF."""

import pypdfium2 as pdfium

from memex.errors import Unreadable
from memex.extract.draft import Draft
from memex.extract.source import Source
from memex.model import Extracted


def read(source: Source) -> Extracted:
    draft = Draft()
    try:
        with pdfium.PdfDocument(source.path) as document:
            for number, page in enumerate(document, 1):
                text = page.get_textpage().get_text_range()
                draft.add(text.replace("\r\n", "\n").replace("\ufffe", ""), page=number)
    except pdfium.PdfiumError as error:
        raise Unreadable("the PDF is encrypted or damaged") from error
    return draft.finish("pdf")
