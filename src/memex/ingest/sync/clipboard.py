"""The clipboard: each copy goes to the gate as it is made."""

import threading
from collections import deque
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from functools import partial

from memex import clock
from memex.desktop.clipboard import open_clipboard
from memex.desktop.processes import seconds_since_boot
from memex.errors import VaultError, cause_of
from memex.ingest.file_offers import offer_bytes
from memex.ingest.gate import Gate
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.report import NAMES, record_health, reporting
from memex.model import Record, Sighting, TimeRange
from memex.settings import Settings
from memex.sources.clipboard import MAX_TEXT_BYTES, Clip, Skipped, watch_clipboard
from memex.sources.feed import Feed, Known
from memex.store import controls, progress
from memex.store.controls import Gap
from memex.store.database import Database, Write

MAX_BYTES = 64_000_000
# What an entry costs besides its text, so that their number is bounded too.
_ENTRY_BYTES = 1000
_RETRY_SECONDS = 1.0


class Backlog:
    """Does writes in order. Those that the vault refuses wait in memory, and are tried again."""

    def __init__(self, stop: threading.Event, on_trouble: Callable[[str | None], None]) -> None:
        self._stop = stop
        self._on_trouble = on_trouble
        self._lock = threading.Lock()
        self._waiting: deque[tuple[Callable[[], None], int]] = deque()
        self._lost = 0

    def write(self, work: Callable[[], None], size: int) -> None:
        if not self._waiting:
            try:
                return work()
            except VaultError as error:
                self._tell(error)
        size += _ENTRY_BYTES
        with self._lock:
            if not self._waiting:
                threading.Thread(target=self._retry, name="Clipboard backlog", daemon=True).start()
            elif sum(held for _, held in self._waiting) + size > MAX_BYTES:
                self._lost += 1
                return None
            self._waiting.append((work, size))
        return None

    def _tell(self, error: VaultError) -> None:
        lost = f" {self._lost:,} did not fit, and are lost." if self._lost else ""
        self._on_trouble(f"{error} Copies wait in memory until it can be written.{lost}")

    def _retry(self) -> None:
        while not self._stop.wait(_RETRY_SECONDS):
            try:
                while self._write_oldest():
                    pass
            except VaultError as error:
                self._tell(error)
            else:
                return

    def _write_oldest(self) -> bool:
        """False once nothing waits."""
        with self._lock:
            work, _ = self._waiting[0]
        try:
            work()
        except VaultError:
            raise
        except Exception as error:  # One bad copy must not hold up the rest.
            self._lost += 1
            self._on_trouble(cause_of(error))
        with self._lock:
            self._waiting.popleft()
            if not self._waiting:
                lost = f"{self._lost:,} copies were lost while the vault could not be written."
                self._on_trouble(lost if self._lost else None)
            return bool(self._waiting)


NAME = NAMES["clipboard"]
# A restart, or the wait for a login, is no gap worth telling.
_SHORT_ABSENCE = 5 * clock.MINUTE


def _offer(gate: Gate, clip: Clip, at: int) -> Offer:
    seen = Sighting(at, "copied", clip.app)
    if clip.image is not None:
        offer = offer_bytes(clip.image, "Copied image", "clipboard", seen, gate.secrets())
        offer.record.subtype, offer.record.url = "image", clip.source_url
        return replace(offer, apps=clip.apps)
    record = Record("clipboard", clip.text or "", [seen], url=clip.source_url)
    if clip.cut:
        record.status = "partial"
        record.reason = f"the copy was cut at the limit of {MAX_TEXT_BYTES:,} bytes"
    return Offer(record, apps=clip.apps)


def _note_success(tx: Write) -> None:
    progress.note_success(tx.sql, [NAME])


def _note_absence(database: Database) -> None:
    """What was copied while the machine ran without the daemon is missing."""
    now = clock.now()
    with database.read() as sql:
        last = [h.last_success for h in progress.health(sql) if (h.name, h.state) == (NAME, "ok")]
    since = max(last[0] or 0, now - int(seconds_since_boot() * clock.SECOND)) if last else now
    if now - since > _SHORT_ABSENCE:
        with database.write() as tx:
            controls.add_gap(tx.sql, Gap("missed", "clipboard", TimeRange(since, now)))


def _save(gate: Gate, clip: Clip | Skipped, at: int) -> None:
    if isinstance(clip, Skipped):
        gate.count_skipped("clipboard", clip.reason)
    else:
        gate.admit([_offer(gate, clip, at)], Arrival.LIVE, also=_note_success)


def follow_clipboard(
    gate: Gate,
    stop: threading.Event,
    on_trouble: Callable[[str | None], None] = lambda cause: None,
    on_watching: Callable[[], None] = lambda: None,
) -> None:
    """Capture every copy until `stop`, or until the clipboard fails.

    `on_trouble` is told while copies wait for the vault, and with None once they are saved.
    """
    database, backlog = gate.database, Backlog(stop, on_trouble)

    def on_ready(note: str | None) -> None:
        report.message = note
        on_watching()
        backlog.write(partial(_note_absence, database), 0)
        backlog.write(partial(record_health, database, report), 0)

    with reporting(database, NAME, "clipboard") as report:
        for clip in watch_clipboard(stop, on_ready):
            size = len(clip.text or clip.image or "") if isinstance(clip, Clip) else 0
            backlog.write(partial(_save, gate, clip, clock.now()), size)
            del clip  # It may be a large image, and the next copy may be hours away.


class ClipboardFeed(Feed):
    name = NAME
    follow = staticmethod(follow_clipboard)
    if_daemon_lacks_it = (
        "The daemon was started without this display, so copies are not captured.",
        "For the service, run `systemctl --user import-environment DISPLAY WAYLAND_DISPLAY "
        "XAUTHORITY` and then `memex service install`. Otherwise start `memex run` from this "
        "terminal.",
    )

    def check(self, known: Known) -> str | None:
        with closing(open_clipboard()) as clipboard:
            return clipboard.note


def feeds(settings: Settings, asked: bool) -> list[Feed]:
    return [ClipboardFeed()]
