"""Finds the exports in a file, an archive or a folder, and reads their records."""

import io
import os
import re
import unicodedata
import zipfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, nullcontext
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from memex.errors import InvalidInput
from memex.extract.package import ZIP_ERRORS
from memex.privacy.files import secret_file_kind
from memex.sources.exports import FORMATS, Format
from memex.sources.exports.fields import Row
from memex.text.decoding import encoding_of

# My Activity's first entry comes after 140 KB of styles.
HEAD_BYTES = 256 << 10
_ZIP = b"PK\x03\x04"
# Tables come last: see `_among`.
_SUFFIXES = (".json", ".jsonl", ".html", ".htm", ".zip", ".csv", ".tsv")
# Safari and Takeout translate their files' names.
_PASSWORDS_OR_CARDS = re.compile(
    r"(passw|kennw|mots de passe|contraseñ|senhas|palavras-passe|wachtwoord|lösenord|adgangskode"
    r"|passord|salasan|hasła|hesla|пароли|パスワード|密码|密碼|암호|비밀번호|autofill"
    r"|cards|karten|\bcarte|tarjetas|cartões|kaarten|kort\b|karty|карты|カード|付款卡|카드)"
    r".*\.(json|csv)"
)
_MEMBERS_FOR_A_HINT = 1000
_DAMAGE = (*ZIP_ERRORS, OSError)

Opener = Callable[[], AbstractContextManager[IO[bytes]]]


class Member(NamedTuple):
    # Empty for the file that was given itself.
    name: str
    size: int
    open: Opener


class Export(NamedTuple):
    member: Member
    format: Format
    encoding: str

    def records(self) -> Iterator[tuple[Row, int]]:
        """Each row's record, None or `InvalidInput`, and how many bytes have been read by then."""
        name, size = self.member.name, self.member.size
        try:
            with self.member.open() as file:
                stream = io.TextIOWrapper(file, self.encoding, "replace")
                for place, value in self.format.rows(stream):
                    row = Row(f"{name}, {place}" if name else place, self._record(value))
                    yield row, file.tell() if size else 0
        except _DAMAGE as error:
            yield Row(name or "the file", _unreadable(error)), size

    def _record(self, value: object) -> object:
        try:
            return (
                value
                if isinstance(value, InvalidInput)
                else self.format.record(value, self.format.app)
            )
        except InvalidInput as error:
            return error
        except (AttributeError, LookupError, TypeError):
            return InvalidInput(f"it is not shaped as in an export of {self.format.holds}")


def _unreadable(error: Exception) -> InvalidInput:
    cause = getattr(error, "strerror", None) or "the archive is damaged, cut short or encrypted"
    return InvalidInput(f"it cannot be read: {cause}")


def _recognised(member: Member, head: bytes) -> Export | None:
    encoding = encoding_of(head)
    text = head.decode(encoding, "replace")
    found = next((each for each in FORMATS if each.recognises(text)), None)
    return Export(member, found, encoding) if found else None


def _may_be_opened(name: str) -> bool:
    path = PurePosixPath(unicodedata.normalize("NFC", name).lower())
    is_secret = secret_file_kind(path.name) or _PASSWORDS_OR_CARDS.search(path.name)
    return path.suffix in _SUFFIXES and not path.name.startswith(".") and not is_secret


def _zipped(archive: zipfile.ZipFile, prefix: str = "") -> list[Member]:
    return [
        Member(prefix + info.filename, info.file_size, partial(archive.open, info))
        for info in archive.infolist()
    ]


def _among(members: list[Member], stack: ExitStack, depth: int) -> Iterator[Export | Row]:
    """A `Row` is a member that cannot be read. Archives are entered `depth` deep."""
    wanted = [member for member in members if _may_be_opened(member.name)]
    wanted.sort(key=lambda member: member.name.lower().endswith("sv"))
    browsers = set()
    for member in wanted:
        folder = PurePosixPath(member.name).parent
        # Beside a browser's history, a table is its passwords, in whatever language it is named.
        if member.name.lower().endswith("sv") and folder in browsers:
            continue
        try:
            with member.open() as file:
                head = file.read(HEAD_BYTES)
            if head.startswith(_ZIP) and depth:
                archive = zipfile.ZipFile(stack.enter_context(member.open()))
                yield from _among(_zipped(archive, f"{member.name}/"), stack, depth - 1)
            elif export := _recognised(member, head):
                if export.format.app in ("Safari", "Chrome"):
                    browsers.add(folder)
                yield export
        except _DAMAGE as error:
            yield Row(member.name, _unreadable(error))


def in_folder(folder: Path, stack: ExitStack) -> list[Export | Row]:
    """Safari unpacks what it downloads, so a Mac's user often has the folder and no archive."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    members = [
        Member(str(path.relative_to(folder)), path.stat().st_size, partial(io.FileIO, path))
        for path in files
    ]
    return list(_among(members, stack, 1))


def in_file(file: io.BufferedReader, stack: ExitStack) -> list[Export | Row] | None:
    """None if it is neither an export nor an archive. Nothing is then consumed, even of a pipe."""
    head = file.peek(HEAD_BYTES)
    if head.startswith(_ZIP):
        try:
            return list(_among(_zipped(zipfile.ZipFile(file)), stack, 1))
        except ZIP_ERRORS:
            why = "is damaged or cut short" if file.seekable() else "cannot be read from a pipe"
            raise InvalidInput(f"The archive {why}.") from None
    size = 0
    if file.seekable():
        start, size = file.tell(), file.seek(0, os.SEEK_END)
        file.seek(start)
    export = _recognised(Member("", size, lambda: nullcontext(file)), head)
    return [export] if export else None


def what_it_exports(source: Path | bytes) -> str | None:
    """What a file holds, in words, if it is an export or an archive with one."""
    try:
        with ExitStack() as stack:
            file: IO[bytes] = io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source)
            head = stack.enter_context(file).read(HEAD_BYTES)
            found: Iterator[Export | Row | None]
            if head.startswith(_ZIP):
                members = (m for m in _zipped(zipfile.ZipFile(file)) if _may_be_opened(m.name))
                found = _among(list(islice(members, _MEMBERS_FOR_A_HINT)), stack, 0)
            else:
                found = iter([_recognised(Member("", 0, lambda: nullcontext(file)), head)])
            return next((each.format.holds for each in found if isinstance(each, Export)), None)
    except _DAMAGE:
        return None  # The file's own reader will say what is wrong.
