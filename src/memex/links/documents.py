"""A link to a PDF or another file is read as that file."""

import mimetypes
import os
import tempfile
from collections.abc import Iterable
from email.message import Message
from pathlib import PosixPath, PurePosixPath
from typing import Any, Self
from urllib.parse import unquote, urlsplit

from memex.errors import HoldsSecrets, TryLater, Unreadable
from memex.extract.files import extract_file
from memex.model import Extracted
from memex.net import Reply
from memex.privacy.secrets import SecretFilter


class _DescriptorPath(PosixPath):
    """A path in /dev/fd that behaves like an ordinary file's."""

    def resolve(self, strict: bool = False) -> Self:
        # On Linux it links to a name that no longer exists.
        return self

    def open(self, *args: Any, **kwargs: Any) -> Any:
        # On macOS each opening shares one position in the file.
        os.lseek(int(self.name), 0, os.SEEK_SET)
        return super().open(*args, **kwargs)


def read_document(reply: Reply, body: Iterable[bytes], secrets: SecretFilter) -> Extracted:
    try:
        # The file has no name on disk, so it goes with the process, however that ends.
        with tempfile.TemporaryFile() as file:
            file.writelines(body)
            file.seek(0)
            path = _DescriptorPath(f"/dev/fd/{file.fileno()}")
            document = extract_file(path, secrets, name=_name_to_read(reply))
    except HoldsSecrets as kind:
        raise Unreadable(f"The linked file is a store of secrets ({kind}).") from None
    except OSError as error:
        raise TryLater(f"The linked file cannot be held for reading: {error.strerror}.") from None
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
