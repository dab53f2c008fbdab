"""A link to a PDF or another file is read as that file."""

import mimetypes
from collections.abc import Iterable
from email.message import Message
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from memex.errors import HoldsSecrets, Unreadable
from memex.extract.files import extract_file
from memex.model import Extracted
from memex.net import Reply
from memex.privacy.secrets import SecretFilter


def read_document(reply: Reply, body: Iterable[bytes], secrets: SecretFilter) -> Extracted:
    try:
        document = extract_file(b"".join(body), secrets, name=_name_to_read(reply))
    except HoldsSecrets as kind:
        raise Unreadable(f"The linked file is a store of secrets ({kind}).") from None
    document.metadata["fileName"] = _file_name(reply)
    return document


def _file_name(reply: Reply) -> str:
    offered = Message()
    offered["content-disposition"] = reply.headers.get("content-disposition", "")
    name = PurePosixPath(offered.get_filename() or unquote(urlsplit(reply.url).path)).name
    return name or "download"


def _name_to_read(reply: Reply) -> str:
    name = _file_name(reply)
    # "export" and "report.php" say less about the format than the declared type does.
    is_vague = reply.media_type in ("application/octet-stream", "text/plain")
    if is_vague or mimetypes.guess_type(name)[0] == reply.media_type:
        return name
    return name + (mimetypes.guess_extension(reply.media_type) or "")
