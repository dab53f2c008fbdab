import threading

from memex import clock
from memex.ingest.file_offers import offer_bytes
from memex.ingest.gate import Gate
from memex.ingest.offers import Arrival, Offer
from memex.ingest.sync.report import record_health, reporting
from memex.model import Record, Sighting
from memex.sources.clipboard import MAX_TEXT_BYTES, Clip, Skipped, watch_clipboard

NAME = "Clipboard"


def _offer(gate: Gate, clip: Clip) -> Offer:
    seen = Sighting(clock.now(), "copied", clip.app)
    if clip.image is not None:
        offer = offer_bytes(clip.image, "Copied image", "clipboard", seen, gate.secrets())
        offer.record.subtype, offer.record.url = "image", clip.source_url
        return offer
    record = Record("clipboard", clip.text or "", [seen], url=clip.source_url)
    if clip.cut:
        record.status = "partial"
        record.reason = f"the copy was cut at the limit of {MAX_TEXT_BYTES:,} bytes"
    return Offer(record)


def follow_clipboard(gate: Gate, stop: threading.Event) -> None:
    """Capture every copy until `stop`, or until something fails."""
    database = gate.database

    def on_ready(note: str | None) -> None:
        report.message = note
        record_health(database, report)

    with reporting(database, NAME, "clipboard") as report:
        for clip in watch_clipboard(stop, on_ready):
            if isinstance(clip, Skipped):
                gate.count_skipped("clipboard", clip.reason)
            else:
                gate.admit([_offer(gate, clip)], Arrival.LIVE)
            del clip  # It may be a large image, and the next copy may be hours away.
