"""ZIP archives: the names of their files, and the text of those that can be read."""

import re
import unicodedata
import zipfile
from lzma import LZMAError

from memex.errors import Unreadable
from memex.extract.draft import Draft
from memex.extract.limits import MAX_MEMBER_PICTURES, MAX_MEMBERS
from memex.extract.members import Members, is_picture
from memex.extract.package import ZIP_ERRORS, Package
from memex.extract.source import Source
from memex.model import Extracted
from memex.text.decoding import decode_text

_LEFT_BY_SOFTWARE = re.compile(
    r"(^|/)((__MACOSX|\.git|\.svn|\.hg|node_modules|__pycache__)/"
    r"|\._|(\.DS_Store|Thumbs\.db|desktop\.ini)$)"
)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def read(source: Source) -> Extracted:
    if "archive" in source.inside:
        raise Unreadable("an archive in an archive is not opened")
    draft = Draft()
    members = Members(source, draft, "archive")
    with source.open() as file, zipfile.ZipFile(file) as archive:
        package = Package(archive)
        entries = [
            entry
            for entry in archive.infolist()
            if not entry.filename.endswith("/") and not _LEFT_BY_SOFTWARE.search(entry.filename)
        ]
        names = _names(entries)
        draft.add("\n".join(names))
        if len(entries) > MAX_MEMBERS:
            draft.note_gap(f"only the first {MAX_MEMBERS:,} files were read")
        pictures = 0
        for name, entry in zip(names[:MAX_MEMBERS], entries, strict=False):
            if not members.has_room():
                break
            pictures += is_picture(name)
            if entry.flag_bits & _ENCRYPTED:
                draft.note_gap("the archive is encrypted and needs a password")
            elif is_picture(name) and pictures > MAX_MEMBER_PICTURES:
                draft.note_gap(f"only the first {MAX_MEMBER_PICTURES} pictures were read")
            elif is_picture(name) and not source.thorough:
                draft.wants_ocr = True
            elif text := members.text(name, _unpacked(package, entry, draft)):
                draft.add(f"{name}\n{text}")
    return draft.finish("document")


def _unpacked(package: Package, entry: zipfile.ZipInfo, draft: Draft) -> bytes:
    try:
        return package.read(entry.filename)
    except Unreadable as error:
        draft.note_gap(str(error))
    except (*ZIP_ERRORS, LZMAError, OSError, ValueError):
        draft.note_gap("a file inside it cannot be unpacked")
    return b""


def _names(entries: list[zipfile.ZipInfo]) -> list[str]:
    """Names that are not marked as UTF-8 are in their maker's encoding: all in the same one."""
    names = [" ".join(entry.filename.splitlines()) for entry in entries]
    unmarked = {
        index: raw
        for index, (name, entry) in enumerate(zip(names, entries, strict=True))
        if not entry.flag_bits & _UTF8_NAME
        and (raw := name.encode("cp437", "ignore")).decode("cp437") == name
    }
    decoded = decode_text(b"\n".join(unmarked.values())).split("\n")
    for index, name in zip(unmarked, decoded, strict=False):
        names[index] = name
    return [unicodedata.normalize("NFC", name) for name in names]
