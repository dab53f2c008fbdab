"""Going over every stored item again, after the secret rules or the analyser have changed.

The work is done in short transactions and remembers its place, so search keeps answering and an
interruption loses nothing.
"""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from urllib.parse import unquote

import apsw

from memex.advance import Advance
from memex.ingest import rereading
from memex.ingest.forgetting import bury
from memex.ingest.forms import identify
from memex.ingest.gate import Gate
from memex.ingest.identity import id_name, new_id
from memex.ingest.scrub import Scrubber
from memex.model import Item
from memex.privacy.secrets import RULES_VERSION, SecretFilter
from memex.store import brought, controls, items, listing, meta, names
from memex.store.database import Write
from memex.text.display import counted, label, one_line, window
from memex.text.words import ANALYSER_VERSION, FLAG

_BATCH_ITEMS = 300
_BATCH_CHARS = 300_000
_EXAMPLES = 10


class Backfill(NamedTuple):
    name: str
    # What a search should say while it is unfinished.
    description: str
    version: Callable[[apsw.Connection, Gate], str]
    work: Callable[[Gate, SecretFilter, Write, Item], None]


def _rules_version(sql: apsw.Connection, gate: Gate) -> str:
    return f"{RULES_VERSION}:{gate.database.digest(repr(controls.patterns(sql))).hex()}"


def _refusal(secrets: SecretFilter, item: Item) -> str | None:
    is_clip = item.type == "clipboard" and item.subtype == "text"
    return secrets.refusal(item.content) if is_clip else None


def _rescan(gate: Gate, secrets: SecretFilter, tx: Write, stored: Item) -> None:
    if stored.forced:
        return
    if kind := _refusal(secrets, stored):
        bury(tx, gate.database, stored)
        items.delete(tx, [stored.key])
        meta.count(tx.sql, {f"clipboard.skipped.secret: {kind}": 1})
        return
    item = replace(stored)
    scrubber = Scrubber(secrets, item)
    scrubber.run()
    runs = [
        scrubber.also(run._replace(title=item.title) if run.title == stored.title else run)
        for run in brought.load(tx.sql, item.key)
    ]
    if item.id and not scrubber.kinds:
        return
    brought.put(tx.sql, item.key, runs)
    if not item.id:
        item.id = new_id()
        names.give(tx.sql, item.key, [gate.database.digest(id_name(stored.id))])
    # So that the same thing, redacted on its way in from now on, is still this item.
    if name := identify(item).name:
        digest = gate.database.digest(name)
        if names.look_up(tx.sql, digest).item is None:
            names.give(tx.sql, item.key, [digest])
    if item.seen != stored.seen:
        items.remove_sightings(tx, item, stored.seen)
        items.add_sightings(tx, item, item.seen)
    if item.pictures and item.content != stored.content:
        items.set_pictures(tx, item.key, ())
        item.status, item.reason = "partial", "its picture showed a secret, and was removed"
    if scrubber.url_had_secret and item.status == "pending":
        items.end_job(tx, item.key)
        item.status, item.reason = "partial", "not fetched: the link holds a secret"
    gate.rewrite(tx, item, scrubber.kinds)


@dataclass
class PatternPreview:
    """What a new pattern would do to stored items. The examples show them redacted."""

    count: int = 0
    # Of those, the clips that are little else than a match, and would go whole.
    erased: int = 0
    examples: list[str] = field(default_factory=list)

    def describe(self) -> str:
        whole = f", erasing {counted(self.erased, 'clip')} whole" if self.erased else ""
        return f"Redact it in {counted(self.count, 'stored item')} for good{whole}?"


def _example(stored: Item, item: Item) -> str:
    if item.content == stored.content:
        return label(item)
    first_change = len(os.path.commonprefix([stored.content, item.content]))  # noqa: RUF071
    return one_line(window(item.content, first_change, 80), 80)


def preview_pattern(gate: Gate, pattern: str, advance: Advance) -> PatternPreview:
    secrets, preview, after = SecretFilter([pattern]), PatternPreview(), 0
    while True:
        with gate.database.read() as sql:
            keys = listing.keys_after(sql, after, _BATCH_ITEMS, _BATCH_CHARS)
            batch = [(items.load(sql, key), brought.load(sql, key)) for key in keys]
        if not keys:
            return preview
        for stored, runs in batch:
            if stored is None or stored.forced:
                continue
            scrubber = Scrubber(secrets, item := replace(stored))
            scrubber.run()
            for run in runs:
                scrubber.also(run)
            if scrubber.kinds:
                preview.count += 1
                preview.erased += bool(_refusal(secrets, stored))
                if len(preview.examples) < _EXAMPLES:
                    preview.examples.append(_example(stored, item))
        after = keys[-1]
        advance(len(keys))


def _analyser_version(sql: apsw.Connection, gate: Gate) -> str:
    return str(ANALYSER_VERSION)


def _reindex(gate: Gate, secrets: SecretFilter, tx: Write, item: Item) -> None:
    # The second analyser only adds flags, which few items have.
    is_step_two = (meta.get(tx.sql, "analyser_done"), ANALYSER_VERSION) == ("1", 2)
    fields = (item.content, item.title, item.summary, item.file_path, *item.metadata.values())
    texts = (unquote(item.url or ""), *(text for text in fields if isinstance(text, str)))
    if not is_step_two or any(re.search(FLAG, text) for text in texts):
        items.reindex(tx, item)


BACKFILLS = (
    Backfill("rules", "being checked against new secret rules", _rules_version, _rescan),
    Backfill("analyser", "being reindexed, so some may be missed", _analyser_version, _reindex),
)


def due_backfills(sql: apsw.Connection, gate: Gate) -> list[Backfill]:
    return [c for c in BACKFILLS if meta.get(sql, f"{c.name}_done") != c.version(sql, gate)]


def mark_new_vault(gate: Gate) -> None:
    """A vault with no items yet is up to date."""
    with gate.database.read() as sql:
        if meta.get(sql, f"{BACKFILLS[0].name}_done") is not None:
            return
    with gate.database.write() as tx:
        if not listing.keys_after(tx.sql, 0, 1, 1):
            rereading.mark_up_to_date(tx.sql)
            for backfill in BACKFILLS:
                meta.put(tx.sql, f"{backfill.name}_done", backfill.version(tx.sql, gate))


def _step(gate: Gate, backfill: Backfill) -> Sequence[int]:
    with gate.database.write() as tx:
        version, secrets = backfill.version(tx.sql, gate), gate.secrets()
        begun, _, place = (meta.get(tx.sql, f"{backfill.name}_place") or "").rpartition("@")
        after = int(place) if begun == version else 0
        keys = listing.keys_after(tx.sql, after, _BATCH_ITEMS, _BATCH_CHARS)
        for key in keys:
            if item := items.load(tx.sql, key):
                backfill.work(gate, secrets, tx, item)
        meta.put(tx.sql, f"{backfill.name}_place", f"{version}@{keys[-1]}" if keys else None)
        if not keys:
            meta.put(tx.sql, f"{backfill.name}_done", version)
    return keys


def run_backfills(gate: Gate, advance: Advance) -> None:
    with gate.database.read() as sql:
        backfills = due_backfills(sql, gate)
    for backfill in backfills:
        while keys := _step(gate, backfill):
            advance(len(keys))


def drop_stray_files(gate: Gate) -> None:
    """Remove the pictures and uploads that a crash left without an item or a job."""
    with gate.database.write() as tx:
        tx.assets.tidy(tx.sql)
