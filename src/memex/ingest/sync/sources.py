"""All the sources that can be caught up, behind one call. Each is imported when it is synced."""

import threading
from collections import defaultdict
from typing import TYPE_CHECKING, Literal, NamedTuple

from memex.advance import Advance
from memex.ingest.gate import Gate
from memex.ingest.sync.report import NAMES, Report, absent, keep_health_of
from memex.model import ItemType
from memex.settings import SOURCE_SWITCHES, Settings

if TYPE_CHECKING:
    from memex.sources.files import Folder

Syncable = Literal["history", "note", "screenshot", "download"]


class SyncRequest(NamedTuple):
    type: Syncable
    # How many old files to take from each folder; None is all.
    more: int | None = 0
    restore: bool = False
    # The user asked, so it may open the Notes app and wait for files to settle.
    asked: bool = True


def is_on(settings: Settings, item_type: ItemType) -> bool:
    return not settings.value_of(SOURCE_SWITCHES[item_type])


class Sources:
    """Lets one sync of a type run at a time in this process."""

    def __init__(self, gate: Gate) -> None:
        self.gate = gate
        self._locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def report_off(self, item_type: ItemType) -> Report:
        why = f"Switched off by {SOURCE_SWITCHES[item_type]}."
        return absent(self.gate.database, NAMES[item_type], item_type, "off", why)

    def folders(self, kind: Literal["screenshot", "download"]) -> list["Folder"]:
        from memex.ingest.sync import files
        from memex.sources.files import find_folders

        folders = find_folders(self.gate.settings, kind)
        current = [Report(files.folder_name(folder), kind) for folder in folders]
        keep_health_of(self.gate.database, kind, current)
        return folders

    def sync_folder(self, folder: "Folder", advance: Advance) -> Report:
        from memex.ingest.sync import files

        with self._locks[folder.kind]:
            return files.sync_folder(self.gate, folder, advance)

    def sync(self, request: SyncRequest, advance: Advance) -> list[Report]:
        from memex.ingest.sync import files, history, notes
        from memex.sources.history import find_profiles
        from memex.sources.notes import find_note_sources

        gate, settings, restore = self.gate, self.gate.settings, request.restore
        if not is_on(settings, request.type):
            return [self.report_off(request.type)]
        with self._locks[request.type]:
            if request.type == "history":
                return history.sync_history(gate, find_profiles(settings), advance, restore=restore)
            if request.type == "note":
                sources = find_note_sources(settings, may_launch=request.asked)
                return notes.sync_notes(gate, sources, advance, restore=restore)
            return [
                files.sync_folder(
                    gate, folder, advance, more=request.more, patient=True, restore=restore
                )
                for folder in self.folders(request.type)
            ]
