"""Apple Notes, read by scripting the app, which needs no Full Disk Access."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass

from memex.desktop.osascript import DATABASE_FIX, ask_notes
from memex.errors import SourceError, SourceUnavailable
from memex.sources.notes.changes import NoteChange, count_notes
from memex.sources.notes.listing import NAME, ListedNote, departures
from memex.text.words import comparable

NOTES_PER_CALL = 50

# A script can tell the trash only by its name, which follows the system's language.
_TRASH_NAMES = """
    Recently Deleted; Eliminado recientemente; Eliminados recientemente; Eliminadas recientemente;
    Recién eliminado; Suppressions récentes; Supprimés récemment; Supprimées récemment;
    Zuletzt gelöscht; Eliminati di recente; Eliminate di recente; Apagadas; Apagados recentemente;
    Apagadas recentemente; Recent verwijderd; Nylig slettet; Nyligt slettet; Senest slettet;
    Slettet for nylig; Senast raderade; Nyligen raderade; Äskettäin poistetut; Ostatnio usunięte;
    Nedávno smazané; Nedávno vymazané; Nemrég töröltek; Șterse recent; Nedavno obrisano;
    Eliminades fa poc; Недавно удаленные; Нещодавно видалені; Πρόσφατες διαγραφές;
    Πρόσφατα διαγραμμένα; Son Silinenler; נמחקו לאחרונה; المحذوفة مؤخرا; हाल ही में डिलीट किए गए;
    เพิ่งลบ; ที่ลบล่าสุด; Đã xóa gần đây; Baru Dihapus; Terbaru Dipadam; 最近删除; 最近刪除;
    最近削除した項目; 최근 삭제된 항목
"""


_TRASH = frozenset(map(comparable, _TRASH_NAMES.split(";")))


@dataclass(frozen=True)
class ScriptedNotes:
    may_launch: bool = True

    def read(self, known: Mapping[str, str]) -> Iterator[NoteChange]:
        notes = self._list()
        yield from (note.withdrawal() for note in notes if note.withdrawn)
        # A note that was read from the database has a fuller text; it stays until it is edited.
        changed = [
            note
            for note in notes
            if not note.withdrawn and known.get(note.id, "").partition("/")[0] != note.version
        ]
        # A note in no folder might be in the trash.
        wanted = {note.id: note for note in changed if note.folder}
        unread = len(changed)
        for answer in self._fetch(list(wanted), len(notes)):
            note = wanted[answer["id"]]
            unread -= 1
            if answer.get("locked"):
                yield note.withdrawal()
            elif (change := note.change(note.version, answer["text"])).record or note.id in known:
                yield change
        if unread:
            raise SourceError(
                f"{NAME} did not hand over {count_notes(unread)}; the others were read. "
                f"Sync again. {DATABASE_FIX}"
            )
        yield from departures(notes, known)

    def _list(self) -> list[ListedNote]:
        answer = ask_notes({"ask": "list", "mayLaunch": self.may_launch})
        if answer is None:
            raise SourceUnavailable(
                f"{NAME} is closed, and is read while it is open. Run `memex sync notes`. "
                + DATABASE_FIX
            )
        return [
            ListedNote(
                id=note["id"],
                title=note["title"],
                folder=next(iter(note["folders"]), ""),
                created=note["created"],
                modified=note["modified"],
                withdrawn=note["locked"]
                or any(comparable(name) in _TRASH for name in note["folders"]),
            )
            for note in answer
        ]

    def _fetch(self, ids: list[str], total: int) -> Iterator[dict[str, str]]:
        # Asking for all texts at once is far quicker for each note, but can time out.
        if len(ids) > max(NOTES_PER_CALL, total // 2):
            with suppress(SourceError):
                yield from ask_notes({"ask": "allTexts", "ids": ids})
                return
        for start in range(0, len(ids), NOTES_PER_CALL):
            yield from ask_notes({"ask": "texts", "ids": ids[start : start + NOTES_PER_CALL]})
