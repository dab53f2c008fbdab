"""The clipboard: each copy goes to the gate as it is made."""

import threading
from collections.abc import Callable
from functools import partial

from memex import clock
from memex.desktop.processes import seconds_since_boot
from memex.ingest.file_offers import offer_bytes
from memex.ingest.gate import Gate
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.backlog import Backlog
from memex.ingest.sync.report import NAMES, record_health, reporting
from memex.model import Record, Sighting, TimeRange
from memex.sources.clipboard import MAX_TEXT_BYTES, Clip, Skipped, watch_clipboard
from memex.store import controls, progress
from memex.store.controls import Blank
from memex.store.database import Database, Write

NAME = NAMES["clipboard"]
# A restart, or the wait for a login, is no gap worth telling.
_SHORT_ABSENCE = 5 * clock.MINUTE


def _offer(gate: Gate, clip: Clip, at: int) -> Offer:
    seen = Sighting(at, "copied", clip.app)
    if clip.image is not None:
        offer = offer_bytes(clip.image, "Copied image", "clipboard", seen, gate.secrets())
        offer.record.subtype, offer.record.url = "image", clip.source_url
        return offer
    record = Record("clipboard", clip.text or "", [seen], url=clip.source_url)
    if clip.cut:
        record.status = "partial"
        record.reason = f"the copy was cut at the limit of {MAX_TEXT_BYTES:,} bytes"
    return Offer(record)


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
            controls.add_blank(tx.sql, Blank("missed", "clipboard", TimeRange(since, now)))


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
