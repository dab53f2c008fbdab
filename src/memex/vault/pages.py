"""Taking a page that the user has read from the browser that shows it."""

from memex import clock
from memex.ingest import pages
from memex.ingest.forms import SAME_VISIT
from memex.ingest.gate import Gate
from memex.ingest.offers import Arrival, Offer, Outcome, Verdict
from memex.ingest.pages import Withheld
from memex.model import BROWSER_SEEN_AT, TEXT_SEEN_AT, Extracted, Item, Record, Sighting, link_text
from memex.store import items

__all__ = ["Pages", "Withheld"]
_VISITS_LOOKED_AT = 50


class Pages:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate

    def why_not(
        self, url: str, title: str | None = None, *, browser: str | None = None
    ) -> Withheld | None:
        """Why this page's text would not be kept now."""
        with self._gate.database.read() as sql:
            return pages.why_not(sql, self._gate.settings, url, title, browser=browser)

    def stored(self, url: str) -> Item | None:
        """Without its text."""
        key = self._gate.find(Offer(Record("history", url, [], "link", url=url)))
        with self._gate.database.read() as sql:
            return items.load(sql, key, chars=0, seen=_VISITS_LOOKED_AT) if key else None

    def keep(
        self,
        url: str,
        title: str | None,
        read: Extracted | None,
        *,
        browser: str,
        at: int,
        anyway: bool = False,
    ) -> Outcome:
        """The visit that began at `at`, and its text if that may be kept."""
        withheld = self.why_not(url, title, browser=browser)
        if withheld and not withheld.keeps_the_visit:
            verdict: Verdict = "paused" if withheld.code == "paused" else "excluded"
            return Outcome(verdict, cause=withheld.detail or withheld.code)
        at, known = min(at, clock.now()), self.stored(url)
        visits = (s.at for s in known.seen if s.via == "visited") if known else ()
        # Asking for it now is a new reading, even of a page that was forgotten while it was open.
        at = next((v for v in visits if abs(v - at) < SAME_VISIT), clock.now() if anyway else at)
        record = Record(
            "history", link_text(url, title), [Sighting(at, "visited", browser)], "link"
        )
        record.title, record.url, record.text_from = title or None, url, "none"
        if read and read.text.strip() and (anyway or not withheld):
            record.content, record.text_from, record.subtype = read.text, "browser", read.subtype
            record.title, record.summary, record.marks = (
                title or read.title,
                read.summary,
                read.marks,
            )
            record.status, record.reason = read.status, read.reason
            record.metadata = read.metadata | {TEXT_SEEN_AT: at}
        record.metadata[BROWSER_SEEN_AT] = at
        return self._gate.admit([Offer(record)], Arrival.SYNCED)[0]
