"""PDF: the text layer, filled-in forms and comments, and scanned pages by OCR."""

from memex.extract.formats.pdf.document import read

__all__ = ["read"]
