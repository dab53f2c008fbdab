"""A PDF page's own text, with typesetting undone, and its form fields, comments and links."""

import ctypes
import re
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import pairwise

import pypdfium2 as pdfium
from pypdfium2 import raw

from memex.extract.formats.pdf.glyphs import text_as_set

# PDFium puts this in place of a hyphen and the line end after it.
_BREAK = "\ufffe"
_OTHER_BREAKS = re.compile(r"[-\u2010](?<=[^\W\d_].) ?\n(?=[^\W\d_])")
_BROKEN_WORD = re.compile(rf"\b(\w+){_BREAK}(?=(\w*))")
_KEEP_HYPHEN_AFTER = {"self", "well", "non", "e", "x"}
_SUSPENDED_BEFORE = {"and", "or", "und", "oder", "bzw", "sowie"}

# Ligatures, Arabic presentation forms, and the radicals that stand in for Han characters.
_GLYPH_FORMS = re.compile("[\ufb00-\ufdff\ufe70-\ufefc\u2f00-\u2fd5]+")
# TeX's bitmap fonts have no Unicode map, and their ligatures come out as control codes.
_TEX_LIGATURES = dict(
    zip(
        "\x1b\x1c\x1d\x1e\x1f\x0b\x0c\x0e\x0f",
        ["ff", "fi", "fl", "ffi", "ffl", "ff", "fi", "ffi", "ffl"],
        strict=True,
    )
)
_TEX_LIGATURE = re.compile("[\x1b-\x1f\x0b\x0c\x0e\x0f](?:(?=[a-z])|(?<=[a-z].))")
_ACCENTS = dict(zip("¨´`ˆ˜ˇ¸˚", "\u0308\u0301\u0300\u0302\u0303\u030c\u0327\u030a", strict=True))
_LOOSE_ACCENT = re.compile("[¨ˆ˜ˇ¸˚][A-Za-zı]|´[AEIOUaeiouı]|`(?<=[a-z]`)[aeiouı]")
_UNMAPPED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd\uffff]")

_CHANGE_OF_SCRIPT = re.compile("[א-תء-ي](?=[A-Za-z])|[A-Za-z](?=[א-תء-ي])")


def layer_text(page: pdfium.PdfPage) -> str:
    with closing(page.get_textpage()) as layer:
        return text_as_set(layer)


def is_garbled(text: str) -> bool:
    """Whether the fonts fail to say which characters they draw."""
    unmapped = len(_UNMAPPED.findall(text))
    if unmapped < 10 or unmapped * 10 < len(text):
        return False
    # Formulas and dotted leaders are unmapped too, but they stand among real words.
    in_words = sum(len(word) for word in text.split() if len(word) > 2 and word.isalpha())
    return in_words * 5 < len(text)


def tidy(text: str) -> str:
    text = _GLYPH_FORMS.sub(lambda forms: unicodedata.normalize("NFKC", forms[0]), text)
    text = _TEX_LIGATURE.sub(lambda code: _TEX_LIGATURES[code[0]], text)
    text = _LOOSE_ACCENT.sub(_accented, text)
    text = _CHANGE_OF_SCRIPT.sub(r"\g<0> ", text)
    text = text.replace("\xad\n", "").replace("\xad", "").replace(" \n", "\n")
    return unicodedata.normalize("NFC", _UNMAPPED.sub("", text))


def _accented(pair: re.Match[str]) -> str:
    return pair[0][1].replace("ı", "i") + _ACCENTS[pair[0][0]]


def mend_hyphens(pages: list[str]) -> list[str]:
    """Join words broken at a line's end. The document's own spelling says which keep a hyphen."""
    pages = [_OTHER_BREAKS.sub(_BREAK, page) for page in pages]
    words = {word.strip(".,;:!?()[]\"“”'’") for page in pages for word in page.lower().split()}
    compounds = {pair for word in words if "-" in word for pair in pairwise(word.split("-"))}

    def mend(broken: re.Match[str]) -> str:
        head, tail = broken[1], broken[2]
        if (head + tail).lower() in words:
            return head
        if tail in _SUSPENDED_BEFORE:
            return head + "- "
        is_compound = (
            (head.lower(), tail.lower()) in compounds
            or head.lower() in _KEEP_HYPHEN_AFTER
            or not tail[:1].isalpha()
            or (len(head) > 1 and head[-1].isupper() != tail[0].isupper())
        )
        return head + "-" if is_compound else head

    return [
        _BROKEN_WORD.sub(mend, page).replace(_BREAK, "-") if _BREAK in page else page
        for page in pages
    ]


def annotation_lines(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> list[str]:
    # The buttons of one radio group all give the same line.
    return list(dict.fromkeys(filter(None, _lines(document, page))))


def _lines(document: pdfium.PdfDocument, page: pdfium.PdfPage) -> Iterator[str]:
    for annotation, kind in annotations(page):
        if kind == raw.FPDF_ANNOT_WIDGET:
            yield _field_line(document.formenv, annotation)
        elif kind == raw.FPDF_ANNOT_LINK:
            yield _link_target(document, annotation)
        elif kind != raw.FPDF_ANNOT_POPUP:
            yield _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")


def annotations(page: pdfium.PdfPage) -> Iterator[tuple[object, int]]:
    """Each with its subtype. One is valid only until the next is taken."""
    for index in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, index)
        try:
            yield annotation, raw.FPDFAnnot_GetSubtype(annotation)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)


def _link_target(document: pdfium.PdfDocument, annotation: object) -> str:
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    buffer = ctypes.create_string_buffer(raw.FPDFAction_GetURIPath(document, action, None, 0))
    raw.FPDFAction_GetURIPath(document, action, buffer, len(buffer))
    target = " ".join(buffer.value.decode(errors="replace").split())
    return "" if target.lower().startswith(("javascript:", "data:", "#")) else target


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
