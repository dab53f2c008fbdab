"""An open vault as one caller sees it: what reading and changing it have in common."""

import copy
from collections.abc import Sequence
from typing import Self

import apsw

from memex.errors import NotFound
from memex.ingest import upkeep
from memex.ingest.gate import Gate
from memex.ingest.identity import id_name
from memex.ingest.sync.sources import Sources
from memex.meaning.process import ModelProcess
from memex.model import Item
from memex.settings import Settings
from memex.store import items, listing, names
from memex.store.access import AccessLog
from memex.store.database import Database
from memex.text.display import one_line, storable
from memex.vault.grants import OWNER, Grant


class View:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.database = Database(settings.data_dir)
        self.assets = self.database.assets
        self.gate = Gate(self.database, settings)
        self.sources = Sources(self.gate)
        self.model = ModelProcess(settings.data_dir, background=False)
        self.grant = OWNER
        self._action: str | None = None
        self._access = AccessLog(self.database)
        upkeep.mark_new_vault(self.gate)

    def as_client(self, grant: Grant, action: str | None = None) -> Self:
        """The same vault as this caller may use it. `action` is its tool or route, for the log."""
        view = copy.copy(self)
        view.grant, view._action = grant, action
        return view

    def _note(self, action: str, keys: Sequence[int]) -> None:
        if self.grant.client:
            self._access.note(self.grant.client, self._action or action, keys)

    def _load(self, sql: apsw.Connection, item_id: str, chars: int | None = None) -> Item:
        """An item out of the grant's reach is answered like one that does not exist."""
        item_id = storable(item_id)
        key = items.key_of(sql, item_id)
        key = key or names.look_up(sql, self.database.digest(id_name(item_id))).item
        reachable = key and listing.matching(sql, [key], self.grant.filter())
        if not (key and reachable and (item := items.load(sql, key, chars=chars))):
            raise NotFound(
                f"No item has that id ({one_line(item_id, 60)}). "
                "It may have been forgotten or have expired."
            )
        return item
