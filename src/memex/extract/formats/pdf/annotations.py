"""What was typed onto a PDF page: form fields and comments."""

import ctypes
from collections.abc import Callable, Iterator

import pypdfium2 as pdfium
from pypdfium2 import raw

_WITHOUT_OWN_TEXT = (raw.FPDF_ANNOT_LINK, raw.FPDF_ANNOT_POPUP)


def annotation_lines(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> list[str]:
    # The buttons of one radio group all give the same line.
    return list(dict.fromkeys(filter(None, _lines(document.formenv, page))))


def _lines(form: object, page: pdfium.PdfPage) -> Iterator[str]:
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            kind = raw.FPDFAnnot_GetSubtype(annotation)
            if kind == raw.FPDF_ANNOT_WIDGET:
                yield _field_line(form, annotation)
            elif kind not in _WITHOUT_OWN_TEXT:
                yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _field_line(form: object, annotation: object) -> str:
    if form is None:
        name = _string(raw.FPDFAnnot_GetStringValue, annotation, b"T")
        value = _string(raw.FPDFAnnot_GetStringValue, annotation, b"V")
    elif raw.FPDFAnnot_GetFormFieldFlags(form, annotation) & raw.FPDF_FORMFLAG_TEXT_PASSWORD:
        return ""
    else:
        name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
        name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
        value = _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation)
    return "" if value in ("", "Off") else f"{name}: {value}"


def _string(getter: Callable[..., int], *arguments: object) -> str:
    size = getter(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    getter(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return " ".join(buffer.raw.decode("utf-16-le", "replace").rstrip("\0").split())
