"""Word documents: the body, then notes, comments, headers and footers."""

from collections.abc import Iterator

from memex.extract.draft import Draft
from memex.extract.members import Members
from memex.extract.office_text import blocks, figure_blocks
from memex.extract.package import Package, open_package
from memex.extract.source import Source
from memex.model import Extracted


def read(source: Source) -> Extracted:
    draft = Draft()
    members = Members(source, draft, "document")
    with open_package(source, draft) as package:
        body = min(name for name in package.names if name.startswith("word/document"))
        draft.extend(_part_blocks(package, body, members))
        draft.extend(figure_blocks(package, body))
        for part in package.related(body, "footnotes", "endnotes", "comments"):
            draft.extend(_part_blocks(package, part, members))
        margins = package.related(body, "header", "footer")
        draft.extend(
            dict.fromkeys(b for part in margins for b in _part_blocks(package, part, members))
        )
        draft.title = package.title()
    return draft.finish("document")


def _part_blocks(package: Package, part: str, members: Members) -> Iterator[str]:
    targets = package.links(part)
    for key, (kind, chunk) in package.relations(part).items():
        if kind.lower().endswith("chunk"):
            # Like a .doc, a chunk may be HTML, RTF, text or a document, and all of it counts.
            name = chunk if chunk.lower().endswith((".mht", ".mhtml", ".txt")) else "chunk.doc"
            targets[key] = members.text(name, package.read(chunk))
    for element in package.stream(part, "{*}p", "{*}tbl", "{*}altChunk"):
        yield from blocks(element, targets=targets)
