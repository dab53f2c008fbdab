"""Excel workbooks.

Rows are streamed: calamine holds a sheet as a full grid, so one stray far cell exhausts memory.
"""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from memex.extract.draft import Draft
from memex.extract.office_text import blocks, figure_blocks, run_text
from memex.extract.package import Element, Package, attribute, open_package
from memex.extract.source import Source
from memex.extract.tables import cell_text, table_blocks
from memex.model import Extracted

_WORKBOOK = "xl/workbook.xml"
# Built-in number formats, reduced to what matters here.
_BUILT_IN_FORMATS = {
    **dict.fromkeys((9, 10), "%"),
    **dict.fromkeys((*range(14, 18), 22, *range(27, 37), *range(50, 59)), "d"),
    **dict.fromkeys((*range(18, 22), 45, 47), "h"),
}
_FORMAT_LITERALS = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|general')
_ESCAPED_CONTROL = re.compile(r"_x00[01][0-9A-F]_")


def read(source: Source) -> Extracted:
    draft = Draft()
    with open_package(source, draft) as package:
        workbook = package.tree(_WORKBOOK)
        cells = _Cells(package, workbook)
        relations = package.relations(_WORKBOOK)
        for sheet in workbook.iterfind("{*}sheets/{*}sheet"):
            if draft.full or not (relation := relations.get(attribute(sheet, "id"))):
                continue
            rows = map(cells.row, package.stream(relation.part, "{*}row"))
            draft.extend(table_blocks(rows, sheet.get("name")))
            draft.extend(_annotations(package, relation.part))
        draft.title = package.title()
    return draft.finish("table")


def _annotations(package: Package, sheet: str) -> Iterator[str]:
    for comments in package.related(sheet, "comments"):
        yield from map(run_text, package.stream(comments, "{*}comment"))
    for drawing in package.related(sheet, "drawing"):
        yield from blocks(package.tree(drawing))
        yield from figure_blocks(package, drawing)


class _Cells:
    """Gives cells their text, from the workbook's shared strings and number formats."""

    def __init__(self, package: Package, workbook: Element) -> None:
        self._strings = [
            _ESCAPED_CONTROL.sub(" ", run_text(string))
            for part in package.related(_WORKBOOK, "sharedStrings")
            for string in package.stream(part, "{*}si")
        ]
        self._formats: dict[str, str] = {}
        for styles in map(package.tree, package.related(_WORKBOOK, "styles")):
            codes = dict(_BUILT_IN_FORMATS)
            for each in styles.iterfind("{*}numFmts/{*}numFmt"):
                code = each.get("formatCode", "").lower()
                codes[int(each.get("numFmtId", 0))] = _FORMAT_LITERALS.sub("", code)
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                self._formats[str(index)] = codes.get(int(style.get("numFmtId", 0)), "")
        settings = workbook.find("{*}workbookPr")
        from_1904 = settings is not None and settings.get("date1904") in ("1", "true")
        self._epoch = datetime(1904, 1, 1) if from_1904 else datetime(1899, 12, 30)

    def row(self, row: Element) -> list[str]:
        texts: list[str] = []
        for cell in row:
            if text := self._text(cell):
                texts += [""] * (_column(cell.get("r", "")) - len(texts))
            texts.append(text)
        return texts

    def _text(self, cell: Element) -> str:
        kind = cell.get("t", "n")
        if kind == "inlineStr":
            return run_text(cell)
        value: str = next((child.text for child in cell.iterchildren("{*}v")), None) or ""
        if not value:
            return ""
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return cell_text(value == "1")
        return self._number(value, self._formats.get(cell.get("s"), "")) if kind == "n" else value

    def _number(self, value: str, code: str) -> str:
        try:
            number = float(value)
            if "%" in code:
                return cell_text(number * 100) + "%"
            if "d" in code or "y" in code or ("h" in code and 0 <= number < 1):
                moment = self._epoch + timedelta(seconds=round(number * 86_400))
                return cell_text(moment if number >= 1 else moment.time())
        except (ValueError, OverflowError):
            return value
        if value.isdigit():
            return value.zfill(len(code)) if code and not code.strip("0") else value
        return cell_text(number)


def _column(reference: str) -> int:
    """The column of a reference such as `AB12`, counted from 0."""
    number = 0
    for letter in reference.rstrip("0123456789")[:3]:
        number = number * 26 + ord(letter) % 32
    return number - 1
