"""Apple's Pages, Keynote and Numbers: XML until 2009, and since then Protocol Buffers (.iwa).

Apple publishes no schema. The numbers below are those that open readers agree on.
"""

import gzip
import io
import re
import struct
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal

import cramjam
from lxml import etree

from memex.errors import Unreadable
from memex.extract.draft import Draft
from memex.extract.limits import MAX_PART_BYTES, MB
from memex.extract.markup import with_links
from memex.extract.members import Members
from memex.extract.package import Element, Package, attribute, local_name, open_package
from memex.extract.source import Source
from memex.extract.tables import cell_text, table_blocks
from memex.model import Extracted
from memex.text.protobuf import Malformed, Message, varint

# Types of object, and for each that holds words, the field that has them.
_TEXT, _TEXT_TOO, _LINK, _COMMENT, _TABLE = 2001, 2005, 2032, 3056, 6001
_WORDS = {_TEXT: 3, _TEXT_TOO: 3, _LINK: 2, _COMMENT: 1}
_TEMPLATE = re.compile(r"MasterSlide|TemplateSlide|Stylesheet|ViewState")
_OLD_TEMPLATES = {"section-prototypes", "master-slide", "stylesheet", "theme-list"}
_CELL_VERSION, _DATE, _FLAG, _DURATION = 5, 5, 6, 7
_EPOCH = datetime(2001, 1, 1)

_Objects = dict[int, tuple[int, bytes]]


def read(source: Source) -> Extracted:
    draft = Draft()
    with open_package(source, draft) as package:
        if _part(package, r"\.iwp(h|v2)"):
            raise Unreadable("the document is encrypted and needs a password")
        if index := _part(package, r"Index\.zip"):
            with zipfile.ZipFile(io.BytesIO(package.read(index))) as inner:
                draft.extend(_blocks(Package(inner), draft))
        elif index := _part(package, r"index\.(xml|apxl)(\.gz)?"):
            root = _old_tree(package, index)
            draft.extend(_old_blocks(root))
            # Pages that are kept for reuse, the template's or the user's own, come last.
            kept = root.iterfind("{*}section-prototypes/*")
            draft.extend(dict.fromkeys(block for page in kept for block in _old_blocks(page)))
        else:
            draft.extend(_blocks(package, draft))
        if draft.empty and (preview := _part(package, r"QuickLook/Preview\.pdf")):
            draft.add(Members(source, draft, "document").text(preview, package.read(preview)))
    return draft.finish("table" if source.extension == "numbers" else "document")


def _part(package: Package, pattern: str) -> str | None:
    """A document that was a folder has that folder's name before each part's."""
    return next((n for n in sorted(package.names) if re.fullmatch(f"([^/]+/)?{pattern}", n)), None)


def _blocks(package: Package, draft: Draft) -> Iterator[str]:
    objects: _Objects = {}
    size = 0
    parts = (name for name in package.names if name.endswith(".iwa") and "/._" not in name)
    for name in sorted(parts, key=lambda name: ("Document" not in name, len(name), name)):
        if not _TEMPLATE.search(name):
            data = _unpacked(package.read(name), 10 * MAX_PART_BYTES - size)
            size += len(data)
            objects |= _objects(data)
    for kind, data in objects.values():
        if kind in _WORDS:
            text = b"".join(Message(data).blobs(_WORDS[kind])).decode(errors="replace")
            # Marks stand where a picture, a footnote or a break is.
            yield re.sub("[\x00-\x08\x0b-\x1f\u2028\u2029]", "\n", text.replace("\ufffc", ""))
        elif kind == _TABLE:
            table = Message(data)
            yield from table_blocks(_rows(table.child(4), objects, draft), table.text(8))


def _unpacked(data: bytes, room: int) -> bytes:
    """Snappy blocks, each after a zero and its length in three bytes."""
    pieces, position = [], 0
    while position < len(data):
        end = position + 4 + int.from_bytes(data[position + 1 : position + 4], "little")
        block, position = data[position + 4 : end], end
        if (room := room - varint(block, 0)[0]) < 0:
            raise Unreadable(f"it unpacks past the limit of {10 * MAX_PART_BYTES // MB} MB")
        try:
            pieces.append(bytes(cramjam.snappy.decompress_raw(block)))
        except cramjam.DecompressionError as error:
            raise Malformed("not compressed") from error
    return b"".join(pieces)


def _objects(data: bytes) -> _Objects:
    """Each has a header with its id, and the type and length of the messages that follow."""
    objects: _Objects = {}
    position = 0
    while position < len(data):
        length, start = varint(data, position)
        header, position = Message(data[start : start + length]), start + length
        for info in header.children(2):
            start, position = position, position + info.number(3)
            objects.setdefault(header.number(1), (info.number(1), data[start:position]))
    return objects


def _rows(store: Message, objects: _Objects, draft: Draft) -> Iterator[list[str]]:
    def target(reference: Message) -> Message:
        return Message(objects.get(reference.number(1), (0, b""))[1])

    listed = target(store.child(4))
    entries = (e for part in (listed, *map(target, listed.children(4))) for e in part.children(3))
    strings = {entry.number(1): entry.text(3) for entry in entries}
    for tile in store.child(3).children(1):
        for row in target(tile.child(2)).children(5):
            if not row.has(6):
                draft.note_gap("a table is in an older form, of which only the words are read")
                yield from ([text] for text in strings.values())
                return
            cells, scale = row.blob(6), 4 if row.number(8) else 1
            starts = memoryview(row.blob(7)[: len(row.blob(7)) // 2 * 2]).cast("h")
            yield [_cell(cells, start * scale, strings) if start >= 0 else "" for start in starts]


def _cell(cells: bytes, start: int, strings: dict[int, str]) -> str:
    """Flags tell which values follow: a decimal, a float, a date, a string's key."""
    try:
        version, kind, flags = struct.unpack_from("<BB6xI", cells, start)
        start += 12
        if version != _CELL_VERSION:
            raise Malformed("an unknown kind of cell")
        if flags & 8:
            start += 16 * bool(flags & 1) + 8 * bool(flags & 2) + 8 * bool(flags & 4)
            return strings.get(struct.unpack_from("<I", cells, start)[0], "")
        if flags & 1:  # IEEE 754 decimal128
            bits = int.from_bytes(cells[start : start + 16], "little")
            value = Decimal(bits & (2**113 - 1)).scaleb((bits >> 113 & 0x3FFF) - 6176)
            return cell_text(float(-value if bits >> 127 else value))
        if not flags & 6:
            return ""
        (number,) = struct.unpack_from("<d", cells, start)
        if kind == _DATE:
            return cell_text(_EPOCH + timedelta(seconds=number))
        if kind == _DURATION:
            return cell_text(timedelta(seconds=number))
        return cell_text(bool(number) if kind == _FLAG else number)
    except (struct.error, OverflowError) as error:
        raise Malformed("cut short") from error


def _old_tree(package: Package, index: str) -> Element:
    if not index.endswith(".gz"):
        return package.tree(index)
    data = gzip.GzipFile(fileobj=io.BytesIO(package.read(index))).read(MAX_PART_BYTES)
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False))


def _old_blocks(element: Element) -> Iterator[str]:
    name = local_name(element)
    if name == "p":
        for gap in element.iter("{*}tab", "{*}lnbr", "{*}br", "{*}crbr"):
            gap.text = " "
        links = (link.get("href", "") for link in element.iter("{*}link"))
        yield with_links("".join(element.itertext()).strip(), links)
    elif name == "grid" and (cells := element.find("{*}datasource")) is not None:
        texts = list(map(_old_cell, cells))
        width = int(attribute(element, "numcols") or 1) or 1
        yield from table_blocks(texts[at : at + width] for at in range(0, len(texts), width))
    elif name not in _OLD_TEMPLATES:
        for child in element:
            yield from _old_blocks(child)


def _old_cell(cell: Element) -> str:
    if date := attribute(cell, "cell-date"):
        return cell_text(_EPOCH + timedelta(seconds=float(date)))
    strings = (attribute(text, "s") for text in cell.iter("{*}ct"))
    numbers = (attribute(each, "v") for each in cell.iter())
    return " ".join([*strings, *_old_blocks(cell)]).strip() or next(filter(None, numbers), "")
