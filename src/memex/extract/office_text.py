"""The text in Office Open XML. Word and DrawingML name paragraphs, runs and tables alike."""

from collections.abc import Iterator

from memex.extract.package import Element, Package, local_name
from memex.extract.tables import table_blocks

# A Fallback repeats its sibling for older programs; the others are deleted text or settings.
_SKIPPED = {"Fallback", "del", "moveFrom", "pPr", "rPr", "rPh", "rt"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}


def blocks(element: Element) -> Iterator[str]:
    """The paragraphs, tables and pictures' descriptions in an element, in order."""
    name = local_name(element)
    if name == "p":
        floating: list[Element] = []
        yield "".join(_runs(element, floating))
        for each in floating:
            yield from blocks(each)
    elif name == "tbl":
        rows = _nearest(element, "tr")
        yield from table_blocks([" ".join(blocks(c)) for c in _nearest(row, "tc")] for row in rows)
    elif name in ("docPr", "cNvPr"):
        yield element.get("descr", "")
    elif name not in _SKIPPED:
        for child in element:
            yield from blocks(child)


def run_text(element: Element) -> str:
    return "".join(_runs(element, []))


def figure_blocks(package: Package, part: str) -> Iterator[str]:
    """The text of the diagrams and charts that a part shows."""
    for diagram in package.related(part, "diagramData"):
        yield "\n".join(filter(None, blocks(package.tree(diagram))))
    for chart in map(package.tree, package.related(part, "chart")):
        labels = (value.text or "" for value in chart.iterfind(".//{*}strCache//{*}v"))
        yield "\n".join(filter(None, [*blocks(chart), *dict.fromkeys(labels)]))


def _runs(element: Element, floating: list[Element]) -> Iterator[str]:
    """Text boxes are set aside in `floating`, so that they do not split the sentence."""
    for child in element:
        name = local_name(child)
        if name == "t":
            yield child.text or ""
        elif name in _CHARACTERS:
            yield _CHARACTERS[name]
        elif name in ("drawing", "pict", "txbxContent"):
            floating.append(child)
        elif name not in _SKIPPED:
            yield from _runs(child, floating)


def _nearest(element: Element, name: str) -> Iterator[Element]:
    """Descendants with this name, but not those of a table nested in one of them."""
    for child in element:
        if local_name(child) == name:
            yield child
        else:
            yield from _nearest(child, name)
