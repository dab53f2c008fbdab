"""The text in Office Open XML. Word and DrawingML name paragraphs, runs and tables alike."""

import re
from collections.abc import Iterator, Mapping

from memex.extract.markup import with_links
from memex.extract.package import Element, Package, attribute, local_name
from memex.extract.tables import table_blocks

# A Fallback repeats its sibling for older programs; the others are deleted text or settings.
_SKIPPED = {"Fallback", "del", "moveFrom", "pPr", "rPr", "rPh", "rt"}
_CHARACTERS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_LINK_FIELD = re.compile(r'HYPERLINK\s+"?([^"\s]+)', re.IGNORECASE)
_LINKS = ("{*}hyperlink", "{*}hlinkClick", "{*}hlink", "{*}fldSimple", "{*}instrText")


def blocks(element: Element, *, targets: Mapping[str, str] | None = None) -> Iterator[str]:
    """The paragraphs, tables and pictures' descriptions in an element, in order.

    `targets` has, by relation id, the address of each link and the text of each imported chunk.
    """
    name, targets = local_name(element), targets or {}
    if name == "p":
        floating: list[Element] = []
        yield with_links("".join(_runs(element, floating)), _addresses(element, targets))
        for each in floating:
            yield from blocks(each, targets=targets)
    elif name == "tbl":
        yield from table_blocks(
            [" ".join(blocks(cell, targets=targets)) for cell in _nearest(row, "tc")]
            for row in _nearest(element, "tr")
        )
    elif name in ("docPr", "cNvPr"):
        yield with_links(element.get("descr", ""), _addresses(element, targets))
    elif name == "altChunk":
        yield targets.get(attribute(element, "id"), "")
    elif name not in _SKIPPED:
        for child in element:
            yield from blocks(child, targets=targets)


def _addresses(element: Element, targets: Mapping[str, str]) -> Iterator[str]:
    """A link is a relation, or a field whose instruction may be split over several runs."""
    instructions = ""
    for link in element.iter(*_LINKS):
        owners = link.iterancestors("{*}p", "{*}docPr", "{*}cNvPr", "{*}del")
        if next(owners, None) is element:
            address = targets.get(attribute(link, "id")) or attribute(link, "dest")
            anchor = attribute(link, "anchor")
            yield f"{address}#{anchor}" if anchor else address
            instructions += attribute(link, "instr") + (link.text or "")
    yield from _LINK_FIELD.findall(instructions)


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
