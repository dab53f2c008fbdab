"""What a request to /ingest asks to have saved."""

import mimetypes
import re
from collections.abc import Mapping
from dataclasses import dataclass, field

from starlette.datastructures import Headers

from memex.errors import InvalidInput
from memex.http import bodies
from memex.http.calls import Parameter, read_arguments
from memex.http.exchange import MB, too_large
from memex.model import NAMELESS
from memex.text.decoding import decode_text
from memex.text.display import one_line, storable
from memex.text.shared_links import split_link

MAX_TEXT_BYTES = 10 * MB
MAX_UPLOAD_BYTES = 50 * MB

FIELDS = tuple(
    Parameter(name, (name,), {"type": "string"}, description)
    for name, description in {
        "content": "The text or link to save.",
        "text": "Another name for content.",
        "url": "A link to save. Memex reads the page afterwards.",
        "title": "What to call it.",
    }.items()
)
_TEXT_FIELDS = ("content", "text", "url")
_FILE_TYPES = ("image/", "audio/", "video/", "application/pdf", "text/html", "text/csv")
_SIGNATURES = {
    b"%PDF-": ".pdf",
    b"\x89PNG": ".png",
    b"\xff\xd8\xff": ".jpg",
    b"GIF87a": ".gif",
    b"GIF89a": ".gif",
    b"{\\rtf": ".rtf",
}
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")
_SAMPLE_BYTES = 4096
_UNREAD_NAMED = 5


@dataclass
class Share:
    text: str = ""
    title: str | None = None
    # The name and the bytes of each.
    files: list[tuple[str, bytes]] = field(default_factory=list)
    # Fields that mean nothing here. Often they are the rest of a text with an unescaped "&".
    unread: list[str] = field(default_factory=list)


def max_bytes(headers: Headers) -> int:
    """Under any other label the body may turn out to be a file."""
    kind = bodies.media_type(headers)
    return MAX_TEXT_BYTES if kind == "text/plain" or bodies.is_json(kind) else MAX_UPLOAD_BYTES


def _suffix_by_content(data: bytes) -> str | None:
    return next((end for start, end in _SIGNATURES.items() if data.startswith(start)), None)


def _is_file(data: bytes, kind: str) -> bool:
    if kind.startswith(_FILE_TYPES) or _suffix_by_content(data):
        return True
    sample = data[:_SAMPLE_BYTES]
    if b"\0" not in sample:
        return False
    # UTF-16 is full of zero bytes, and other text may have a stray one.
    text = decode_text(sample)
    return len(_CONTROL.findall(text)) > 2 + len(text) // 50


def _file(name: str | None, kind: str, data: bytes) -> tuple[str, bytes]:
    if not data:
        raise InvalidInput("There is nothing to save: the file is empty.")
    is_telling = kind not in ("application/octet-stream", "text/plain")
    suffix = _suffix_by_content(data) or (is_telling and mimetypes.guess_extension(kind)) or ""
    return name or NAMELESS + suffix, data


def _with(text: str, more: str) -> str:
    return text if more in text else f"{text}\n{more}".strip()


def _from_fields(given: Mapping[str, object]) -> Share:
    fields = read_arguments(FIELDS, given)
    content, text, urls = ((fields[name] or "").strip() for name in _TEXT_FIELDS)
    *earlier_urls, url = urls.split("\n")
    unread = [one_line(storable(name), 40) for name in given if name not in fields]
    unread += ["an earlier url"] if earlier_urls else []
    first, whole = _with(content or text, url), _with(_with(content, text), url)
    if split_link(first) and not split_link(whole):  # A link must stay one, or it is never read.
        whole, unread = first, ["text", *unread]
    return Share(whole, fields["title"], unread=unread[:_UNREAD_NAMED])


def _from_parts(parts: list[bodies.Part]) -> Share:
    fields, files = [], []
    for part in parts:
        if part.filename or _is_file(part.data, part.media_type):
            files.append(_file(part.filename, part.media_type, part.data))
        elif part.data and part.filename is not None:
            files.append(_file(None, part.media_type, part.data))
        elif len(part.data) > MAX_TEXT_BYTES:
            raise too_large(MAX_TEXT_BYTES)
        else:
            fields.append((part.field, decode_text(part.data)))
    share = _from_fields(bodies.joined(fields))
    share.files = files
    return share


def _read(body: bytes, headers: Headers, name: str | None) -> Share:
    kind = bodies.media_type(headers)
    if kind == bodies.MULTIPART:
        return _from_parts(bodies.parts_of(body, headers))
    name = name or bodies.filename(headers)
    if name or (not bodies.is_json(kind) and _is_file(body, kind)):
        return Share(files=[_file(name, kind, body)])
    if len(body) > MAX_TEXT_BYTES:
        raise too_large(MAX_TEXT_BYTES)
    text = bodies.text_of(body, headers)
    known = (*_TEXT_FIELDS, "title") if kind == bodies.FORM else _TEXT_FIELDS
    fields = bodies.fields_of(text, kind, known)
    return Share(text.strip()) if fields is None else _from_fields(fields)


def read_share(body: bytes, headers: Headers, name: str | None) -> Share:
    """With a `name`, the body is a file whatever it holds."""
    bodies.refuse_compressed(headers)
    share = _read(body, headers, name)
    if not (share.text or share.files):
        raise InvalidInput("There is nothing to save. Send text, a file, or content, text or url.")
    return share
