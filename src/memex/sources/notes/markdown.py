"""A folder of Markdown, text and drawings, such as an Obsidian vault, as notes."""

import hashlib
import os
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from memex.desktop.attributes import is_cloud_placeholder
from memex.errors import SourceError
from memex.model import Record, Sighting
from memex.privacy.files import secret_file_kind
from memex.sources.notes.changes import NoteChange, count_notes, removals, without_inline_data
from memex.sources.snapshot import cannot_read
from memex.text.decoding import decode_text
from memex.text.drawings import drawing_text, without_scene
from memex.text.paths import path_text

MAX_FILE_BYTES = 20 * 2**20

_MARKDOWN = (".md", ".markdown", ".mdown", ".mdx")
_DRAWINGS = (".canvas", ".excalidraw")
_SUFFIXES = (*_MARKDOWN, *_DRAWINGS, ".txt")
_ICLOUD_STUB = re.compile(r"\.(.+)\.icloud")
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_TITLE_PROPERTY = re.compile(r"^title:[ \t]*([^\s|>].{0,300})\n", re.MULTILINE | re.IGNORECASE)
_HEADING = re.compile(r"#[ \t\xa0]+(\S.{0,300})(?:\n|\Z)|(\S.{0,300})\n=+[ \t]*(?:\n|\Z)")


class _DamagedDrawing(Exception):
    pass


@dataclass
class _Listing:
    files: dict[Path, os.stat_result] = field(default_factory=dict)
    in_cloud: list[Path] = field(default_factory=list)
    # Those that could be listed, each with its change time.
    directories: dict[str, float] = field(default_factory=dict)
    # The mount point of a disk that is away looks like this.
    is_bare: bool = True
    failure: SourceError | None = None


@dataclass(frozen=True)
class MarkdownFolder:
    folder: Path
    # Folders inside it that are sources of their own.
    nested: frozenset[Path] = frozenset()
    # Whether another folder has the same name, so that its path must tell them apart.
    has_namesake: bool = field(default=False, kw_only=True)

    @property
    def name(self) -> str:
        return (
            f"Markdown notes ({_printable(self.folder if self.has_namesake else self.folder.name)})"
        )

    @property
    def key(self) -> str:
        return f"markdown-notes-{_digest(self.folder)}"

    def stamp(self) -> str | None:
        listing = self._list()
        if listing.failure:
            return None
        return _digest("\0".join(f"{path} {_version(s)}" for path, s in listing.files.items()))

    def survey(self) -> tuple[list[str], float]:
        """The directories to watch, and the time, in seconds, of the last change in them."""
        listing = self._list()
        times = [*listing.directories.values(), *(s.st_ctime for s in listing.files.values())]
        return list(listing.directories), max(times, default=0)

    def read(self, known: Mapping[str, str]) -> Iterator[NoteChange]:
        known = dict(known)  # The caller may update its own as the changes arrive.
        listing = self._list()
        unread: dict[Path, str] = {}
        for path, info in listing.files.items():
            if known.get(_note_id(path)) == _version(info):
                continue
            if info.st_size > MAX_FILE_BYTES:
                unread[path] = f"over {MAX_FILE_BYTES // 2**20} MB"
                continue
            try:
                record = self._record(path, info)
            except OSError as error:
                unread[path] = str(error.strerror).lower()
            except _DamagedDrawing:
                unread[path] = "a damaged drawing"
            else:
                yield NoteChange(_note_id(path), _version(info) if record else None, record)
        if listing.failure:
            raise listing.failure
        if listing.is_bare and known:
            raise SourceError(
                "The folder is empty, so no note was removed. Connect its disk; "
                "if the notes are meant to be gone, remove them with `memex forget`."
            )
        yield from removals(known, set(map(_note_id, [*listing.files, *listing.in_cloud])))
        if unread:
            counts = Counter(unread.values())
            causes = ", ".join(f"{count_notes(n)} ({cause})" for cause, n in counts.items())
            raise SourceError(
                f"Could not read {causes}; the others were read. "
                "Mend those files, or move them out of the folder.",
                paths=list(map(path_text, unread)),
            )

    def _list(self) -> _Listing:
        listing = _Listing()
        waiting = [self.folder]
        while waiting:
            try:
                waiting += self._list_one(folder := waiting.pop(), listing)
            except OSError as error:
                # The name of a subfolder is the user's text, so it stays out of the message.
                what = self.name if listing.is_bare else f"a part of {self.name}"
                listing.failure = cannot_read(what, self.folder, error)
                listing.failure.paths = [path_text(folder)] if folder != self.folder else []
        return listing

    def _list_one(self, folder: Path, listing: _Listing) -> list[Path]:
        """Add one folder's notes to the listing, and return its subfolders."""
        subfolders = []
        for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
            path = folder / entry.name
            listing.is_bare &= entry.name == ".DS_Store"
            if stub := _ICLOUD_STUB.fullmatch(entry.name):
                listing.in_cloud.append(folder / stub[1])
            elif entry.name.startswith(".") or entry.name == "node_modules" or path in self.nested:
                continue
            elif entry.is_dir(follow_symlinks=False):
                subfolders.append(path)
            elif entry.is_file(follow_symlinks=False) and entry.name.lower().endswith(_SUFFIXES):
                info = entry.stat(follow_symlinks=False)
                if is_cloud_placeholder(info):
                    listing.in_cloud.append(path)
                else:
                    listing.files[path] = info
        listing.directories[str(folder)] = folder.stat().st_ctime
        return subfolders

    def _record(self, path: Path, info: os.stat_result) -> Record | None:
        """None for a store of secrets, such as recovery codes in a text file."""
        text, suffix = decode_text(data := path.read_bytes()), path.suffix.lower()
        if suffix == ".txt" and secret_file_kind(path.name, text):
            return None
        try:
            text = drawing_text(text) if suffix in _DRAWINGS else without_scene(text)
        except ValueError as error:
            raise _DamagedDrawing from error
        name = _printable(path.stem).removesuffix(".excalidraw")
        title, content = _title_and_content(without_inline_data(text), name)
        modified = info.st_mtime_ns // 1_000_000
        folder = self.folder.name / path.parent.relative_to(self.folder)
        return Record(
            type="note",
            title=title,
            content=content,
            file_path=path_text(path),
            created_at=min(modified, int(getattr(info, "st_birthtime", 0) * 1000) or modified),
            seen=[Sighting(modified, "edited", "Markdown notes")],
            metadata={"noteId": _note_id(path), "folder": _printable(folder)},
            fingerprints=_fingerprints(data, info),
        )


def _fingerprints(data: bytes, info: os.stat_result) -> tuple[str, str]:
    """The date tells a move from a new note with the same text, and the inode from a twin.

    A move to another disk changes the inode, and may round the date.
    """
    text = hashlib.sha256(data).hexdigest()
    return f"{text}:{info.st_mtime_ns}:{info.st_ino}", f"{text}:{info.st_mtime_ns // 10**9}"


def _title_and_content(text: str, file_name: str) -> tuple[str, str]:
    """The title is the `title` property, else the opening heading, else the file's name."""
    text, title, properties = text.strip(), "", ""
    if front := _FRONT_MATTER.match(text):
        properties, text = front[1] or "", text[front.end() :].lstrip()
        if named := _TITLE_PROPERTY.search(properties):
            title = named[1].strip().strip("\"'")
            properties = properties.replace(named[0], "", 1)
    if heading := _HEADING.match(text):
        words = re.sub(r"\s#+$", "", (heading[1] or heading[2]).strip()).strip()
        if _fold(title) in ("", _fold(words)):
            title, text = title or words, text[heading.end() :]
    title = title or file_name
    content = "\n\n".join(filter(None, (title, text.strip(), properties.strip())))
    # People look for a note by its file's name, whatever its heading says.
    folded = _fold(content)
    if not all(word in folded for word in re.findall(r"[^\W_]+", _fold(file_name))):
        content += f"\n\n{file_name}"
    return title, content


def _fold(text: str) -> str:
    # File names from a Mac often have their accents as separate characters.
    return unicodedata.normalize("NFKC", text).casefold()


def _note_id(path: Path) -> str:
    return f"md-{_digest(path)}"


def _version(info: os.stat_result) -> str:
    # Sync tools put back a file's modification time; nothing puts back its change time.
    # Release 0.1 joined these otherwise, so its notes are read once more and get fingerprints.
    return f"{info.st_size}:{info.st_mtime_ns}:{info.st_ctime_ns}"


def _digest(name: Path | str) -> str:
    return hashlib.blake2b(os.fsencode(name), digest_size=16).hexdigest()


def _printable(name: Path | str) -> str:
    return os.fsencode(name).decode(errors="replace")
