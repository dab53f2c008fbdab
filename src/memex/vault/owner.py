"""What only the user can do: local files, controls, forgetting in bulk, import and export."""

import math
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Unpack

import apsw

from memex import clock, presence
from memex.advance import Advance, unwatched
from memex.errors import HoldsSecrets, InvalidInput, MemexError, NotFound
from memex.filters import Filters, Where, parse_kind
from memex.ingest import forgetting, upkeep
from memex.ingest.exclusions import make_rule, predicate_of
from memex.ingest.forgetting import Removal, Selection
from memex.ingest.gate import Gate
from memex.ingest.identity import id_name
from memex.ingest.importing import files, original
from memex.ingest.importing.files import ImportReport, Progress
from memex.ingest.upkeep import PatternPreview
from memex.model import Item, Json, Rule, RuleKind, Sighting, TimeRange, Upload
from memex.search.engine import having_every_word, titled_with_every_word
from memex.store import access, controls, items, listing, names
from memex.store.access import AccessLog
from memex.text.display import one_line, storable
from memex.text.times import parse_duration
from memex.vault import backup, export, syncing
from memex.vault.results import Saved

MAX_ACCESSES = access.MAX_ENTRIES
OAUTH_MARK, FORMER_MARK = access.OAUTH_MARK, access.FORMER_MARK
_PREVIEWED_ITEMS = 10
_SITES_OFFERED = 1000
_MAX_PAUSE = 3650 * clock.DAY


@dataclass
class Preview:
    """What `forget` would take. It takes exactly this, and what lands late in a chosen time."""

    doomed: Selection
    count: int
    examples: list[Item]
    # The filter that chose a stretch of time, if that is all that was chosen.
    where: Where | None = field(default=None, kw_only=True)


def _previews(sql: apsw.Connection, keys: Iterable[int]) -> list[Item]:
    return list(filter(None, (items.load(sql, key, chars=400, seen=1) for key in keys)))


class Owner:
    def __init__(self, gate: Gate, access_log: AccessLog) -> None:
        self._gate = gate
        self._database = gate.database
        self._data_dir = gate.settings.data_dir
        self._access = access_log

    def save_file(self, path: Path, *, force: bool = False, title: str | None = None) -> Saved:
        from memex.ingest.file_offers import offer_file, titled

        path = path.expanduser().absolute()
        if path.exists() and not path.is_file():
            raise InvalidInput(
                f"{path} is not a file. OMNICONTEXT_DOWNLOAD_DIRS takes folders, and "
                "OMNICONTEXT_NOTES_DIRS folders of Markdown notes."
            )
        try:
            offer = offer_file(path, "download", Sighting(clock.now(), "shared"), force=force)
        except HoldsSecrets as error:
            return Saved.of(self._gate.refuse_shared(error))
        except OSError as error:
            raise InvalidInput(f"Cannot read {path}: {error.strerror}.") from None
        return Saved.of(self._gate.save(titled(offer, title)))

    def _keys(self, sql: apsw.Connection, item_ids: Iterable[str]) -> Iterator[int]:
        """Of those that still exist, by themselves or merged into another."""
        for item_id in map(storable, item_ids):
            digest = self._database.digest(id_name(item_id))
            if key := items.key_of(sql, item_id) or names.look_up(sql, digest).item:
                yield key

    def _preview(self, doomed: Selection) -> Preview:
        with self._database.read() as sql:
            examples = _previews(sql, sorted(doomed.items, reverse=True)[:_PREVIEWED_ITEMS])
        for item in examples:
            # It is shown by the sightings that go, which may not be its latest.
            if going := doomed.items[item.key]:
                item.seen = sorted(going, key=lambda seen: -seen.at)
        return Preview(doomed, len(doomed.items), examples)

    def preview(
        self,
        *,
        query: str | None = None,
        domain: str | None = None,
        type: str | None = None,
        when: str | None = None,
        after: str | None = None,
        before: str | None = None,
        ids: Collection[str] = (),
        **filters: Unpack[Filters],
    ) -> Preview:
        """Everything given must hold. A type or a time takes only the sightings that match."""
        where = Where.from_arguments(type, when, after, before)
        others = Where.of(Where.from_arguments(site=domain), Where.from_arguments(**filters))
        if not (where or others or query or ids):
            raise InvalidInput("Say what to forget: ids, a query or a filter.")
        with self._database.read() as sql:
            worded = Selection()
            if query:
                worded.items |= titled_with_every_word(sql, query)
                worded.items |= dict.fromkeys(having_every_word(sql, query))
            if ids:
                named = Selection(dict.fromkeys(self._keys(sql, ids)))
                worded = worded.within(named) if query else named
        if where or others:
            among = worded.items if query or ids else None
            selection = forgetting.sightings_matching(
                self._database, Where.of(where, others), among=among
            )
            selection = selection.within(worded) if query or ids else selection
        else:
            selection = worded
        selection.blank = None if others or query or ids else forgetting.gap_for(where)
        return replace(self._preview(selection), where=where if selection.blank else None)

    def preview_pattern(self, pattern: str, advance: Advance = unwatched) -> PatternPreview:
        """What `add_rule` would do to stored items. Nothing is stored or changed."""
        return upkeep.preview_pattern(self._gate, make_rule("pattern", pattern).value, advance)

    def preview_rule(self, rule: Rule) -> Preview:
        """What is already stored that this rule would have kept out."""
        if rule.kind == "pattern":
            return self._preview(Selection())
        where = Where.of(predicate_of(rule))
        return self._preview(forgetting.sightings_matching(self._database, where))

    def seen(self, kind: RuleKind) -> list[str]:
        """The apps or the sites that a rule could name."""
        with self._database.read() as sql:
            if kind == "domain":
                hosts = listing.common_hosts(sql, _SITES_OFFERED)
                return list(dict.fromkeys(host.removeprefix("www.") for host in hosts))
            return listing.origins(sql) if kind == "app" else []

    def doubt_about(self, rule: Rule) -> str:
        """What to say of a rule that matches nothing stored, since it may be mistyped."""
        if rule.kind == "path":
            if "*" in rule.value or os.path.lexists(rule.value):
                return "No stored file matches it."
            return "There is no such file or folder, so check the spelling."
        seen = {name.lower(): name for name in self.seen(rule.kind)}
        near = [name for name in seen if rule.value in name] + get_close_matches(rule.value, seen)
        meant = ", ".join(one_line(seen[name], 60) for name in list(dict.fromkeys(near))[:3])
        doubt = f"It matches no {'app' if rule.kind == 'app' else 'site'} in the vault."
        return f"{doubt} Did you mean {meant}?" if meant else doubt

    def forget(self, preview: Preview, advance: Advance = unwatched) -> Removal:
        doomed = preview.doomed
        if preview.where is not None:
            doomed = forgetting.with_latecomers(self._database, doomed, preview.where)
        return forgetting.remove(self._database, doomed, advance)

    def purge(self, type: str | None = None, advance: Advance = unwatched) -> Removal:
        """Forget one type, or everything: then the TypeScript Memex's files go too."""
        if parse_kind(type):
            return self.forget(self.preview(type=type), advance)
        for path in original.leftovers(self._data_dir):
            try:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()
            except OSError as error:
                raise MemexError(f"Nothing was purged: {path} ({error.strerror}).") from None
        return forgetting.remove_everything(self._database)

    def pause(self, duration: str | None = None) -> TimeRange:
        now = clock.now()
        span = TimeRange(now, now + min(parse_duration(duration), _MAX_PAUSE) if duration else None)
        with self._database.write() as tx:
            controls.end_pause(tx.sql, now)
            controls.begin_pause(tx.sql, span)
        return span

    def resume(self) -> bool:
        """False if capture was not paused."""
        with self._database.write() as tx:
            now = clock.now()
            was_paused = controls.current_pause(tx.sql, now) is not None
            controls.end_pause(tx.sql, now)
        return was_paused

    def rules(self) -> list[Rule]:
        with self._database.read() as sql:
            return controls.rules(sql)

    def add_rule(self, kind: RuleKind, value: str, advance: Advance = unwatched) -> Rule:
        """A new secret pattern is applied to what is stored before this returns."""
        rule = make_rule(kind, value)
        with self._database.write() as tx:
            controls.add_rule(tx.sql, rule)
        if kind == "pattern":
            upkeep.run_backfills(self._gate, advance)
        return rule

    def remove_rule(self, kind: RuleKind, value: str) -> None:
        with self._database.write() as tx:
            # As it is listed, first: an earlier version may have stored what is now tidied.
            as_listed = controls.remove_rule(tx.sql, Rule(kind, storable(value)))
            if not (as_listed or controls.remove_rule(tx.sql, make_rule(kind, value))):
                raise NotFound(f"There is no such {kind} rule; `memex exclude` lists them.")
            tx.erased = True
        presence.wake_daemon(self._data_dir)

    def import_file(
        self, path: Path | Upload, progress: Progress = unwatched, *, restore: bool = False
    ) -> ImportReport:
        report = files.import_file(self._gate, path, progress, restore=restore)
        # The pictures of the TypeScript Memex wait unpainted, and unseen, until they are read.
        if report.counts.queued and not presence.find_daemon(self._data_dir):
            syncing.read_now(self._gate, report.counts.queued, unwatched, math.inf, ["pictures"])
        return report

    def leftovers(self) -> list[Path]:
        """The TypeScript Memex's files, which still hold everything that it ever captured."""
        return original.leftovers(self._data_dir)

    def has_new_original(self) -> bool:
        return bool(files.changed_originals(self._gate))

    def import_original(self, progress: Progress = unwatched) -> Iterator[str]:
        """Import the TypeScript Memex's vault if it is new or has changed, saying what happened."""
        for path, stamp in files.changed_originals(self._gate):
            try:
                report = files.import_original(self._gate, path, stamp, progress)
            except MemexError as error:
                yield f"The TypeScript Memex's {path.name} could not be imported: {error}"
            else:
                yield f"From the TypeScript Memex's {path.name}: {report.describe()}"
                yield from report.errors

    def export(self, advance: Advance = unwatched) -> Iterator[str]:
        """Every item as a line of JSON."""
        return export.lines(self._database, advance)

    def export_to(self, file: Path, advance: Advance = unwatched) -> int:
        """Returns how many items were written."""
        return export.write(self._database, file, advance)

    def backup(self, folder: Path) -> int:
        """Returns how many items the copy holds."""
        return backup.back_up(self._database, folder.expanduser().absolute())

    def previews(self, item_ids: Sequence[str]) -> list[Item]:
        """Those that still exist, each with enough of its text to name it."""
        with self._database.read() as sql:
            return _previews(sql, self._keys(sql, item_ids))

    def accesses(self, limit: int = 50, client: str | None = None) -> list[Json]:
        self._access.flush()
        with self._database.read() as sql:
            return [
                {
                    "at": clock.to_iso(entry.at),
                    "client": entry.client,
                    "former": former,
                    "action": entry.action,
                    "ids": ids,
                    "forgotten": len(entry.items) - len(ids),
                }
                for entry, ids, former in access.calls(sql, limit, client and storable(client))
            ]

    def callers(self) -> list[Json]:
        """Every client in the access log."""
        self._access.flush()
        with self._database.read() as sql:
            return [
                {"client": client, "former": former, "lastCall": clock.to_iso(at)}
                for client, former, at in access.last_calls(sql)
            ]
