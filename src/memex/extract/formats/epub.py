"""EPUB books, chapter by chapter in reading order."""

from memex.errors import Unreadable
from memex.extract.draft import Draft
from memex.extract.markup import markup_text
from memex.extract.package import Package, open_package, resolve
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.decoding import decode_text

_ENCRYPTION = "META-INF/encryption.xml"


def read(source: Source) -> Extracted:
    draft = Draft()
    with open_package(source, draft) as package:
        container = package.tree("META-INF/container.xml")
        index = container.findall(".//{*}rootfile")[0].attrib["full-path"]
        book = package.tree(index)
        parts = {
            item.get("id"): resolve(index, item.get("href", ""))
            for item in book.iterfind("{*}manifest/{*}item")
        }
        chapters = [parts.get(ref.get("idref")) for ref in book.iterfind("{*}spine/{*}itemref")]
        if _encrypted_parts(package).intersection(chapters):
            raise Unreadable("the book is encrypted (DRM)")
        draft.title = package.title(index)
        draft.add(", ".join(author.text or "" for author in book.iterfind(".//{*}creator")))
        for chapter in chapters:
            if chapter is None or chapter not in package.names:
                draft.note_gap("a chapter is missing from the book")
            elif not draft.full:
                draft.add(markup_text(decode_text(package.read(chapter))))
    return draft.finish("document")


def _encrypted_parts(package: Package) -> set[str]:
    if _ENCRYPTION not in package.names:
        return set()
    references = package.tree(_ENCRYPTION).iterfind(".//{*}CipherReference")
    return {resolve("", each.get("URI", "")) for each in references}
