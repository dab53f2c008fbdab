"""What programs export under an Office name: HTML, and the XML of Office 2003."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from lxml import etree

from memex.errors import Unreadable
from memex.extract.draft import Draft
from memex.extract.markup import markup_text, with_links
from memex.extract.number_formats import BUILT_IN, shown
from memex.extract.office_text import blocks
from memex.extract.package import Element, attribute
from memex.extract.source import Source
from memex.extract.tables import cell_text, table_blocks
from memex.model import Extracted

_NAMED_FORMATS = {
    "Percent": BUILT_IN[10], "Fixed": BUILT_IN[2], "Standard": BUILT_IN[4],
    "Currency": BUILT_IN[7], "Euro Currency": "€#,##0.00", "Scientific": BUILT_IN[11],
    "Short Time": BUILT_IN[20], "Medium Time": BUILT_IN[18], "Long Time": BUILT_IN[19],
    **dict.fromkeys(("General Date", "Short Date", "Medium Date", "Long Date"), BUILT_IN[14]),
    **dict.fromkeys(("General Number", "Yes/No", "True/False", "On/Off"), ""),
}  # fmt: skip
_MAX_COLUMNS = 16_384


def read_html(source: Source) -> Extracted:
    draft = Draft()
    draft.add(markup_text(source.text(), links=True, tables=True))
    draft.note_gap(source.text_cut)
    return draft.finish("table" if source.extension.startswith("xl") else "document")


def read_document(source: Source) -> Extracted:
    draft = Draft()
    for body in _tree(source, draft).iter("{*}body"):
        draft.extend(blocks(body))
    return draft.finish("document")


def read_workbook(source: Source) -> Extracted:
    draft = Draft()
    book = _tree(source, draft)
    codes = {
        attribute(each.getparent(), "ID"): _NAMED_FORMATS.get(code, code)
        for each in book.iter("{*}NumberFormat")
        if (code := attribute(each, "Format"))
    }
    for sheet in book.iter("{*}Worksheet"):
        rows = (list(_cells(row, codes)) for row in sheet.iter("{*}Row"))
        draft.extend(table_blocks(rows, attribute(sheet, "Name")))
        draft.extend("".join(comment.itertext()) for comment in sheet.iter("{*}Comment"))
    return draft.finish("table")


def _tree(source: Source, draft: Draft) -> Element:
    parser = etree.XMLParser(encoding="utf-8", recover=True, resolve_entities=False)
    root = etree.fromstring(source.text().lstrip().encode(), parser)
    if root is None:
        raise Unreadable("the document is damaged or truncated")
    if parser.error_log.filter_from_fatals():
        draft.note_gap(source.text_cut or "a part of the document is damaged")
    return root


def _cells(row: Element, codes: dict[str, str]) -> Iterator[str]:
    column = 0
    for cell in row.iterfind("{*}Cell"):
        index = attribute(cell, "Index")
        skipped = max(0, min(int(index), _MAX_COLUMNS) - 1 - column) if index.isdecimal() else 0
        yield from [""] * skipped
        column += skipped + 1
        code = codes.get(attribute(cell, "StyleID"), "")
        text = "".join(_value(data, code) for data in cell.iterfind("{*}Data"))
        yield with_links(text, [attribute(cell, "HRef")])


def _value(data: Element, code: str) -> str:
    text, kind = "".join(data.itertext()), attribute(data, "Type")
    with suppress(ValueError):
        if kind == "Number" and code:
            return shown(float(text), code)
        if kind == "DateTime":
            moment = datetime.fromisoformat(text).replace(tzinfo=None)
            days = (moment - datetime(1899, 12, 30)).total_seconds() / 86_400
            return shown(days - (days < 61), code) if code else cell_text(moment)
    return text
