"""Another program's settings file: changed in one step, after a backup, or not at all."""

import codecs
import copy
import os
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path

from tomlkit.exceptions import TOMLKitError

from memex.desktop.assistants import jsonc, toml
from memex.errors import MemexError
from memex.model import Json
from memex.private_files import owner_only

MAX_BYTES = 100_000_000
_UNSAFE = "its layout cannot be edited safely"


def back_up(path: Path, data: bytes) -> Path:
    """An owner-only copy beside the file. It never replaces an earlier one."""
    stem = f"{path.name}.{time.strftime('%Y%m%d-%H%M%S')}"
    names = (path.with_name(f"{stem}{f'-{n}' if n else ''}.bak") for n in count())
    backup = next(name for name in names if not os.path.lexists(name))
    with open(backup, "xb", opener=owner_only) as file:
        file.write(data)
    return backup


class ConfigFile:
    """No message quotes the file, which may hold other servers' keys."""

    def __init__(self, path: Path) -> None:
        self.path = path
        # A link into a dotfiles folder has to stay a link.
        self._real = Path(os.path.realpath(path))
        self._format = toml if path.suffix == ".toml" else jsonc
        self._bytes = self._read()
        try:
            self._text = (self._bytes or b"").decode("utf-8-sig")
            self._original = self._format.parse(self._text)
        except UnicodeError:
            raise self.refusal("it is not UTF-8 text") from None
        except (ValueError, RecursionError) as error:
            line = f" at line {error.lineno}" if hasattr(error, "lineno") else ""
            raise self.refusal(f"it cannot be parsed{line}") from None
        if not isinstance(self._original, dict):
            raise self.refusal("it does not hold an object")
        self.data: Json = copy.deepcopy(self._original)

    def refusal(self, cause: str | None) -> MemexError:
        return MemexError(f"{self.path} was left as it is: {cause}.")

    def _read(self) -> bytes | None:
        try:
            if self._real.stat().st_size > MAX_BYTES or not self._real.is_file():
                raise self.refusal(f"it is not an ordinary file of at most {MAX_BYTES:,} bytes")
            return self._real.read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise self.refusal(error.strerror) from None

    def _parent_of(self, path: Sequence[str]) -> Json:
        table = self.data
        for name in path[:-1]:
            table[name] = table.get(name) or {}
            table = table[name]
        return table

    @contextmanager
    def _editing(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TOMLKitError):
            raise self.refusal(_UNSAFE) from None

    def put(self, path: Sequence[str], value: Json) -> None:
        if self._parent_of(path).get(path[-1]) != value:
            self._parent_of(path)[path[-1]] = value
            with self._editing():
                self._text = self._format.put(self._text, path, value)

    def remove(self, path: Sequence[str]) -> None:
        del self._parent_of(path)[path[-1]]
        with self._editing():
            self._text = self._format.remove(self._text, path)

    @property
    def is_changed(self) -> bool:
        return bool(self.data != self._original)

    def _says_what_was_meant(self) -> bool:
        try:
            written = self._format.parse(self._text)
        except ValueError:
            return False
        # TOML drops a table that only existed through its last member.
        return bool({key: {} for key in self.data} | written == self.data)

    def save(self) -> Path | None:
        """Returns the backup, if there was a file to back up."""
        if not self._says_what_was_meant():
            raise self.refusal(_UNSAFE)
        if self._bytes is not None and not os.access(self._real, os.W_OK):
            raise self.refusal("it is read-only")
        mark = codecs.BOM_UTF8 if (self._bytes or b"").startswith(codecs.BOM_UTF8) else b""
        try:
            self._real.parent.mkdir(parents=True, exist_ok=True)
            return self._replace(mark + self._text.encode())
        except OSError as error:
            raise self.refusal(error.strerror) from None

    def _replace(self, data: bytes) -> Path | None:
        descriptor, partial = tempfile.mkstemp(dir=self._real.parent, prefix=".memex-")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            backup = None
            if self._bytes is not None:
                shutil.copymode(self._real, partial)
                backup = back_up(self.path, self._bytes)
            if self._read() != self._bytes:
                raise self.refusal("its program changed it meanwhile, so try again")
            Path(partial).replace(self._real)
            return backup
        finally:
            Path(partial).unlink(missing_ok=True)
