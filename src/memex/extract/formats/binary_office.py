"""Office's binary files: which kind a compound file is, and old workbooks."""

import io
import mimetypes
import struct
from collections.abc import Iterator
from functools import partial

import olefile
import xlrd

from memex.errors import Unreadable
from memex.extract.draft import Draft, unread
from memex.extract.formats import converted, outlook
from memex.extract.limits import MB
from memex.extract.markup import with_links
from memex.extract.number_formats import BUILT_IN, shown
from memex.extract.source import Source
from memex.extract.tables import cell_text, table_blocks
from memex.model import Extracted

_ENCRYPTED = "the document is encrypted and needs a password"
_DAMAGED = "the workbook is damaged, truncated or encrypted"
_DIRECTORY_ENTRY_BYTES = 128
_TEXT_OBJECT, _CONTINUE = 0x1B6, 0x3C


def read(source: Source) -> Extracted:
    streams = _top_streams(source)
    # By a stream at the top: one further down belongs to an embedded object.
    for stream, reader, mime_type in (
        ("worddocument", converted.read_document, "application/msword"),
        (
            "powerpoint document",
            converted.read_slides,
            "application/vnd.ms-powerpoint",
        ),
        ("workbook", partial(_read_xls, stream="Workbook"), "application/vnd.ms-excel"),
        ("book", partial(_read_xls, stream="Book"), "application/vnd.ms-excel"),
        ("__properties_version1.0", outlook.read, "application/vnd.ms-outlook"),
    ):
        if stream in streams:
            extracted: Extracted = reader(source)
            extracted.metadata["mimeType"] = mime_type
            return extracted
    if _has_stream(source, "EncryptedPackage"):
        raise Unreadable(_ENCRYPTED)
    if not streams:
        raise Unreadable("the document is damaged or truncated")
    extracted = unread()
    if guessed := mimetypes.guess_type(source.name)[0]:
        extracted.metadata["mimeType"] = guessed
    return extracted


def read_workbook(source: Source) -> Extracted:
    """Any workbook, without its number formats."""
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError

    draft = Draft()
    try:
        # Given a path, calamine would go by its extension.
        with source.open() as file, CalamineWorkbook.from_filelike(file) as workbook:
            for name in workbook.sheet_names:
                rows = workbook.get_sheet_by_name(name).to_python()
                draft.extend(table_blocks(([cell_text(cell) for cell in r] for r in rows), name))
    except PasswordError as error:
        raise Unreadable(_ENCRYPTED) from error
    except CalamineError as error:
        raise Unreadable(_DAMAGED) from error
    return draft.finish("table")


def _read_xls(source: Source, stream: str) -> Extracted:
    try:
        # Given the whole file, xlrd would follow a damaged chain of sectors for ever.
        records = converted.compound_stream(source, stream)
        book = xlrd.open_workbook(
            file_contents=records,
            formatting_info=True,
            ragged_rows=True,
            logfile=io.StringIO(),
        )
    except Exception:  # xlrd is strict about what exporters write, and fails in many ways.
        return read_workbook(source)
    draft = Draft()
    for sheet in book.sheets():
        draft.extend(table_blocks(_rows(book, sheet), sheet.name))
        draft.extend(note.text for note in sheet.cell_note_map.values())
    if book.biff_version >= 80:
        notes = {note.text for sheet in book.sheets() for note in sheet.cell_note_map.values()}
        draft.extend(text for text in _text_objects(records) if text not in notes)
    return draft.finish("table")


def _text_objects(records: bytes) -> Iterator[str]:
    """Text boxes and comments, of which xlrd keeps only the comments."""
    position = missing = 0
    text = ""
    while position + 4 <= len(records):
        kind, size = struct.unpack_from("<HH", records, position)
        start, position = position + 4, position + 4 + size
        if kind == _TEXT_OBJECT:
            text, missing = "", int.from_bytes(records[start + 10 : start + 12], "little")
        elif kind == _CONTINUE and missing > 0 and (body := records[start:position]):
            width = 2 if body[0] & 1 else 1
            piece = body[1 : 1 + missing * width]
            text += piece.decode("utf-16-le" if width == 2 else "latin-1", "replace")
            if (missing := missing - len(piece) // width) <= 0:
                yield text


def _rows(book: xlrd.Book, sheet: xlrd.sheet.Sheet) -> Iterator[list[str]]:
    codes = {key: each.format_str or "" for key, each in book.format_map.items()}
    codes |= {key: code for key, code in BUILT_IN.items() if key in (14, 22) or not codes.get(key)}
    styles = {style.xf_index: codes.get(style.format_key, "") for style in book.xf_list}
    for number, row in enumerate(sheet.get_rows()):
        texts = []
        for column, cell in enumerate(row):
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                code = styles.get(cell.xf_index, "")
                text = shown(cell.value, code, from_1904=bool(book.datemode))
            elif cell.ctype == xlrd.XL_CELL_ERROR:
                text = xlrd.error_text_from_code.get(cell.value, "")
            else:
                is_flag = cell.ctype == xlrd.XL_CELL_BOOLEAN
                text = cell_text(bool(cell.value) if is_flag else cell.value)
            link = sheet.hyperlink_map.get((number, column))
            texts.append(
                with_links(text, [link.url_or_path]) if link and link.type == "url" else text
            )
        yield texts


def _top_streams(source: Source) -> set[str]:
    try:
        with source.open() as file, olefile.OleFileIO(file) as compound:
            return {path[0].lower() for path in compound.listdir()}
    except (OSError, ValueError, OverflowError, RecursionError):
        return set()


def _has_stream(source: Source, name: str) -> bool:
    """Even in a damaged file. Entries are aligned and open with their name: no chunk splits one."""
    entry = f"{name}\0".encode("utf-16-le")
    with source.open() as file:
        while chunk := file.read(_DIRECTORY_ENTRY_BYTES * (MB // 16)):
            if entry in chunk:
                return True
    return False
