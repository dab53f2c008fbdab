"""After forgetting, no file of the data folder has the text."""

import random
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from memex.ingest.offers import Arrival, Offer
from memex.model import Picture, Record, Sighting
from memex.vault import Vault
from tests.support.encryption import plaintext
from tests.support.needs import eventually
from tests.support.vaults import copy, everything, found, note, traces, visit

HOLDER = """
import pathlib, sys
from memex.settings import vault_key
from memex.store.opening import connect
path = pathlib.Path(sys.argv[1])
sql = connect(path, 5, key=vault_key(path.parent))
sql.execute(sys.argv[2] + "SELECT count(*) FROM items").fetchall()
print(flush=True)
sys.stdin.readline()
sql.execute("ROLLBACK")
sys.stdin.read()
"""


@contextmanager
def another_process(vault, *, reading):
    """It has the vault open. Calling what this gives ends its read, but not the process."""
    command = [sys.executable, "-c", HOLDER, vault.database.path, "BEGIN;" * reading]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as it:
        it.stdout.readline()
        try:
            yield lambda: it.stdin.write(b"\n")
        finally:
            it.kill()


WAYS = {
    "id": lambda vault, item_id: vault.forget([item_id]),
    "query": lambda vault, _: vault.owner.forget(vault.owner.preview(query="Zanzibarite")),
    "domain": lambda vault, _: vault.owner.forget(vault.owner.preview(domain="quokkaland.example")),
    "time": lambda vault, _: vault.owner.forget(vault.owner.preview(when="the last 15 minutes")),
    "type": lambda vault, _: vault.owner.purge("history"),
    "purge": lambda vault, _: vault.owner.purge(),
}


@pytest.mark.parametrize("way", WAYS)
def test_no_byte_is_left_while_another_process_has_the_vault_open(vault, way):
    note(vault, "n1", "An old note", at=1000)
    page = visit(vault, "https://quokkaland.example/wombatry", "Zanzibarite Тушканчик")
    with another_process(vault, reading=False):
        assert traces(vault, "zanzibarite")
        assert WAYS[way](vault, page.id).erased
        for text in ("zanzibarite", "etirabiznaz", "quokkaland", "wombatry", "ушканчик", page.id):
            assert not traces(vault, text)
    assert len(everything(vault)) == (way != "purge")


def test_a_reader_that_delays_erasure_is_told_of_and_outwaited(vault):
    clip = copy(vault, "Zanzibarite")
    with another_process(vault, reading=True) as end_the_read:
        removal = vault.forget([clip.id])
        assert not removal.erased
        assert "not erased yet" in removal.describe()
        assert vault.status()["erasurePending"]
        assert not found(vault, "zanzibarite")
        end_the_read()
        eventually(lambda: not vault.status()["erasurePending"])
        assert not traces(vault, "zanzibarite")


def test_the_next_program_finishes_an_erasure_that_was_left(vault, memex):
    clip = copy(vault, "Zanzibarite")
    with another_process(vault, reading=True):
        assert memex.json("forget", clip.id, "--yes")["erased"] is False
    assert traces(vault, "zanzibarite")
    with Vault.open(vault.settings):
        assert not traces(vault, "zanzibarite")


def test_an_edit_erases_the_text_that_it_replaces(vault):
    note(vault, "n1", "Plans\nZanzibarite " + "filler " * 3000, at=1000)
    note(vault, "n1", "Plans\nSomething else", at=2000)
    assert not traces(vault, "zanzibarite")


def test_pictures_uploads_and_jobs_go_with_their_item(vault):
    record = Record("screenshot", "A chart", [Sighting(1, "captured")])
    picture = Picture(b"preview zanzibarite", b"thumbnail zanzibarite")
    (shot,) = vault.gate.admit([Offer(record, pictures=[picture])], Arrival.ASKED)
    upload = vault.save_upload(b"waiting zanzibarite", "later.txt")
    assert len(traces(vault, "zanzibarite")) == 3
    vault.forget([shot.id, upload.id])
    assert not traces(vault, "zanzibarite")
    assert vault.stats()["waiting"] == 0


@pytest.mark.parametrize("seed", [1, 5])
def test_nothing_is_left_after_churn_that_splits_and_merges_pages(vault, seed, tmp_path):
    rng = random.Random(seed)
    living, dead = {}, set()
    for step in range(1, 13):
        texts = {
            name: ["zq" + "".join(rng.choices("bcdfghkl", k=10)) for _ in range(rng.randint(1, 30))]
            for name in (f"n{number}" for number in rng.sample(range(400), 100))
        }
        seen = [Sighting(step, "edited")]
        offers = [
            Offer(Record("note", " and ".join(words), seen, metadata={"noteId": name}))
            for name, words in texts.items()
        ]
        outcomes = dict(zip(texts, vault.gate.admit(offers, Arrival.SYNCED), strict=True))
        stored = [name for name, outcome in outcomes.items() if outcome.id]
        for name in stored:
            dead.update(living.get(name, ()))
            living[name] = texts[name]
        vault.forget([outcomes[name].id for name in stored[:20]])
        for name in stored[:20]:
            dead.update(living.pop(name))
    copies = shutil.copytree(vault.settings.data_dir, tmp_path / "copy")
    files = b" ".join(plaintext(path, vault.database.key) for path in copies.iterdir())
    listed = b" ".join(re.findall(rb"zq[b-l]{10}", files))
    alive = set().union(*living.values())
    assert len(dead) > 5000
    assert set(listed.decode().split()) & (dead | alive) == alive
