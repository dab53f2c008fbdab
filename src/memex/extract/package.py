"""A document that is a ZIP archive of XML parts, unpacked within the limits."""

import posixpath
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple, TypeAlias
from urllib.parse import unquote

from lxml import etree

from memex.errors import Unreadable
from memex.extract.draft import Draft, meaningful_title
from memex.extract.limits import MAX_PART_BYTES, MAX_UNPACKED_BYTES, MB
from memex.extract.source import Source

Element: TypeAlias = Any  # lxml ships no types.

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeDecodeError)
_DAMAGE = (*ZIP_ERRORS, etree.LxmlError, LookupError, ValueError)
_SAFE_XML = {"resolve_entities": False, "no_network": True, "remove_comments": True}


class Relation(NamedTuple):
    kind: str
    part: str


class Package:
    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._unpacked = 0
        self.names = set(archive.namelist())

    def read(self, name: str) -> bytes:
        if self._archive.getinfo(name).file_size > MAX_PART_BYTES:
            raise Unreadable(f"a part of it unpacks past the limit of {MAX_PART_BYTES // MB} MB")
        with self._open(name) as part:
            return part.read(MAX_PART_BYTES)

    def tree(self, name: str) -> Element:
        return etree.fromstring(self.read(name), etree.XMLParser(**_SAFE_XML))

    def stream(self, name: str, *tags: str) -> Iterator[Element]:
        """The outermost elements with these tags, each freed once the next is asked for."""
        depth = 0
        with self._open(name) as part:
            for event, element in etree.iterparse(part, ("start", "end"), tag=tags, **_SAFE_XML):
                depth += 1 if event == "start" else -1
                if depth == 0:
                    yield element
                    element.clear()
                    while element.getprevious() is not None:
                        del element.getparent()[0]

    def relations(self, name: str) -> dict[str, Relation]:
        """The parts that a part of an Office document refers to, by the id that it uses."""
        relations = {
            each.get("Id"): Relation(
                each.get("Type", "").rpartition("/")[2], resolve(name, each.get("Target", ""))
            )
            for each in self._listed(name)
        }
        return {key: each for key, each in relations.items() if each.part in self.names}

    def links(self, name: str) -> dict[str, str]:
        """The addresses outside the document that a part refers to, by the id that it uses."""
        listed = (each for each in self._listed(name) if each.get("Type", "").endswith("hyperlink"))
        return {each.get("Id"): each.get("Target", "") for each in listed}

    def related(self, name: str, *kinds: str) -> list[str]:
        relations = self.relations(name).values()
        return [each.part for kind in kinds for each in relations if each.kind == kind]

    def title(self, name: str = "docProps/core.xml") -> str | None:
        if name not in self.names:
            return None
        return meaningful_title(self.tree(name).findtext(".//{*}title"))

    def _listed(self, name: str) -> list[Element]:
        folder, base = posixpath.split(name)
        listing = f"{folder}/_rels/{base}.rels"
        return list(self.tree(listing)) if listing in self.names else []

    def _open(self, name: str) -> IO[bytes]:
        # zipfile never yields more than the size that an entry declares, so that can be trusted.
        entry = self._archive.getinfo(name)
        if entry.flag_bits & 1:
            raise Unreadable("the document is encrypted")
        self._unpacked += entry.file_size
        if self._unpacked > MAX_UNPACKED_BYTES:
            raise Unreadable(f"it unpacks past the limit of {MAX_UNPACKED_BYTES // MB:,} MB")
        return self._archive.open(entry)


@contextmanager
def open_package(source: Source, draft: Draft) -> Iterator[Package]:
    """Damage that is met after some text was read into `draft` costs only the rest."""
    try:
        with source.open() as file, zipfile.ZipFile(file) as archive:
            yield Package(archive)
    except _DAMAGE as error:
        if draft.empty:
            raise Unreadable("the document is damaged or truncated") from error
        draft.note_gap("a part of the document is damaged")


def resolve(part: str, reference: str) -> str:
    """The name of the part that `reference`, found in `part`, points to."""
    path = posixpath.join("/", posixpath.dirname(part), unquote(reference))
    return posixpath.normpath(path).lstrip("/")


def local_name(element: Element) -> str:
    """The tag without its namespace, which differs between editions of a format."""
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    """The value of an attribute in any namespace, or nothing."""
    return next((str(value) for key, value in element.items() if key.endswith("}" + name)), "")
