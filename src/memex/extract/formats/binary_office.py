"""Office's binary files: old workbooks, and the wrapper around an encrypted document."""

import mimetypes

from python_calamine import CalamineError, CalamineWorkbook, PasswordError

from memex.errors import Unreadable
from memex.extract.draft import Draft, unread
from memex.extract.limits import MB
from memex.extract.source import Source
from memex.extract.tables import cell_text, table_blocks
from memex.model import Extracted

_ENCRYPTED = "the document is encrypted and needs a password"
_DIRECTORY_ENTRY_BYTES = 128


def read(source: Source) -> Extracted:
    if _has_stream(source, "EncryptedPackage"):
        raise Unreadable(_ENCRYPTED)
    if source.extension == "xls" or (
        _has_stream(source, "Workbook")
        and not _has_stream(source, "WordDocument", "PowerPoint Document")
    ):
        extracted, mime_type = read_workbook(source), "application/vnd.ms-excel"
    else:
        extracted, mime_type = unread(), mimetypes.guess_type(source.name)[0] or ""
    if mime_type:
        extracted.metadata["mimeType"] = mime_type
    return extracted


def read_workbook(source: Source) -> Extracted:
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
        raise Unreadable("the workbook is damaged, truncated or encrypted") from error
    return draft.finish("table")


def _has_stream(source: Source, *names: str) -> bool:
    """Directory entries are aligned and open with their name, so no chunk splits one."""
    entries = [f"{name}\0".encode("utf-16-le") for name in names]
    with source.open() as file:
        while chunk := file.read(_DIRECTORY_ENTRY_BYTES * (MB // 16)):
            if any(entry in chunk for entry in entries):
                return True
    return False
