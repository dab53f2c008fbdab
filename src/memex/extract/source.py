"""What a format's reader is given."""

import io
from dataclasses import dataclass
from pathlib import Path, PurePath
from typing import BinaryIO

from memex.extract.limits import MAX_TEXT_BYTES, MB
from memex.privacy.secrets import SecretFilter
from memex.text.decoding import decode_text


@dataclass(frozen=True, slots=True)
class Source:
    """A file to read. `path` is where it is, or its bytes; `name` is what the user calls it."""

    path: Path | bytes
    name: str
    size: int
    secrets: SecretFilter
    thorough: bool
    # The kinds of file that it was found in, outermost first.
    inside: tuple[str, ...] = ()

    @property
    def extension(self) -> str:
        return PurePath(self.name).suffix.lower().removeprefix(".")

    @property
    def text_cut(self) -> str | None:
        """Why `text` is not the whole file, if it is not."""
        if self.size <= MAX_TEXT_BYTES:
            return None
        return f"only the first {MAX_TEXT_BYTES // MB} MB were read"

    def open(self) -> BinaryIO:
        return io.BytesIO(self.path) if isinstance(self.path, bytes) else self.path.open("rb")

    def head(self, size: int = MAX_TEXT_BYTES) -> bytes:
        with self.open() as file:
            return file.read(size)

    def text(self) -> str:
        return decode_text(self.head())
