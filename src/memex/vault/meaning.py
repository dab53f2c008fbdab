"""Search by meaning: turning it on and off."""

import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from memex import presence
from memex.advance import Advance, Progress, Stopped, _no_progress
from memex.errors import MemexError
from memex.ingest import embedding
from memex.meaning import files
from memex.meaning.process import ModelProcess
from memex.model import Json
from memex.store import vectors
from memex.store.database import Database
from memex.vault.lookup import trouble_with_model
from memex.vault.vault import Vault

_WATCH_SECONDS = 0.3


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
    vault: Vault,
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


def ask_for(vault: Vault) -> None:
    """Leaves turning it on to the daemon. The request is in the vault, so it outlasts a restart."""
    vault.grant.require_owner()
    files.require_libraries()
    with vault.database.write() as tx:
        vectors.ask_for(tx)
    presence.wake_daemon(vault.settings.data_dir)


def turn_on_if_asked(vault: Vault, model: ModelProcess, advance: Advance) -> None:
    """The daemon's side of `ask_for`. Turning it off meanwhile ends the download."""
    database, folder = vault.database, files.folder_in(vault.settings.data_dir)

    def is_asked_for() -> bool:
        with database.read() as sql:
            return vectors.is_asked_for(sql)

    def go_on(amount: int) -> None:
        advance(amount)
        if not is_asked_for():
            raise Stopped

    if not is_asked_for():
        return
    failure = None
    try:
        files.obtain(files.lacking(folder), folder, None, go_on)
        model.warm_up()
    except Stopped:
        return
    except MemexError as error:
        advance(0)  # Being stopped is no failure: the next start goes on.
        failure = str(error)
    with database.write() as tx:
        if not vectors.is_asked_for(tx.sql):
            return
        if failure:
            vectors.end_asking(tx, failure)
        else:
            vectors.turn_on(tx, files.REVISION)


def turn_off(vault: Vault, *, remove_model: bool = False) -> int:
    """Erase every vector, and return how many there were."""
    vault.grant.require_owner()
    with vault.database.write() as tx:
        erased = vectors.turn_off(tx)
    vault.model.close()
    if remove_model:
        files.remove(files.folder_in(vault.settings.data_dir))
    return erased


def overview(vault: Vault) -> Json:
    """`status` without hashing the model, and with what turning it on takes."""
    folder = files.folder_in(vault.settings.data_dir)
    to_fetch = sum(file.size for file in files.lacking(folder, thorough=False))
    answer = status(vault, thorough=False) | {
        "licence": files.LICENCE,
        "bytes": (size := sum(file.size for file in files.FILES)),
        "bytesHeld": min(size, size - to_fetch + files.bytes_on_their_way(folder)),
    }
    try:
        files.require_libraries()
        return answer | {"host": files.hub_host() if to_fetch else None}
    except files.ModelError as error:
        return answer | {"obstacle": str(error)}


def status(vault: Vault, *, thorough: bool = True) -> Json:
    data_dir = vault.settings.data_dir
    with vault.database.read() as sql:
        is_on, indexed, waiting = vectors.is_on(sql), vectors.count(sql), vectors.count_waiting(sql)
        is_asked_for, failure = vectors.is_asked_for(sql), vectors.last_failure(sql)
    folder = files.folder_in(data_dir)
    return {
        "ok": True,
        "on": is_on,
        "model": files.NAME,
        "modelFolder": str(folder) if folder.is_dir() and any(folder.iterdir()) else None,
        "indexed": indexed,
        "waiting": waiting,
        "erasurePending": vault.database.erasure_owed(),
        "trouble": trouble_with_model(data_dir, thorough=thorough) if is_on else None,
        "starting": is_asked_for,
        "failure": failure,
    }
