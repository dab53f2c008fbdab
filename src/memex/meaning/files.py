"""The one model that Memex runs, pinned by hash: fetching, checking and removing its files."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from memex.advance import Advance
from memex.errors import MemexError, TryLater, Unreadable

NAME = "ibm-granite/granite-embedding-97m-multilingual-r2"
REVISION = "d0638e6c9b1f30388df3fd3187951b547c422883"
LICENCE = "Apache-2.0"
DIMENSIONS = 384


class ModelError(MemexError):
    """The model cannot be fetched or run. Search by words does not depend on it."""


class ModelFile(NamedTuple):
    name: str
    size: int
    sha256: str


WEIGHTS = ModelFile(
    "model.safetensors",
    194_889_568,
    "f3ea88b230492811046145513710e76b4cc8c2ad49e8708da0e7247e548903be",
)
TOKENIZER = ModelFile(
    "tokenizer.json",
    25_301_672,
    "4f2842d568e2724370aec203652a42ac783c7937f8347a1a2cc7506d71f1582f",
)
FILES = (WEIGHTS, TOKENIZER)


_HUB = "https://huggingface.co"
_LIBRARIES = ("numpy", "onnxruntime", "tokenizers")
_DOWNLOAD_SECONDS = 4 * 3600
_PIECE_BYTES = 1 << 20

INSTALL_ADVICE = (
    "Install Memex with its extra, memex-vault[semantic]: in its clone, "
    "`uv tool install --python '>=3.11,<3.15' '.[semantic]'`, or "
    "`pip install '.[semantic]'` if you used pip."
)


def folder_in(data_dir: Path) -> Path:
    return data_dir / "models" / NAME.partition("/")[2]


def _hub() -> str:
    return (os.environ.get("HF_ENDPOINT") or _HUB).rstrip("/")


def hub_host() -> str:
    """Without the rest of the address, which may hold a password."""
    with suppress(ValueError):
        if host := urlsplit(_hub()).hostname:
            return host
    raise ModelError("HF_ENDPOINT is not an address such as https://huggingface.co.")


def require_libraries() -> None:
    if lacking := [name for name in _LIBRARIES if not find_spec(name)]:
        what = f"an optional part that is not installed ({', '.join(lacking)})"
        raise ModelError(f"Search by meaning needs {what}. {INSTALL_ADVICE}")


def _flaw(folder: Path, file: ModelFile, thorough: bool) -> str | None:
    try:
        with (folder / file.name).open("rb") as stream:
            is_sound = os.fstat(stream.fileno()).st_size == file.size and (
                not thorough or hashlib.file_digest(stream, "sha256").hexdigest() == file.sha256
            )
    except FileNotFoundError:
        return "missing"
    except OSError:
        return "unreadable"
    return None if is_sound else "damaged"


def check(folder: Path, *, thorough: bool = True) -> None:
    """Unless `thorough`, only the sizes are compared."""
    for file in FILES:
        if flaw := _flaw(folder, file, thorough):
            raise ModelError(
                f"The model's {file.name} is {flaw}. `memex semantic on` fetches it again."
            )


def lacking(folder: Path, *, thorough: bool = True) -> list[ModelFile]:
    return [file for file in FILES if _flaw(folder, file, thorough)]


def bytes_on_their_way(folder: Path) -> int:
    with suppress(OSError):  # One may just have been finished.
        return sum(part.stat().st_size for part in folder.glob("*.part"))
    return 0


def _downloaded(file: ModelFile) -> Iterator[bytes]:
    from memex.net import Net

    url = f"{_hub()}/{NAME}/resolve/{REVISION}/{file.name}"
    try:
        # The user asked for this very host, which may be a mirror on a private address.
        net = Net([hub_host()])
        with net.open(url, seconds=_DOWNLOAD_SECONDS) as reply:
            reply.raise_for_status()
            yield from reply.chunks(file.size)
    except (TryLater, Unreadable) as error:
        raise ModelError(
            f"The model's {file.name} could not be downloaded. {error} Try again, or give a "
            "folder that has the files to `memex semantic on --from`."
        ) from None


def _copied(file: ModelFile, source: Path) -> Iterator[bytes]:
    if not (source / file.name).is_file():
        raise ModelError(f"{source} has no {file.name}. It must hold the files of {NAME}.")
    with (source / file.name).open("rb") as stream:
        yield from iter(partial(stream.read, _PIECE_BYTES), b"")


def _keep(pieces: Iterable[bytes], file: ModelFile, folder: Path, advance: Advance) -> None:
    """The file appears whole and checked, or not at all."""
    digest = hashlib.sha256()
    part = folder / f"{file.name}.{os.getpid()}.part"
    try:
        with part.open("wb") as stream:
            for piece in pieces:
                digest.update(piece)
                advance(stream.write(piece))
        if digest.hexdigest() != file.sha256:
            raise ModelError(
                f"That {file.name} is damaged, or is not the one of {NAME} at revision "
                f"{REVISION[:7]}: its checksum differs. It was not kept."
            )
        part.replace(folder / file.name)
    finally:
        part.unlink(missing_ok=True)


def obtain(
    wanted: Iterable[ModelFile], folder: Path, source: Path | None, advance: Advance
) -> None:
    """Copy these files from `source`, or else download them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for left_by_a_crash in folder.glob("*.part"):
            left_by_a_crash.unlink()
        for file in wanted:
            _keep(_copied(file, source) if source else _downloaded(file), file, folder, advance)
    except OSError as error:
        raise ModelError(f"The model could not be put in {folder}: {error.strerror}.") from None


def remove(folder: Path) -> None:
    try:
        with suppress(FileNotFoundError):
            shutil.rmtree(folder)
    except OSError as error:
        raise ModelError(f"The model in {folder} was not removed: {error.strerror}.") from None
