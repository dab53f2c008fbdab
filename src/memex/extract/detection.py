"""Which format a file has: by its content first, and by its extension second."""

import re
import zipfile
from dataclasses import dataclass
from importlib import import_module

from memex.errors import Unreadable
from memex.extract.formats.delimited import looks_like_table
from memex.extract.package import ZIP_ERRORS
from memex.extract.source import Source
from memex.model import Extracted

_OFFICE = "application/vnd.openxmlformats-officedocument."
_OPEN_DOCUMENT = "application/vnd.oasis.opendocument."
_ANY_TEXT_EXTENSIONS = ("", "txt", "dat", "xls")
# Programs export HTML under these names, since Office opens it.
_OFFICE_EXTENSIONS = ("xls", "xlsx", "doc", "docx")
_HTML_TAG = re.compile(r"(?is)\s*(?=<).*?<(html|body|meta|table|div|p|h\d|br|ul|ol|span|b)[\s/>]")
_PROLOGUE = r"(<[?!][^>]*>\s*)*"
# Software comes in ZIP archives too, which hold nothing that the user wrote or read.
_PROGRAM_EXTENSIONS = ("jar", "war", "aar", "apk", "ipa", "whl", "xpi", "vsix", "nupkg", "msix")
_ZIP = b"PK\x03\x04"
# Control codes, private and undecodable characters; but not white space or a terminal's escapes.
_UNLIKE_TEXT = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f\ue000-\uf8ff\ufffd]")


@dataclass(frozen=True, slots=True)
class Format:
    """`reader` names a module relative to `formats`, and a function in it unless that is `read`.

    A binary format is known by a `signature` at its start, or by a `member` or the declared type
    of its ZIP archive. A text format is known by how its text opens, or else by its extension.
    """

    mime_type: str
    reader: str
    extensions: str = ""
    signature: bytes | None = None
    member: str | None = None
    opening: str | None = None
    is_text: bool = False

    def read(self, source: Source) -> Extracted:
        module, _, function = self.reader.partition(":")
        reader = getattr(import_module(f".{module}", "memex.extract.formats"), function or "read")
        extracted: Extracted = reader(source)
        return extracted


_PLAIN = Format("text/plain", "plain", is_text=True)
_CSV = Format("text/csv", "delimited", "csv psv", is_text=True)
_ARCHIVE = Format("application/zip", "archive", "zip")
_IWORK = Format(
    "application/x-iwork",
    "iwork",
    "pages numbers",
    member=r"([^/]+\.(pages|numbers|key)/)?"
    r"(Index/Document\.iwa|index\.apxl|(Metadata/B|b)uildVersionHistory\.plist)",
)
_EXPORTED_HTML = Format("text/html", "office_markup:read_html", is_text=True)
FORMATS = (
    Format(
        "application/pdf", "pdf", "pdf", rb"(?s)\W{0,8}%PDF-\d|.{0,1024}%PDF-\d\.\d\s+%[\x80-\xff]"
    ),
    Format("image/png", ".images", "png", rb"\x89PNG"),
    Format("image/jpeg", ".images", "jpg jpeg jfif", rb"\xff\xd8\xff"),
    Format("image/webp", ".images", "webp", rb"(?s)RIFF....WEBP"),
    Format("image/gif", ".images", "gif", rb"GIF8[79]a"),
    Format("image/tiff", ".images", "tif tiff", rb"II[*+]\x00|MM\x00[*+]"),
    Format("image/bmp", ".images", "bmp", rb"(?s)BM....\x00{4}"),
    Format("image/avif", ".images", "avif", rb"(?s)....ftypavi[fs]"),
    Format("image/heic", ".images", "heic heif", rb"(?s)....ftyp(hei[cxms]|hev[cx]|m[is]f1)"),
    Format(
        _OFFICE + "wordprocessingml.document",
        "word",
        "docx docm dotx",
        member=r"word/document\d*\.xml",
    ),
    Format(
        _OFFICE + "presentationml.presentation",
        "slides",
        "pptx pptm ppsx",
        member=r"ppt/presentation\.xml",
    ),
    Format(_OFFICE + "spreadsheetml.sheet", "sheets", "xlsx xlsm", member=r"xl/workbook\.xml"),
    Format(
        "application/vnd.ms-excel.sheet.binary.macroEnabled.12",
        "binary_office:read_workbook",
        "xlsb",
        member=r"xl/workbook\.bin",
    ),
    Format(_OPEN_DOCUMENT + "text", "opendocument", "odt"),
    Format(_OPEN_DOCUMENT + "presentation", "opendocument:read_slides", "odp"),
    Format(_OPEN_DOCUMENT + "spreadsheet", "opendocument:read_sheets", "ods"),
    Format("application/epub+zip", "epub", "epub", member=r"META-INF/container\.xml"),
    _IWORK,
    _ARCHIVE,
    Format("application/x-ole-storage", "binary_office", "", rb"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"),
    Format("application/rtf", "rtf", "rtf", opening=r"\{\\rtf", is_text=True),
    Format(
        "text/html",
        ".article",
        "html htm xhtml",
        opening=r"(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype\s+html|html)\b",
        is_text=True,
    ),
    Format(
        "application/vnd.ms-excel",
        "office_markup:read_workbook",
        opening=_PROLOGUE + r"<(\w+:)?Workbook\b[^>]*office:spreadsheet",
        is_text=True,
    ),
    Format(
        "application/msword",
        "office_markup:read_document",
        opening=_PROLOGUE + r"<(w:wordDocument|pkg:package)\b",
        is_text=True,
    ),
    Format(
        "message/rfc822",
        "mail",
        "eml emlx mht mhtml",
        opening=r"(received|return-path|delivered-to|mime-version): .*\n(\s.*\n)*[\w-]+:"
        r"|([\w-]+:.*\n([ \t].*\n)*){1,50}?mime-version: *1\.0",
        is_text=True,
    ),
    Format(
        "application/mbox",
        "mail",
        "mbox mbx",
        opening=r"From \S+ +\w{3},? .*\d:\d\d.*\n[\w-]+:",
        is_text=True,
    ),
    Format("text/calendar", "cards", "ics", opening=r"BEGIN:V(CALENDAR|EVENT)\s", is_text=True),
    Format("text/vcard", "cards", opening=r"BEGIN:VCARD\s", is_text=True),
    Format("text/vtt", "subtitles", "vtt", opening=r"WEBVTT\s", is_text=True),
    Format(
        "application/x-subrip",
        "subtitles",
        "srt sbv",
        opening=r"\d+\s+\d+:\d\d:\d\d[,.]\d+ *-->",
        is_text=True,
    ),
    Format("text/x-ssa", "subtitles", "ass ssa", opening=r"\[Script Info\]", is_text=True),
    Format(
        "application/x-ipynb+json",
        "json_text:read_notebook",
        "ipynb",
        opening=r'\{\s*"cells":\s*\[\s*\{\s*"(cell_type|attachments)"',
        is_text=True,
    ),
    Format(
        "application/json",
        "json_text:read_drawing",
        "canvas excalidraw",
        opening=r'\{\s*"type":\s*"excalidraw"',
        is_text=True,
    ),
    Format("application/json", "json_text", "json jsonl ndjson geojson", is_text=True),
    _CSV,
    Format("text/tab-separated-values", "delimited", "tsv tab", is_text=True),
    Format("text/markdown", "plain:read_markdown", "md markdown mdx", is_text=True),
)


def detect(source: Source, head: bytes, head_text: str) -> Format | None:
    """The file's format, or None if it has no reader. `head_text` is `head`, decoded."""
    if head.startswith(_ZIP):
        return _zipped_format(source)
    for each in FORMATS:
        if each.signature and re.match(each.signature, head):
            return each
    if _is_text(head_text):
        return _text_format(source, head_text)
    if _claims_binary_format(source):
        raise _damaged(source)
    return None


def _is_text(text: str) -> bool:
    return len(_UNLIKE_TEXT.findall(text)) <= len(text) // 20


def _text_format(source: Source, head_text: str) -> Format:
    candidates = [each for each in FORMATS if each.is_text]
    for each in candidates:
        if each.opening and re.match(each.opening, head_text.lstrip(), re.IGNORECASE):
            is_export = each.mime_type == "text/html" and source.extension in _OFFICE_EXTENSIONS
            return _EXPORTED_HTML if is_export else each
    if source.extension in _OFFICE_EXTENSIONS and _HTML_TAG.match(head_text):
        return _EXPORTED_HTML
    named = next((f for f in candidates if source.extension in f.extensions.split()), None)
    if named:
        return named
    may_be_table = source.extension in _ANY_TEXT_EXTENSIONS or _claims_binary_format(source)
    return _CSV if may_be_table and looks_like_table(head_text) else _PLAIN


def _zipped_format(source: Source) -> Format | None:
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            names = archive.namelist()
            declared = archive.open("mimetype").read(100) if "mimetype" in names else b""
    except ZIP_ERRORS as error:
        if _claims_binary_format(source):
            raise _damaged(source) from error
        return None
    for each in FORMATS:
        if declared.startswith(each.mime_type.encode()):
            return each
        if each.member and any(re.fullmatch(each.member, name) for name in names):
            return each
    if source.extension in ("pages", "numbers", "key"):
        return _IWORK
    return None if source.extension in _PROGRAM_EXTENSIONS else _ARCHIVE


def _claims_binary_format(source: Source) -> bool:
    return any(source.extension in f.extensions.split() for f in FORMATS if not f.is_text)


def _damaged(source: Source) -> Unreadable:
    return Unreadable(f"the file is truncated or damaged: it is not a valid .{source.extension}")
