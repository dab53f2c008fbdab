"""Excel workbooks.

Rows are streamed: calamine holds a sheet as a full grid, so one stray far cell exhausts memory.
"""

import re
from collections.abc import Iterator

from memex.extract.draft import Draft
from memex.extract.markup import with_links
from memex.extract.number_formats import BUILT_IN, shown
from memex.extract.office_text import blocks, figure_blocks, run_text
from memex.extract.package import Element, Package, attribute, open_package
from memex.extract.source import Source
from memex.extract.tables import cell_text, table_blocks
from memex.model import Extracted

_WORKBOOK = "xl/workbook.xml"
_LINK_FORMULA = re.compile(r'HYPERLINK\(\s*"([^"]+)"', re.IGNORECASE)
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
            links = _links(package, relation.part)
            rows = (cells.row(row, links) for row in package.stream(relation.part, "{*}row"))
            draft.extend(table_blocks(rows, sheet.get("name")))
            draft.extend(_annotations(package, relation.part))
        draft.title = package.title()
    return draft.finish("table")


def _links(package: Package, sheet: str) -> dict[str, str]:
    """The address that each cell links to. They are listed after the rows."""
    if not (targets := package.links(sheet)):
        return {}
    return {
        each.get("ref", "").partition(":")[0]: targets.get(attribute(each, "id"), "")
        for each in package.stream(sheet, "{*}row", "{*}hyperlink")
        if each.get("ref")
    }


def _annotations(package: Package, sheet: str) -> Iterator[str]:
    for comments in package.related(sheet, "comments"):
        yield from map(run_text, package.stream(comments, "{*}comment"))
    for drawing in package.related(sheet, "drawing"):
        yield from blocks(package.tree(drawing), targets=package.links(drawing))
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
            codes = dict(BUILT_IN)
            for each in styles.iterfind("{*}numFmts/{*}numFmt"):
                codes[int(each.get("numFmtId", 0))] = each.get("formatCode", "")
            for index, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                self._formats[str(index)] = codes.get(int(style.get("numFmtId", 0)), "")
        settings = workbook.find("{*}workbookPr")
        self._from_1904 = settings is not None and settings.get("date1904") in ("1", "true")

    def row(self, row: Element, links: dict[str, str]) -> list[str]:
        texts: list[str] = []
        for cell in row:
            if text := self._text(cell):
                texts += [""] * (_column(cell.get("r", "")) - len(texts))
                if link := links.get(cell.get("r")):
                    text = with_links(text, [link])
                elif len(cell) > 1 and (formula := cell.findtext("{*}f")):
                    text = with_links(text, _LINK_FORMULA.findall(formula))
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
        is_general = code.lower() in ("", "general", "@")
        if is_general and value.isdigit():
            return value
        try:
            number = float(value)
        except ValueError:
            return value
        return cell_text(number) if is_general else shown(number, code, from_1904=self._from_1904)


def _column(reference: str) -> int:
    """The column of a reference such as `AB12`, counted from 0."""
    number = 0
    for letter in reference.rstrip("0123456789")[:3]:
        number = number * 26 + ord(letter) % 32
    return number - 1
