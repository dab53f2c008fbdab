"""Imports a file: JSON Lines, a vault of the TypeScript Memex, or another program's export."""

import codecs
import gc
import io
import itertools
import json
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, cast

from memex import clock
from memex.errors import InvalidInput, TooLarge
from memex.ingest.gate import Gate
from memex.ingest.importing import original
from memex.ingest.importing.shape import read_item
from memex.ingest.offers import STORED, Arrival, Offer, Outcome
from memex.ingest.sync.report import Report
from memex.model import Record, Sighting, Upload
from memex.sources.snapshot import database_stamp
from memex.store import index, meta
from memex.store.database import Write
from memex.store.progress import IMPORTS

if TYPE_CHECKING:
    from memex.sources.exports.fields import Row
    from memex.sources.exports.finding import Export

MAX_LINE_CHARS = 64_000_000
MAX_ARRAY_BYTES = 512 << 20
MAX_ERRORS_SHOWN = 100
# A batch holds the write lock for about a third of a second.
_BATCH_ITEMS = 1000
_BATCH_CHARS = 500_000
_WORTH_MERGING = 1000
_NO_EXPORT = (
    " No item in it is in the form of an export."
    " To keep it as a document, put it in your Downloads folder or use `memex add`."
)
_USUAL_THRESHOLDS = gc.get_threshold()

# Told each further share of the file that has been read. The shares add up to about 1.
Progress = Callable[[float], None]


@dataclass
class ImportReport:
    counts: Report = field(default_factory=lambda: Report("Import", "note"))
    known: int = 0
    # By verdict: a secret, excluded, or forgotten here earlier.
    left_out: dict[str, int] = field(default_factory=dict)
    failed: int = 0
    errors: list[str] = field(default_factory=list)
    # Rows of another program's export that have nothing to keep.
    empty: int = field(default=0, kw_only=True)

    @property
    def has_items(self) -> bool:
        return bool(self.counts.added or self.counts.updated or self.known or self.left_out)

    def count(self, outcomes: Sequence[Outcome]) -> None:
        self.counts.count(outcomes)
        for verdict, times in Counter(outcome.verdict for outcome in outcomes).items():
            if verdict == "known":
                self.known += times
            elif verdict not in STORED:
                self.left_out[verdict] = self.left_out.get(verdict, 0) + times

    def fail(self, place: str, cause: object) -> None:
        self.failed += 1
        if len(self.errors) < MAX_ERRORS_SHOWN:
            self.errors.append(f"{place}: {cause}")

    def describe(self) -> str:
        counts = {
            "merged into known items": self.counts.updated,
            "already here": self.known,
            "refused as secrets": self.left_out.get("secret"),
            "excluded": self.left_out.get("excluded"),
            "forgotten or expired here earlier (--restore takes them)": self.left_out.get(
                "forgotten"
            ),
            "visited during a pause": self.left_out.get("paused"),
            "empty or not pages": self.empty,
            "unreadable": self.failed,
        }
        others = "".join(f", {count:,} {what}" for what, count in counts.items() if count)
        hint = _NO_EXPORT * bool(self.failed and not self.has_items)
        return f"Imported {self.counts.added:,} new{others}.{hint}"


class _Entry(NamedTuple):
    place: str
    # The item's JSON or its offer, or why it has none.
    value: object
    done: float


def _text_stream(file: io.BufferedReader) -> io.TextIOWrapper:
    head = file.peek(4)[:4]
    encoding = json.detect_encoding(head) if len(head) == 4 else "utf-8"
    # Bytes that are not UTF-8 must fail their own line, not the whole file.
    errors = "surrogateescape" if encoding.startswith("utf-8") else "replace"
    return io.TextIOWrapper(file, encoding, errors)


def _parse(text: str) -> object:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            from memex.text.decoding import decode_text

            text = decode_text(text.encode(errors="surrogateescape"))
    try:
        return json.loads(text, strict=False)
    except json.JSONDecodeError as error:
        where = f"line {error.lineno}, " if "\n" in text.strip() else ""
        return InvalidInput(f"not valid JSON ({error.msg}, at {where}column {error.colno})")
    except (RecursionError, ValueError):
        return InvalidInput("not valid JSON (nested too deeply, or a number is too long)")


def _lines(stream: io.TextIOWrapper, size: int) -> Iterator[_Entry]:
    number = read = 0
    while line := stream.readline(MAX_LINE_CHARS):
        number += 1
        read += len(line)
        value: object
        if len(line) >= MAX_LINE_CHARS and not line.endswith("\n"):
            while (rest := stream.readline(1 << 20)) and not rest.endswith("\n"):
                pass
            value = TooLarge(f"longer than the limit of {MAX_LINE_CHARS:,} characters")
        elif line := line.strip("\ufeff\x1a \t\r\n"):
            value = _parse(line)
        else:
            continue
        yield _Entry(f"line {number}", value, read / size if size else 0)


def _array(name: str, stream: io.TextIOWrapper, size: int) -> Iterator[_Entry]:
    if size > MAX_ARRAY_BYTES:
        raise TooLarge(
            f"{name} is one JSON array of over {MAX_ARRAY_BYTES >> 20} MB; use JSON Lines."
        )
    values = _parse(stream.read())
    if not isinstance(values, list):
        raise InvalidInput(f"{name} is {values}.")
    numbered = sorted(
        enumerate(values, 1),
        key=lambda pair: original.reading_order(pair[1] if isinstance(pair[1], dict) else {}),
        reverse=True,
    )
    for count, (number, value) in enumerate(numbered):
        yield _Entry(f"item {number}", value, count / len(values))


def _entries(path: Path | Upload, file: io.BufferedReader) -> tuple[Iterator[_Entry], bool]:
    """The file's items, and whether the TypeScript Memex wrote it."""
    head: bytes = file.peek(4096)
    if head.startswith(b"SQLite format 3\0"):
        if isinstance(path, Upload):
            raise InvalidInput(f"{path} is a database. Use `memex import FILE` in a terminal.")
        total, rows = original.read_rows(path)
        return (_Entry(f"row {n}", row, n / total) for n, row in enumerate(rows, 1)), True
    size = len(path.data) if isinstance(path, Upload) else path.stat().st_size
    opening = head.translate(None, b"\0 \t\r\n" + codecs.BOM_UTF8 + codecs.BOM_UTF16)[:2]
    if opening in (b"[{", b"[]"):
        return _array(path.name, _text_stream(file), size), True
    return _lines(_text_stream(file), size), False


def _is_original(offer: Offer, value: object, in_its_file: bool) -> bool:
    """A phone share is known by its id in any file, since it would otherwise expire."""
    is_share = (offer.record.id or "").startswith("phone-")
    return (in_its_file or is_share) and isinstance(value, dict) and "seen" not in value


def _own_offers(path: Path | Upload, file: io.BufferedReader) -> Iterator[_Entry]:
    entries, is_original = _entries(path, file)
    media = None if isinstance(path, Upload) else path.parent / "media"
    for entry in entries:
        if isinstance(entry.value, InvalidInput):
            yield entry
            continue
        try:
            offer = read_item(entry.value)
        except InvalidInput as error:
            yield entry._replace(value=error)
            continue
        if _is_original(offer, entry.value, is_original):
            offer = original.translate(offer, media)
        yield entry._replace(value=offer)


def _exported_offers(path: Path | Upload, found: "list[Export | Row]") -> Iterator[_Entry]:
    from memex.sources.exports.finding import Export

    if not found:
        what = "a directory" if isinstance(path, Path) and path.is_dir() else "an archive"
        raise InvalidInput(
            f"Cannot read {path}: Is {what} with no export of conversations, bookmarks or history."
        )
    yield from (_Entry(*row, 0) for row in found if not isinstance(row, Export))
    exports = [each for each in found if isinstance(each, Export)]
    before, total = 0, sum(export.member.size for export in exports) or 1
    changed = path.modified_at if isinstance(path, Upload) else path.stat().st_mtime_ns // 1_000_000
    made_at = min(changed, clock.now())
    for export in exports:
        for (place, value), read in export.records():
            if isinstance(record := value, Record):
                is_visit, is_undated = record.type == "history", not record.seen
                record.seen = record.seen or [Sighting(made_at, "shared", export.format.app)]
                value = Offer(record, is_exported_visit=is_visit, is_undated=is_undated)
            yield _Entry(place, value, (before + read) / total)
        before += export.member.size


def _offers(path: Path | Upload) -> Iterator[_Entry]:
    """Each value is an offer, an `InvalidInput`, or None for a row with nothing to keep."""
    from memex.sources.exports import finding  # Only an import should pay for loading these.

    file: io.BufferedReader
    with ExitStack() as stack:
        if isinstance(path, Upload):
            file = io.BufferedReader(io.BytesIO(path.data), finding.HEAD_BYTES)
        elif path.is_dir():
            yield from _exported_offers(path, finding.in_folder(path, stack))
            return
        else:
            file = cast(io.BufferedReader, stack.enter_context(path.open("rb", finding.HEAD_BYTES)))
        found = finding.in_file(file, stack)
        yield from _own_offers(path, file) if found is None else _exported_offers(path, found)


def _batches(
    path: Path | Upload, report: ImportReport, progress: Progress
) -> Iterator[list[Offer]]:
    batch: list[Offer] = []
    chars, told = 0, 0.0
    for place, offer, done in _offers(path):
        if not isinstance(offer, Offer):
            if offer is None:
                report.empty += 1
            else:
                report.fail(place, offer)
            continue
        batch.append(offer)
        chars += len(offer.record.content)
        if offer.pictures or offer.spool:
            chars += _BATCH_CHARS // 20
        if len(batch) >= _BATCH_ITEMS or chars >= _BATCH_CHARS:
            yield batch
            progress(done - told)
            batch, chars, told = [], 0, done
    if batch:
        yield batch


@contextmanager
def _fewer_collections() -> Iterator[None]:
    """A batch is many objects and no cycles, which the collector would walk again and again."""
    gc.set_threshold(50 * _BATCH_ITEMS)
    try:
        yield
    finally:
        gc.set_threshold(*_USUAL_THRESHOLDS)


def _admit_all(
    gate: Gate, batches: Iterator[list[Offer]], report: ImportReport, restore: bool
) -> None:
    """Each batch is read and checked while the one before it commits, which needs no Python."""
    checked = (gate.check(batch, Arrival.IMPORTED) for batch in batches)
    with ThreadPoolExecutor(1, "import reader") as reader:
        upcoming = [reader.submit(next, checked, None)]

        def before_commit(tx: Write) -> None:
            tx.index.flush()
            upcoming.append(reader.submit(next, checked, None))

        while batch := upcoming.pop().result():
            report.count(gate.store(batch, restore=restore, also=before_commit))


def import_file(
    gate: Gate, path: Path | Upload, progress: Progress, *, restore: bool
) -> ImportReport:
    report = ImportReport()
    own = gate.database.path
    if isinstance(path, Path) and path.name == own.name and path.resolve() == own.resolve():
        raise InvalidInput("That is this vault's own file.")
    try:
        with _fewer_collections():
            _admit_all(gate, _batches(path, report, progress), report, restore)
    except OSError as error:
        raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
    if report.counts.added:
        with gate.database.write() as tx:
            meta.add(tx.sql, IMPORTS, 1)
    for step in itertools.count() if report.counts.added >= _WORTH_MERGING else ():
        with gate.database.write() as tx:
            if not index.merge_some(tx.sql, has_begun=step > 0):
                break
        progress(0)
    return report


def changed_originals(gate: Gate) -> list[tuple[Path, str]]:
    """The TypeScript Memex's vaults in the data folder that are new or changed, with stamps."""
    paths = [gate.settings.data_dir / name for name in original.VAULT_FILES]
    stamps = [(path, database_stamp(path)) for path in paths if path.is_file()]
    with gate.database.read() as sql:
        return [(p, stamp) for p, stamp in stamps if meta.get(sql, f"imported:{p.name}") != stamp]


def import_original(gate: Gate, path: Path, stamp: str, progress: Progress) -> ImportReport:
    report = import_file(gate, path, progress, restore=False)
    with gate.database.write() as tx:
        meta.put(tx.sql, f"imported:{path.name}", stamp)
    return report
