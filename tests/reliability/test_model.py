"""Any order of events leaves the vault as a few dictionaries say, down to the bytes on disk."""

import json
import os
import shutil
import tempfile
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from memex import clock
from memex.errors import VaultError
from memex.ingest import forgetting
from memex.ingest.sync.sources import SyncRequest
from memex.settings import Settings
from memex.store import integrity
from memex.vault import Vault
from tests.support.history import MORNING, FirefoxHistory
from tests.support.vaults import copy, note, traces, visit

# Each thing has one word of its own, and no word is a part of another.
TEXTS = ("zaheron", "zbegret", "zcbittern")
PAGES = ("zdplover", "zecurlew")
NOTES = ("zfgodwit", "zgavocet")
MAX_AGE = 30 * clock.DAY
# A page whose title changes, and a Markdown note.
MAILBOX, TITLES, DIARY = "zhdunlin", ("ziknot", "zjruff", "zksnipe"), "zlstint"


@dataclass
class Thing:
    word: str
    seen: set = field(default_factory=set)
    is_clip: bool = False


class Model:
    def __init__(self):
        self.things = {}
        self.forgotten_at = {}
        self.expired = set()
        self.blanks = []
        self.titles = {}
        self.lost = defaultdict(set)

    def is_blank(self, at):
        return any(first <= at <= last for first, last in self.blanks)

    def meet(self, name, word, seen, *, is_clip=False):
        thing = self.things.setdefault(name, Thing(word, is_clip=is_clip))
        if max(seen) >= max(thing.seen, default=(0,)):
            thing.word = word
        thing.seen |= seen

    def offer_again(self, name, word, seen, *, is_clip=False):
        """From a sync or an import, which cannot bring back what was forgotten."""
        if name in (*NOTES, DIARY) and name in self.forgotten_at:
            return
        seen = seen - self.lost[name] if name in self.things else seen
        if seen := {(at, via) for at, via in seen if at > self.forgotten_at.get(name, 0)}:
            self.meet(name, word, seen, is_clip=is_clip)

    def forget(self, name, now):
        del self.things[name]
        self.forgotten_at[name] = now

    def forget_time(self, first, now):
        self.blanks.append((first, now))
        for name, thing in list(self.things.items()):
            lost = {(at, via) for at, via in thing.seen if at >= first}
            if lost == thing.seen:
                self.forget(name, now)
            elif lost:
                self.lost[name] |= lost
                thing.seen -= lost
                thing.is_clip |= all(via == "copied" for _, via in thing.seen)


class VaultMachine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder, self.now = Path(tempfile.mkdtemp()), MORNING
        self.clock = patch.object(clock, "now", lambda: self.now)
        self.clock.start()
        self.browser = FirefoxHistory(self.folder / "places.sqlite")
        (notes := self.folder / "notes").mkdir()
        self.settings = Settings(
            self.folder / "data", history_files=(self.browser.path,), notes_dirs=(notes,)
        )
        self.vault, self.model = Vault.open(self.settings), Model()
        self.is_paused, self.unsynced, self.exported = False, [], None
        self.words, self.on_disk = {*TEXTS, *PAGES, MAILBOX, DIARY}, set()
        self.waiting, self.diary, self.written_at = [], notes / "0.md", self.now
        self.diary.write_text(DIARY)
        os.utime(self.diary, ns=(self.now * 10**6,) * 2)
        self.move_the_diary()

    def teardown(self):
        self.vault.close()
        self.browser.close()
        self.clock.stop()
        shutil.rmtree(self.folder)

    def tick(self):
        self.now += clock.MINUTE
        return self.now

    def held(self):
        items = map(json.loads, self.vault.owner.export())
        return [(next(w for w in self.words if w in item["content"]), item) for item in items]

    @rule(text=st.sampled_from(TEXTS))
    def add(self, text):
        self.model.meet(text, text, {(self.tick(), "shared")})
        self.model.things[text].is_clip = False
        assert self.vault.save_text(text).ok

    @rule(text=st.sampled_from(TEXTS))
    def copy(self, text):
        copy(self.vault, text, self.tick())
        if not self.is_paused:
            self.model.meet(text, text, {(self.now, "copied")}, is_clip=True)

    @rule(name=st.sampled_from(NOTES))
    def edit(self, name):
        self.words.add(word := f"{name}{len(self.words)}x")
        note(self.vault, name, word, self.tick())
        if not self.is_paused:
            self.model.offer_again(name, word, {(self.now, "edited")})

    @rule(page=st.sampled_from(PAGES))
    def browse(self, page):
        self.browser.visit(f"https://birds.example/{page}", page, self.tick())
        if not self.is_paused:
            self.unsynced.append((page, self.now))

    @rule()
    def sync(self):
        self.tick()
        (report,) = self.vault.sources.sync(SyncRequest("history"), lambda count: None)
        assert report.state == "ok"
        while self.unsynced:
            page, at = self.unsynced.pop()
            if not self.model.is_blank(at):
                self.model.offer_again(page, page, {(at, "visited")})

    @rule(text=st.sampled_from(TEXTS))
    def copy_while_the_vault_is_busy(self, text):
        self.tick()
        if not self.is_paused:
            self.waiting.append((text, self.now))

    @precondition(lambda self: self.waiting and not self.is_paused)
    @rule()
    def save_a_waiting_copy(self):
        text, at = self.waiting.pop(0)
        copy(self.vault, text, at)
        if not self.model.is_blank(at) and at >= self.model.forgotten_at.get(text, 0):
            self.model.meet(text, text, {(at, "copied")}, is_clip=True)

    @rule(title=st.sampled_from(TITLES))
    def open_the_mailbox(self, title):
        visit(self.vault, f"https://mail.example/{MAILBOX}", title, self.tick())
        if not self.is_paused:
            self.model.meet(MAILBOX, MAILBOX, {(self.now, "visited")})
            self.model.titles[self.now] = title

    @rule()
    def move_the_diary(self):
        self.diary = self.diary.rename(self.diary.with_stem(str(self.tick())))
        self.vault.sources.sync(SyncRequest("note"), lambda count: None)
        self.model.offer_again(DIARY, DIARY, {(self.written_at, "edited")})

    @rule(minutes=st.sampled_from((1, 3, 15)))
    def forget_the_last(self, minutes):
        first = self.tick() - minutes * clock.MINUTE - clock.SECOND
        self.model.forget_time(first, self.now)
        self.vault.owner.forget(self.vault.owner.preview(after=clock.to_iso(first)))

    @rule(text=st.sampled_from(TEXTS))
    def forget_by_words_that_nothing_has(self, text):
        assert self.vault.owner.forget(self.vault.owner.preview(query=f"not {text}")).items == 0

    @rule()
    def preview_a_pattern(self):
        assert self.vault.owner.preview_pattern(r"z\w+").count == len(self.model.things)

    @rule()
    def restore_a_backup(self):
        self.vault.owner.backup(self.folder / "backup")
        shutil.rmtree(self.settings.data_dir)
        (self.folder / "backup").rename(self.settings.data_dir)
        with pytest.raises(VaultError, match="replaced"):
            self.vault.recent()
        self.vault = self.vault.reopened()

    @precondition(lambda self: self.model.things)
    @rule(data=st.data())
    def forget(self, data):
        name = data.draw(st.sampled_from(sorted(self.model.things)))
        item = dict(self.held())[self.model.things[name].word]
        self.model.forget(name, self.tick())
        assert self.vault.forget([item["id"]]) == (1, 0, True)

    @rule(days=st.sampled_from((1, 20, 40)))
    def expire(self, days):
        self.now += days * clock.DAY
        forgetting.expire(self.vault.database, self.settings)
        for name, thing in list(self.model.things.items()):
            copies = [at for at, via in thing.seen if via == "copied"]
            only_copied = thing.is_clip and len(copies) == len(thing.seen)
            if only_copied and max(copies) < self.now - MAX_AGE:
                self.model.forget(name, self.now)
            elif thing.is_clip and copies and max(copies) < self.now - MAX_AGE:
                self.model.expired |= {(at, "copied") for at in copies}
                thing.seen -= self.model.expired

    @rule()
    def pause_or_resume(self):
        self.tick()
        self.vault.owner.resume() if self.is_paused else self.vault.owner.pause()
        self.is_paused = not self.is_paused

    @rule()
    def restart(self):
        self.vault.close()
        self.vault = Vault.open(self.settings)

    @rule()
    def export(self):
        (self.folder / "export.jsonl").write_text("\n".join(self.vault.owner.export()))
        self.exported = [
            (name, thing.word, set(thing.seen), thing.is_clip)
            for name, thing in self.model.things.items()
        ]

    @precondition(lambda self: self.exported)
    @rule()
    def import_the_export(self):
        assert not self.vault.owner.import_file(self.folder / "export.jsonl").failed
        for name, word, seen, is_clip in self.exported:
            self.model.offer_again(name, word, seen - self.model.expired, is_clip=is_clip)

    @invariant()
    def agrees_with_the_model(self):
        held = [(w, {(s["at"], s["via"]) for s in item["seen"]}) for w, item in self.held()]
        wanted = {
            thing.word: {(clock.to_iso(at), via) for at, via in thing.seen}
            for thing in self.model.things.values()
        }
        assert (dict(held), len(held)) == (wanted, len(wanted))
        for word in self.words:
            hits = [h for h in self.vault.search(word, limit=20).hits if word in h.item.content]
            assert len(hits) == (word in wanted)
        mailbox = self.model.things.get(MAILBOX)
        titles = [self.model.titles[at] for at, _ in sorted(mailbox.seen if mailbox else ())]
        assert [item["metadata"]["title"] for w, item in self.held() if w == MAILBOX] == titles[-1:]
        clips = {name for name, thing in self.model.things.items() if thing.is_clip}
        assert {w for w, item in self.held() if item["type"] == "clipboard"} == clips
        for word in self.on_disk - {*wanted, *titles}:
            assert not traces(self.vault, word)
        self.on_disk = {*wanted, *titles}
        assert not integrity.problems(self.vault.database)


TestVault = VaultMachine.TestCase
TestVault.settings = settings(
    max_examples=int(os.environ.get("MEMEX_MODEL_RUNS", "10")),
    stateful_step_count=30,
    deadline=None,
    derandomize=True,
    database=None,
)
