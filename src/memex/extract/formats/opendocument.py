"""OpenDocument text, presentations and spreadsheets."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby

from memex.errors import Unreadable
from memex.extract.draft import Draft
from memex.extract.markup import with_links
from memex.extract.package import Element, Package, attribute, local_name, open_package
from memex.extract.source import Source
from memex.extract.tables import table_blocks
from memex.model import Extracted

_CONTENT = "content.xml"
_MANIFEST = "META-INF/manifest.xml"
_CHARACTERS = {"s": " ", "tab": "\t", "line-break": "\n"}
_FLOATING = {"note", "annotation", "frame", "custom-shape"}
_MAX_COLUMNS = 16_384


def read(source: Source) -> Extracted:
    draft = Draft()
    with _open(source, draft) as package:
        for part in filter(package.names.__contains__, (_CONTENT, "styles.xml")):
            for element in package.stream(part, "{*}p", "{*}h", "{*}table", "{*}tracked-changes"):
                draft.extend(_blocks(element))
                if draft.full:
                    break
    return draft.finish("document")


def read_slides(source: Source) -> Extracted:
    draft = Draft()
    with _open(source, draft) as package:
        for number, slide in draft.within_page_limit(package.stream(_CONTENT, "{*}page")):
            draft.add("\n\n".join(filter(str.strip, _blocks(slide))), page=number)
    return draft.finish("document")


def read_sheets(source: Source) -> Extracted:
    draft = Draft()
    with _open(source, draft) as package:
        for name, rows in groupby(package.stream(_CONTENT, "{*}table-row"), _sheet_name):
            draft.extend(table_blocks(map(_cells, rows), name))
            if draft.full:
                break
    return draft.finish("table")


@contextmanager
def _open(source: Source, draft: Draft) -> Iterator[Package]:
    with open_package(source, draft) as package:
        if _MANIFEST in package.names and b"encryption-data" in package.read(_MANIFEST):
            raise Unreadable("the document is encrypted and needs a password")
        yield package
        draft.title = package.title("meta.xml")


def _sheet_name(row: Element) -> str:
    return "".join(attribute(table, "name") for table in row.iterancestors("{*}table"))


def _blocks(element: Element) -> Iterator[str]:
    name = local_name(element)
    if name in ("p", "h"):
        floating: list[Element] = []
        links = (
            a for a in element.iter("{*}a") if next(a.iterancestors("{*}p", "{*}h")) is element
        )
        yield with_links("".join(_runs(element, floating)), (attribute(a, "href") for a in links))
        for each in floating:
            yield from _blocks(each)
    elif name == "table":
        rows = element.iterfind(".//{*}table-row")
        own = (row for row in rows if next(row.iterancestors("{*}table")) is element)
        yield from table_blocks(map(_cells, own))
    elif name != "tracked-changes":
        for child in element:
            yield from _blocks(child)


def _runs(element: Element, floating: list[Element]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        name = local_name(child)
        if name in _FLOATING:
            floating.append(child)
        elif name in _CHARACTERS:
            yield _CHARACTERS[name]
        else:
            yield from _runs(child, floating)
        yield child.tail or ""


def _cells(row: Element) -> list[str]:
    cells: list[str] = []
    for cell in row:
        repeats = int(attribute(cell, "number-columns-repeated") or 1)
        text = " ".join(_blocks(cell))
        # Rows are padded to the sheet's full width with one repeated empty cell.
        if text or cell.getnext() is not None:
            cells += [text] * min(repeats, _MAX_COLUMNS - len(cells))
    return cells
