"""Word's and PowerPoint's binary files (.doc, .ppt), and RTF, through the anydoc library."""

import re
import struct
from collections.abc import Iterable, Iterator
from typing import Literal

import anydoc
import olefile

from memex.errors import Unreadable
from memex.extract.draft import Draft
from memex.extract.markup import with_links
from memex.extract.source import Source
from memex.extract.tables import table_blocks
from memex.model import Extracted

# The header of a record that holds a link's address (MS-PPT, TargetAtom), and its length.
_SLIDE_LINK = re.compile(rb"\x10\x00\xba\x0f(..)\x00\x00", re.DOTALL)
# A field is its instruction and then, perhaps, its result.
_FIELD = re.compile(r"\x13[^\x13-\x15]*[\x14\x15]")


def read_document(source: Source) -> Extracted:
    draft = Draft()
    body = converted_blocks(source.head(source.size), "doc")
    draft.extend(body)
    try:
        said = set(body)
        draft.extend(each for each in dict.fromkeys(_side_texts(source)) if each not in said)
    except (OSError, struct.error, IndexError):
        draft.note_gap("its headers, comments and text boxes could not be read")
    return draft.finish("document")


def read_slides(source: Source) -> Extracted:
    draft = Draft()
    # An asterisk stands for a slide's number or date.
    blocks = converted_blocks(source.head(source.size), "ppt")
    draft.extend(block for block in blocks if block != "*")
    records = compound_stream(source, "PowerPoint Document")
    links = (
        records[found.end() : found.end() + int.from_bytes(found[1], "little")]
        for found in _SLIDE_LINK.finditer(records)
    )
    draft.add(with_links("", (link.decode("utf-16-le", "replace") for link in links)))
    return draft.finish("document")


def converted_blocks(data: bytes, kind: Literal["doc", "ppt", "rtf"]) -> list[str]:
    try:
        # Unlike `to_markdown`, this call has no hosted OCR that could be turned on.
        document = anydoc.to_document(data, kind)
    except anydoc.EncryptedError as error:
        raise Unreadable("the document is encrypted and needs a password") from error
    except anydoc.ResourceLimitError as error:
        raise Unreadable("the document is too large or too deeply nested to read") from error
    except anydoc.ConvertError as error:
        raise Unreadable("the document is damaged, truncated or from before Office 97") from error
    parts = [document.blocks, *(note.blocks for note in document.notes)]
    return [block for part in parts for block in _blocks(part)]


def compound_stream(source: Source, name: str) -> bytes:
    with source.open() as file, olefile.OleFileIO(file) as compound:
        return bytes(compound.openstream(name).read())


def _side_texts(source: Source) -> Iterator[str]:
    """Headers, footers, comments and text boxes, which the library leaves out (MS-DOC, 2.4.1).

    They follow the body in one run of characters, which a table of pieces puts together.
    """
    document = compound_stream(source, "WordDocument")
    table = compound_stream(source, "1Table" if document[0x0B] & 2 else "0Table")
    body, notes, *others = struct.unpack_from("<8I", document, 0x4C)
    (at,) = struct.unpack_from("<I", document, 0x1A2)
    while table[at] == 1:  # Formatting comes before the pieces.
        at += 3 + struct.unpack_from("<H", table, at + 1)[0]
    count = struct.unpack_from("<I", table, at + 1)[0] // 12
    starts = struct.unpack_from(f"<{count + 1}I", table, at + 5)
    pieces = []
    for index in range(count):
        (place,) = struct.unpack_from("<2xI", table, at + 9 + 4 * count + 8 * index)
        first = max(starts[index], body + notes) - starts[index]
        last = max(first, min(starts[index + 1], body + notes + sum(others)) - starts[index])
        if place & 1 << 30:  # One byte a character.
            place = (place ^ 1 << 30) // 2
            pieces.append(document[place + first : place + last].decode("cp1252", "replace"))
        else:
            piece = document[place + 2 * first : place + 2 * last]
            pieces.append(piece.decode("utf-16-le", "replace"))
    for paragraph in re.split("[\r\x07]", "".join(pieces)):
        words = re.sub("[\x00-\x08\x0e-\x1f]", "", _FIELD.sub("", paragraph))
        yield with_links(" ".join(words.split()), re.findall('HYPERLINK "([^"]+)', paragraph))


def _blocks(blocks: Iterable[anydoc.Block]) -> Iterator[str]:
    for block in blocks:
        if block.table:
            yield from table_blocks(
                [" ".join(_blocks(slot.cell.blocks)) if slot.cell else "" for slot in row]
                for row in block.table.grid
            )
        elif block.list:
            yield "\n".join(text for item in block.list.items for text in _blocks(item.blocks))
        elif block.content:
            targets = (each.target for each in block.content if each.target)
            yield with_links(_words(block.content), (target.value for target in targets))
        else:
            yield block.text or ""
            yield from _blocks(block.blocks or ())


def _words(inlines: Iterable[anydoc.Inline]) -> str:
    return "".join(
        "\n" if each.kind == "line_break" else each.text or each.alt or _words(each.content or ())
        for each in inlines
    )
