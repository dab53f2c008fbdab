"""The one way into the vault. Nothing is written, queued or fetched before it has passed here."""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import fields, replace
from functools import lru_cache
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from memex import presence
from memex.errors import HoldsSecrets
from memex.ingest import visit_jobs
from memex.ingest.forms import identify
from memex.ingest.group_commit import GroupCommit
from memex.ingest.intake import Cleared, Intake
from memex.ingest.offers import STORED, Arrival, Offer, Outcome
from memex.ingest.scrub import Scrubber
from memex.model import ANCHOR, Item, Record, classified, link_text
from memex.privacy.secrets import SecretFilter
from memex.settings import Settings
from memex.store import controls, items, meta, names
from memex.store.database import Database, Write
from memex.text.display import storable
from memex.text.holdings import examine
from memex.text.shared_links import split_link
from memex.text.urls import anchor_of, link_subtype

if TYPE_CHECKING:
    from concurrent.futures import Future

# The secret filter can take seconds over a longer text, and the rest of its group would wait.
MAX_GROUPED_CHARS = 20_000

log = logging.getLogger(__name__)
_filter_for = lru_cache(maxsize=1)(SecretFilter)
# For copying a record several times faster than `replace` does.
_fields_of = attrgetter(*(field.name for field in fields(Record) if not field.kw_only))


def _as_link(record: Record, arrival: Arrival) -> Record:
    """A clip or a share that is a link becomes that link, keeping the words around it."""
    link = split_link(record.content)
    if link is None:
        return record
    words = link.words
    if arrival is Arrival.ASKED and record.title and record.title not in (words or ""):
        # The page's own title will take its place, and the user's must still find it.
        words = f"{record.title}\n{words or ''}".strip()
    return replace(
        record,
        type="download",
        subtype=link_subtype(link.url),
        url=link.url,
        title=record.title or link.words,
        content=link_text(link.url, words),
        metadata=record.metadata | ({"words": words} if words else {}),
        form="page",
        text_from="none",
    )


def _keep_anchor(link: Record, given_url: str, secrets: SecretFilter) -> None:
    anchor = storable(anchor_of(given_url)) if "#" in given_url else ""
    if anchor and "#" not in (link.url or "") and not secrets.find(anchor):
        link.metadata = link.metadata | {ANCHOR: anchor}


def _is_clip_or_share(record: Record, arrival: Arrival) -> bool:
    return record.subtype == "text" and (
        record.type == "clipboard" or (arrival is Arrival.ASKED and record.type == "note")
    )


class Checked(NamedTuple):
    """Offers that have been through the secret filter, as it was with these patterns."""

    offers: Sequence[Offer]
    arrival: Arrival
    patterns: tuple[str, ...]
    results: list[Cleared | Outcome]


class Gate:
    def __init__(self, database: Database, settings: Settings) -> None:
        self.database = database
        self.settings = settings
        self._saves = GroupCommit(lambda offers: self.admit(offers, Arrival.ASKED))

    def patterns(self) -> tuple[str, ...]:
        with self.database.read() as sql:
            return controls.patterns(sql)

    def secrets(self) -> SecretFilter:
        return _filter_for(self.patterns())

    def admit(
        self,
        offers: Sequence[Offer],
        arrival: Arrival,
        *,
        restore: bool = False,
        also: Callable[[Write], None] | None = None,
    ) -> list[Outcome]:
        """Store what may be stored, in one transaction with whatever `also` writes.

        With `restore`, having been forgotten does not keep a record out.
        """
        return self.store(self.check(offers, arrival), restore=restore, also=also)

    def save(self, offer: Offer) -> Outcome:
        """Admit what the user asked to save, in one commit with whatever else is being saved."""
        if len(offer.record.content) > MAX_GROUPED_CHARS:
            return self.admit([offer], Arrival.ASKED)[0]
        return self._saves.save(offer)

    def queue(self, offer: Offer) -> "Future[Outcome] | None":
        """None: a save goes by `save`. It stays for programs that ask."""
        return None

    def check(self, offers: Sequence[Offer], arrival: Arrival) -> Checked:
        """The first half of `admit`, which needs no transaction."""
        patterns = self.patterns()
        return Checked(offers, arrival, patterns, self._check_all(offers, arrival, patterns))

    def store(
        self, batch: Checked, *, restore: bool, also: Callable[[Write], None] | None
    ) -> list[Outcome]:
        offers, arrival, patterns, checked = batch
        with self.database.write() as tx:
            # The rescan for a pattern that was added meanwhile may be over already.
            if (current := controls.patterns(tx.sql)) != patterns:
                checked = self._check_all(offers, arrival, current)
            intake = Intake(tx, self.database.digest, self.settings, arrival, restore=restore)
            outcomes = [intake.take(c) if isinstance(c, Cleared) else c for c in checked]
            meta.count(tx.sql, _tally(offers, checked, outcomes, arrival))
            visits = arrival is Arrival.SYNCED and self._queue_visits(tx, offers, outcomes)
            if also:
                also(tx)
        if visits or any(outcome.queued for outcome in outcomes):
            presence.wake_daemon(self.settings.data_dir)
        _log(offers, outcomes, arrival)
        return outcomes

    def _queue_visits(
        self, tx: Write, offers: Sequence[Offer], outcomes: Sequence[Outcome]
    ) -> bool:
        if not (self.settings.fetch_visited and self.settings.fetch_links):
            return False
        keys = [
            outcome.key
            for offer, outcome in zip(offers, outcomes, strict=True)
            if offer.record.type == "history" and outcome.verdict in ("added", "updated", "seen")
        ]
        return visit_jobs.queue_new(tx.sql, self.settings, keys)

    def find(self, offer: Offer) -> int | None:
        """The key of the item that saving this would merge into."""
        (cleared,) = self.check([offer], Arrival.ASKED).results
        if not (isinstance(cleared, Cleared) and (name := identify(cleared.record).name)):
            return None
        with self.database.read() as sql:
            found = (
                names.look_up(sql, self.database.digest(n)) for n in (cleared.anchored_name(), name)
            )
            return next((entry.item for entry in found if entry.item), None)

    def count_skipped(self, source: str, reason: str, times: int = 1) -> None:
        """For what a source dropped before it had a record to offer."""
        with self.database.write() as tx:
            meta.count(tx.sql, {f"{source}.skipped.{reason}": times})
        log.info("%s: skipped (%s)", source, reason)

    def refuse_shared(self, file: HoldsSecrets) -> Outcome:
        """For a store of secrets, which is known for one before there is an offer."""
        self.count_skipped("share", f"secret: {file}")
        return Outcome("secret", cause=str(file))

    def _check_all(
        self, offers: Sequence[Offer], arrival: Arrival, patterns: tuple[str, ...]
    ) -> list[Cleared | Outcome]:
        secrets = _filter_for(patterns)
        return [self._check(offer, arrival, secrets) for offer in offers]

    def _check(self, offer: Offer, arrival: Arrival, secrets: SecretFilter) -> Cleared | Outcome:
        record = Record(*_fields_of(offer.record), text_from=offer.record.text_from)
        if _is_clip_or_share(record, arrival):
            record.content = storable(record.content)
            if not record.forced and (kind := secrets.refusal(record.content)):
                return Outcome("secret", cause=kind)
            record = _as_link(record, arrival)
        record.form, record.text_from = classified(record)
        given_id, given_url = record.id, record.url
        scrubber = Scrubber(secrets, record)
        scrubber.run()
        if record.type == "download" and record.form == "page" and not scrubber.kinds:
            _keep_anchor(record, given_url or "", secrets)
        examine(record)
        job = offer.job
        if record.type == "download" and record.form == "page" and not record.has_text:
            if reason := self._why_not_fetch(record, arrival, scrubber.url_had_secret):
                if record.status in ("ready", "pending"):
                    record.status, record.reason = "partial", reason
            else:
                record.status, job = "pending", "link"
        elif record.form == "page" and scrubber.url_had_secret and not record.has_text:
            # The secret went with a part of the address that is not kept.
            if "REDACTED" not in (record.url or ""):
                record.status, record.reason = "partial", visit_jobs.HOLDS_A_SECRET
        elif record.status == "pending" and not job:
            record.status, record.reason = "partial", "it had not been read when it was exported"
        return Cleared(record, offer, job, given_id, scrubber.kinds)

    def _why_not_fetch(self, link: Record, arrival: Arrival, had_secret: bool) -> str | None:
        from memex.privacy.links import acts_when_opened  # Loads secret rules.

        if had_secret or acts_when_opened(link.url or ""):
            return visit_jobs.HOLDS_A_SECRET
        if arrival is Arrival.IMPORTED:
            return visit_jobs.ONLY_IMPORTED
        if not self.settings.fetch_links:
            return "not fetched: OMNICONTEXT_FETCH_LINKS is 0"
        return None

    def scrub(self, item: Item) -> list[str]:
        """Clean a stored item's new fields in place, before `rewrite`. Returns the kinds found."""
        item_id = item.id
        scrubber = Scrubber(self.secrets(), item)
        scrubber.run()
        item.id = item_id
        examine(item)
        return scrubber.kinds

    def rewrite(self, tx: Write, item: Item, kinds: Sequence[str]) -> None:
        items.update(tx, item)
        meta.count(tx.sql, Counter(f"redacted.{kind}" for kind in kinds))


def _log(offers: Sequence[Offer], outcomes: Sequence[Outcome], arrival: Arrival) -> None:
    details: dict[tuple[str, str], list[str]] = defaultdict(list)
    for offer, outcome in zip(offers, outcomes, strict=True):
        if arrival in (Arrival.LIVE, Arrival.ASKED) or offer.job == "file":
            # The row's number, since an id that was imported may hold a title.
            detail = outcome.cause or (f"#{outcome.key}" if outcome.key else "")
            details[offer.record.type, outcome.verdict].append(detail)
    for (item_type, verdict), some in details.items():
        log.info("%s: %s %s", item_type, verdict, ", ".join(filter(None, some)))


def _tally(
    offers: Sequence[Offer],
    checked: Sequence[Cleared | Outcome],
    outcomes: Sequence[Outcome],
    arrival: Arrival,
) -> Counter[str]:
    counts: Counter[str] = Counter()
    for offer, check, outcome in zip(offers, checked, outcomes, strict=True):
        source = {Arrival.ASKED: "share", Arrival.IMPORTED: "import"}.get(
            arrival, offer.record.type
        )
        if outcome.verdict not in STORED:
            reason = f"secret: {outcome.cause}" if outcome.verdict == "secret" else outcome.verdict
            counts[f"{source}.skipped.{reason}"] += 1
        elif arrival in (Arrival.LIVE, Arrival.ASKED):
            counts[f"{source}.{'kept' if outcome.verdict == 'added' else 'collapsed'}"] += 1
        if isinstance(check, Cleared) and check.kinds and outcome.verdict in ("added", "updated"):
            counts.update(f"redacted.{kind}" for kind in check.kinds)
    return counts
