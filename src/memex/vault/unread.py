"""What a source that works has still not read: skipped subfolders, and notes that have changed."""

import stat
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import NamedTuple

import apsw

from memex import clock, presence
from memex.filters import Where, in_path
from memex.ingest.gate import Gate
from memex.model import TimeRange
from memex.settings import Settings
from memex.sources import SOURCES, source_of
from memex.store import controls, progress
from memex.store.progress import Health, State
from memex.text.display import counted_are, one_line

_MAX_NAMED, _NAME_CHARS = 3, 40


class Unread(NamedTuple):
    # The feed's name and its type.
    name: str
    type: str
    message: str
    # With no name, path or count.
    message_for_a_key: str


def unread(sql: apsw.Connection, gate: Gate, where: Where) -> list[Unread]:
    health = {row.name: row for row in progress.health(sql)}
    found = [*_subfolders(sql, health, where)]
    settings = gate.settings
    if settings.notes_dirs and where.admits_type("note") and source_of("note").is_on(settings):
        found += _notes(sql, gate, health, where.span or TimeRange())
    return found


def as_it_is_now(health: list[Health], settings: Settings) -> list[Health]:
    """With no daemon to watch them, folders come and go between syncs."""
    found = {row.name: row for row in health}
    for source in SOURCES:
        has_folders = source.folders_setting or (source.watcher and settings.notes_dirs)
        for feed in source.feeds(settings) if has_folders and source.is_on(settings) else ():
            if not ((row := found.get(feed.name)) and (place := feed.place())):
                continue
            folder, if_missing = place
            state: State
            if _is_missing(folder) and row.state == "ok":
                state, message = "failing", if_missing
            elif not _is_missing(folder) and row.message == if_missing:
                state, message = "ok", "It is there now. `memex sync` reads it."
            else:
                continue
            found[row.name] = row._replace(state=state, message=message, since=clock.now())
    return list(found.values())


def _is_missing(folder: Path) -> bool:
    """Not one that this program may not look at: the daemon has other permissions."""
    try:
        return not stat.S_ISDIR(folder.stat().st_mode)
    except OSError as error:
        return not isinstance(error, PermissionError)


def _subfolders(sql: apsw.Connection, health: dict[str, Health], where: Where) -> Iterator[Unread]:
    for name, row in health.items():
        if not (where.admits_type(row.type) and (left_out := progress.left_out(sql, name))):
            continue
        excluded = [rule.value for rule in controls.rules(sql) if rule.kind == "path"]
        told = [
            f'"{one_line(PurePath(path).name, _NAME_CHARS)}" ({reason})'
            for path, reason in left_out.items()
            if not any(in_path(path, each) for each in excluded)
        ]
        if told:
            named = ", ".join(told[:_MAX_NAMED]) + ("…" if told[_MAX_NAMED:] else ".")
            message = f"{counted_are(len(told), 'subfolder')} skipped: {named}"
            yield Unread(name, row.type, message, "Some subfolders are skipped.")


def _notes(
    sql: apsw.Connection, gate: Gate, health: dict[str, Health], asked: TimeRange
) -> Iterator[Unread]:
    from memex.sources.notes.find import NoteFeed, markdown_folders

    settings = gate.settings
    # A daemon reads a change within seconds, which spares each question a walk of the folder.
    is_watched = presence.find_daemon(settings.data_dir) and not presence.has_old_settings(settings)
    for feed in map(NoteFeed, markdown_folders(settings)):
        row = health.get(feed.name)
        if row and (row.state == "failing" or not asked.overlaps(TimeRange(row.last_success))):
            continue
        read = progress.cursor(sql, gate.database.digest(feed.key)).stamp
        if read and is_watched:
            continue
        if not read:
            message = "Not read yet. `memex sync notes` reads it."
        elif (stamp := feed.stamp()) is None:
            message = "Missing or unreadable now. `memex sync notes` says why."
        elif not read.startswith(stamp):
            message = "Changed since it was last read. `memex sync notes` reads it."
        else:
            continue
        yield Unread(feed.name, "note", message, "Some changes have not been read yet.")
