"""Word documents: the body, then notes, comments, headers and footers."""

from collections.abc import Iterator

from memex.extract.draft import Draft
from memex.extract.office_text import blocks, figure_blocks
from memex.extract.package import Package, open_package
from memex.extract.source import Source
from memex.model import Extracted


def read(source: Source) -> Extracted:
    draft = Draft()
    with open_package(source, draft) as package:
        body = min(name for name in package.names if name.startswith("word/document"))
        draft.extend(_part_blocks(package, body))
        draft.extend(figure_blocks(package, body))
        for part in package.related(body, "footnotes", "endnotes", "comments"):
            draft.extend(_part_blocks(package, part))
        margins = package.related(body, "header", "footer")
        draft.extend(dict.fromkeys(b for part in margins for b in _part_blocks(package, part)))
        draft.title = package.title()
    return draft.finish("document")


def _part_blocks(package: Package, part: str) -> Iterator[str]:
    for element in package.stream(part, "{*}p", "{*}tbl"):
        yield from blocks(element)
