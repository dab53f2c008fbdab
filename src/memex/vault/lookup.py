"""Lending the model to a search, and saying what that search may miss."""

from contextlib import suppress
from pathlib import Path

import apsw

from memex import presence
from memex.advance import unwatched
from memex.errors import VaultError
from memex.ingest import embedding
from memex.meaning import files
from memex.meaning.files import ModelError
from memex.meaning.process import Find, ModelProcess, Near
from memex.search.hybrid import Finder
from memex.store import vectors
from memex.store.database import Database
from memex.text.display import counted_are
from memex.vault.grants import OWNER, Grant

# With no daemon to do it, a search first embeds what waits, if that is no more than this.
_EMBEDDED_BY_A_SEARCH = 32


def trouble_with_model(data_dir: Path, *, thorough: bool) -> str | None:
    try:
        files.require_libraries()
        files.check(files.folder_in(data_dir), thorough=thorough)
    except ModelError as error:
        return str(error)
    return None


def gaps(
    sql: apsw.Connection, data_dir: Path, trouble: str | None = None, *, grant: Grant = OWNER
) -> list[str]:
    if not vectors.is_on(sql):
        return []
    if trouble := trouble or trouble_with_model(data_dir, thorough=False):
        cause = f" {trouble}" if grant.is_owner else ""
        return [f"Search by meaning is not working, so only words are matched.{cause}"]
    if not (waiting := vectors.count_waiting(sql, grant.reach)):
        return []
    passages = counted_are(waiting, "passage")
    advice = "" if presence.find_daemon(data_dir) else " `memex semantic on` catches up."
    return [f"{passages} not yet indexed by meaning, and found by words only.{advice}"]


class Lookup:
    """One search's use of the model. A failure is kept for its gaps, and the search goes on."""

    def __init__(self, database: Database, model: ModelProcess) -> None:
        self._database = database
        self._data_dir = database.path.parent
        self._model = model
        self._trouble: str | None = None
        with database.read() as sql:
            self._is_on = vectors.is_on(sql)
            waiting = vectors.count_waiting(sql) if self._is_on else 0
        if self._is_on:
            try:
                self._prepare(waiting)
            except ModelError as error:
                self._trouble = str(error)

    def _prepare(self, waiting: int) -> None:
        """The slow part. It comes before the search opens its view, which would delay erasure."""
        self._model.warm_up()
        if 0 < waiting <= _EMBEDDED_BY_A_SEARCH and not presence.find_daemon(self._data_dir):
            with suppress(VaultError):  # On a full disk they stay waiting, and the gaps say so.
                embedding.embed_waiting(self._database, self._model, unwatched)

    def _find(self, request: Find) -> list[Near]:
        try:
            return self._model.find(request)
        except ModelError as error:
            self._trouble = str(error)
            return []

    @property
    def finder(self) -> Finder | None:
        return self._find if self._is_on and not self._trouble else None

    def gaps(self, sql: apsw.Connection, grant: Grant = OWNER) -> list[str]:
        return gaps(sql, self._data_dir, self._trouble, grant=grant) if self._is_on else []
