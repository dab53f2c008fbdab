"""Search by meaning: turning it on and off, and lending the model to a search."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import apsw

from memex import presence
from memex.advance import Advance, unwatched
from memex.errors import VaultError
from memex.ingest import embedding
from memex.meaning import files
from memex.meaning.files import ModelError
from memex.meaning.process import Find, ModelProcess, Near
from memex.model import Json
from memex.search.hybrid import Finder
from memex.store import vectors
from memex.store.database import Database
from memex.text.display import counted_are
from memex.vault.grants import OWNER, Grant

if TYPE_CHECKING:
    from memex.vault.vault import Vault

# With no daemon to do it, a search first embeds what waits, if that is no more than this.
_EMBEDDED_BY_A_SEARCH = 32
_WATCH_SECONDS = 0.3

# From a step's name and size to a function that takes each advance.
Progress = Callable[[str, int], AbstractContextManager[Advance]]


def _no_progress(step: str, total: int) -> AbstractContextManager[Advance]:
    return nullcontext(unwatched)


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
    if not (waiting := vectors.count_waiting(sql, grant.filter())):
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


def _count_waiting(database: Database) -> int:
    with database.read() as sql:
        return vectors.count_waiting(sql)


def _index(database: Database, model: ModelProcess, progress: Progress) -> None:
    waiting = _count_waiting(database)
    with progress("Indexing by meaning", waiting) as advance:
        while waiting and not embedding.embed_waiting(database, model, advance):
            time.sleep(_WATCH_SECONDS)
            before, waiting = waiting, _count_waiting(database)
            advance(max(before - waiting, 0))


def turn_on(
    vault: "Vault",
    model_folder: Path | None = None,
    *,
    announce: Callable[[str], None] = lambda message: None,
    progress: Progress = _no_progress,
) -> None:
    """Get the model unless it is there, index every passage, and wait. It resumes if run again."""
    vault.grant.require_owner()
    data_dir = vault.settings.data_dir
    files.require_libraries()
    folder = files.folder_in(data_dir)
    if lacking := files.lacking(folder):
        size = sum(file.size for file in lacking)
        verb = "Copying" if model_folder else "Downloading"
        announce(
            f"{verb} {files.NAME} ({size / 1e6:.0f} MB, {files.LICENCE}) "
            f"from {model_folder or files.hub_host()} into {folder}. Nothing of yours is sent."
        )
        with progress(f"{verb} the model", size) as advance:
            files.obtain(lacking, folder, model_folder, advance)
    with closing(ModelProcess(data_dir, background=True)) as model:
        model.warm_up()  # A model that cannot run must not be left turned on.
        with vault.database.write() as tx:
            vectors.turn_on(tx, files.REVISION)
        _index(vault.database, model, progress)


def turn_off(vault: "Vault", *, remove_model: bool = False) -> int:
    """Erase every vector, and return how many there were."""
    vault.grant.require_owner()
    with vault.database.write() as tx:
        erased = vectors.turn_off(tx)
    vault.model.close()
    if remove_model:
        files.remove(files.folder_in(vault.settings.data_dir))
    return erased


def status(vault: "Vault") -> Json:
    data_dir = vault.settings.data_dir
    with vault.database.read() as sql:
        is_on, indexed, waiting = vectors.is_on(sql), vectors.count(sql), vectors.count_waiting(sql)
    folder = files.folder_in(data_dir)
    return {
        "ok": True,
        "on": is_on,
        "model": files.NAME,
        "modelFolder": str(folder) if folder.is_dir() and any(folder.iterdir()) else None,
        "indexed": indexed,
        "waiting": waiting,
        "trouble": trouble_with_model(data_dir, thorough=True) if is_on else None,
    }
