"""What the `write` and `delete` scopes allow.

What only saving or syncing needs is imported there, so that a search starts sooner.
"""

import math
import time
from collections.abc import Sequence
from functools import partial

from memex import clock
from memex.advance import Advance, unwatched
from memex.errors import Forbidden, HoldsSecrets, InvalidInput, MemexError, TooLarge
from memex.ingest import forgetting
from memex.ingest.forgetting import Removal, Selection
from memex.ingest.offers import STORED, Arrival, Offer, Outcome
from memex.ingest.sync.report import Report, for_a_key
from memex.ingest.sync.sources import Syncable, SyncRequest
from memex.model import MAX_TEXT_CHARS, Filter, ItemType, Record, Sighting
from memex.store import items, listing
from memex.store.jobs import FILE_KINDS, LINK_KINDS
from memex.text.shared_links import split_link
from memex.vault import syncing
from memex.vault.results import Saved
from memex.vault.view import View


class Changing(View):
    def _could_widen_reach(self) -> bool:
        """Saving a known item again is a new sighting, which may bring it within a key's limits."""
        return "read" in self.grant.scopes and self.grant.filter() != Filter()

    def _saved(self, outcome: Outcome) -> Saved:
        self._note("save", [outcome.key] if outcome.key else [])
        if "read" not in self.grant.scopes and outcome.verdict in STORED:
            # Whether the vault had it, or has read it, is not for a key that only saves.
            outcome = outcome._replace(verdict="added", queued=False)
        return Saved.of(outcome)

    def _save(self, offer: Offer) -> Saved:
        if self._could_widen_reach() and (key := self.gate.find(offer)):
            with self.database.read() as sql:
                if not listing.matching(sql, [key], self.grant.filter()):
                    raise Forbidden("That is in the vault already, outside this key's limits.")
        return self._saved(self.gate.admit([offer], Arrival.ASKED)[0])

    def _text_offer(
        self, content: str, title: str | None, type: ItemType, origin: str | None, force: bool
    ) -> Offer:
        self.grant.require("write", "download" if split_link(content) else type)
        if force:
            self.grant.require_owner()
        if not content.strip():
            raise InvalidInput("There is nothing to save: the text is empty.")
        if len(content) > MAX_TEXT_CHARS:
            raise TooLarge(f"The text is longer than the limit of {MAX_TEXT_CHARS:,} characters.")
        seen = Sighting(clock.now(), "shared", origin or self.grant.client)
        return Offer(Record(type, content, [seen], title=title or None, forced=force))

    def save_text(
        self,
        content: str,
        *,
        title: str | None = None,
        type: ItemType = "note",
        origin: str | None = None,
        force: bool = False,
    ) -> Saved:
        """Text, or a link, which is read afterwards. It returns once the item is on disk."""
        return self._save(self._text_offer(content, title, type, origin, force))

    async def try_saving_text(
        self, content: str, *, title: str | None = None, type: ItemType = "note"
    ) -> Saved | None:
        """`save_text` for an event loop. None, with nothing done, if this one would block it."""
        import asyncio

        offer = self._text_offer(content, title, type, None, False)
        queued = None if self._could_widen_reach() else self.gate.queue(offer)
        return self._saved(await asyncio.wrap_future(queued)) if queued else None

    def save_upload(
        self, data: bytes, name: str, *, origin: str | None = None, title: str | None = None
    ) -> Saved:
        """A photo or a file, which is read afterwards."""
        from memex.ingest.file_offers import offer_bytes, titled

        self.grant.require("write", "download")
        if not data:
            raise InvalidInput("There is nothing to save: the file is empty.")
        seen = Sighting(clock.now(), "shared", origin or self.grant.client)
        try:
            offer = offer_bytes(data, name, "download", seen, self.gate.secrets())
        except HoldsSecrets as error:
            return Saved.of(self.gate.refuse_shared(error))
        return self._save(titled(offer, title))

    def save_share(
        self, files: Sequence[tuple[str, bytes]], text: str, title: str | None = None
    ) -> list[Saved]:
        """Named files and a text, each with its result. It raises only if none could be tried."""
        saves = [partial(self.save_upload, data, name, title=title) for name, data in files]
        if text:
            saves.append(partial(self.save_text, text, title=title, type="clipboard"))
        results, errors = [], []
        for save in saves:
            try:
                results.append(save())
            except MemexError as error:
                errors.append(error)
                results.append(Saved(False, f"Not saved: {error}"))
        if errors and len(errors) == len(saves):
            raise errors[0]
        return results

    def await_reading(self, saved: Saved, seconds: float = math.inf) -> Saved:
        """Wait until a saved file or link has been read, and say how that went."""
        with self.database.read() as sql:
            key = items.key_of(sql, saved.id or "")
        if key is None:
            return saved
        deadline = time.monotonic() + seconds
        syncing.read_now(self.gate, [key], unwatched, deadline, FILE_KINDS + LINK_KINDS)
        with self.database.read() as sql:
            return saved.after_reading(items.load(sql, key, chars=0, seen=0))

    def forget(self, item_ids: Sequence[str]) -> Removal:
        """Erase these items. If one id is unknown, none is erased."""
        self.grant.require("delete")
        with self.database.read() as sql:
            keys = [self._load(sql, item_id, 0).key for item_id in item_ids]
        self._note("forget", keys)
        return forgetting.remove(self.database, Selection(dict.fromkeys(keys)))

    def sync(
        self,
        type: Syncable,
        *,
        more: int | None = 0,
        restore: bool = False,
        seconds: float = math.inf,
        advance: Advance = unwatched,
    ) -> list[Report]:
        """Catch up, and wait for new files to be read. `more` takes old ones too; None, all."""
        self.grant.require("write", type)
        self.grant.require("read")  # A key that only hands things over has nothing to catch up on.
        deadline = time.monotonic() + seconds
        reports = syncing.sync(self.sources, SyncRequest(type, more, restore), advance, deadline)
        self._note("sync", [])
        if type in ("screenshot", "download"):
            syncing.read_waiting_files(self.gate, reports, advance, deadline)
        if self.grant.is_owner or not reports:
            return reports
        return [for_a_key(reports, with_counts=self.grant.filter() == Filter())]
