"""What a format's reader is given."""

from dataclasses import dataclass
from pathlib import Path, PurePath

from memex.extract.limits import MAX_TEXT_BYTES, MB
from memex.privacy.secrets import SecretFilter
from memex.text.decoding import decode_text


@dataclass(frozen=True, slots=True)
class Source:
    """A file to read. `name` is its own name, which `path` lacks if it is a temporary copy."""

    path: Path
    name: str
    size: int
    secrets: SecretFilter
    thorough: bool

    @property
    def extension(self) -> str:
        return PurePath(self.name).suffix.lower().removeprefix(".")

    @property
    def text_cut(self) -> str | None:
        """Why `text` is not the whole file, if it is not."""
        if self.size <= MAX_TEXT_BYTES:
            return None
        return f"only the first {MAX_TEXT_BYTES // MB} MB were read"

    def head(self, size: int = MAX_TEXT_BYTES) -> bytes:
        with self.path.open("rb") as file:
            return file.read(size)

    def text(self) -> str:
        return decode_text(self.head())
