"""The clipboard: each copy goes to the gate as it is made."""

import threading
from collections.abc import Callable
from functools import partial

from memex import clock
from memex.ingest.file_offers import offer_bytes
from memex.ingest.gate import Gate
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.backlog import Backlog
from memex.ingest.sync.report import NAMES, record_health, reporting
from memex.model import Record, Sighting
from memex.sources.clipboard import MAX_TEXT_BYTES, Clip, Skipped, watch_clipboard
from memex.store import progress
from memex.store.database import Write

NAME = NAMES["clipboard"]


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
        backlog.write(partial(record_health, database, report), 0)

    with reporting(database, NAME, "clipboard") as report:
        for clip in watch_clipboard(stop, on_ready):
            size = len(clip.text or clip.image or "") if isinstance(clip, Clip) else 0
            backlog.write(partial(_save, gate, clip, clock.now()), size)
            del clip  # It may be a large image, and the next copy may be hours away.
