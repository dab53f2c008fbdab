"""Read any file into text."""

import mimetypes
import stat
from pathlib import Path

from memex.errors import HoldsSecrets, Unreadable
from memex.extract.detection import detect
from memex.extract.draft import NO_TEXT, unread
from memex.extract.limits import MAX_FILE_BYTES, MB
from memex.extract.source import Source
from memex.model import Extracted
from memex.privacy.files import secret_file_kind
from memex.privacy.secrets import SecretFilter
from memex.text.decoding import decode_text

_HEAD_BYTES = 64 * 1024


def extract_file(
    path: Path | bytes,
    secrets: SecretFilter,
    *,
    name: str | None = None,
    thorough: bool = True,
    forced: bool = False,
) -> Extracted:
    """The text of a file, unredacted unless it is an image's.

    `path` is where the file is, or its bytes. `name` is its own name, where `path` does not give
    that. Without `thorough`, scanned pages are left out and `wants_ocr` is set. Raises
    `Unreadable` and, unless `forced`, `HoldsSecrets`.
    """
    try:
        if isinstance(path, bytes):
            return extract_source(Source(path, name or "", len(path), secrets, thorough), forced)
        facts = path.stat()
        if not stat.S_ISREG(facts.st_mode):
            raise Unreadable("it is not a regular file")
        return extract_source(
            Source(path, name or path.name, facts.st_size, secrets, thorough), forced
        )
    except OSError as error:
        raise Unreadable(f"the file cannot be read: {error.strerror or 'damaged'}") from error
    except MemoryError as error:
        raise Unreadable("reading the file takes more memory than the limit allows") from error


def extract_source(source: Source, forced: bool) -> Extracted:
    head = source.head(_HEAD_BYTES)
    head_text = decode_text(head)
    if not forced and (kind := secret_file_kind(source.name, head_text)):
        raise HoldsSecrets(kind)
    if not head or (len(head) == source.size and not head_text.strip()):
        raise Unreadable("the file is empty")
    if source.size > MAX_FILE_BYTES:
        raise Unreadable(f"the file is larger than the limit of {MAX_FILE_BYTES // MB} MB")

    if found := detect(source, head, head_text):
        extracted, mime_type = found.read(source), found.mime_type
    else:
        extracted = unread()
        mime_type = mimetypes.guess_type(source.name)[0] or "application/octet-stream"
    # A photograph is whole without words; `images` tells it from a page.
    if extracted.status == "ready" and extracted.subtype != "image" and not extracted.text.strip():
        extracted.status, extracted.reason = "partial", NO_TEXT
    extracted.metadata.setdefault("mimeType", mime_type)
    return extracted
