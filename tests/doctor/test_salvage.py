import random
import shutil
from contextlib import closing
from pathlib import Path

import apsw
import pytest

from memex import clock
from memex.ingest.offers import Arrival, Offer
from memex.model import Record, Sighting
from memex.settings import Settings
from memex.store.integrity import problems
from memex.vault import Vault
from tests.doctor.conftest import ITEMS, fill

PAGE = 4096


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    with Vault.open(Settings(folder, fetch_links=False)) as vault:
        fill(vault)
        return folder, list(vault.owner.export())


@pytest.fixture
def file(sound, memex):
    shutil.copytree(sound[0], memex.data_dir)
    return memex.data_dir / "memex.db"


def pages_of(file, table, kind="leaf"):
    with closing(apsw.Connection(str(file))) as sql:
        query = "SELECT pageno FROM dbstat WHERE name = ? AND pagetype = ?"
        return [number for (number,) in sql.execute(query, (table, kind))]


def overwrite(file, pages, data=b"\xfe" * PAGE):
    with file.open("r+b") as opened:
        for number in pages:
            opened.seek((number - 1) * PAGE)
            opened.write(data)


@pytest.fixture
def salvage(cli, memex):
    """The reply and the new vault, which must be sound, with the damaged one untouched."""
    opened = []

    def run():
        before = {path: path.read_bytes() for path in memex.data_dir.rglob("*.*")}
        reply = cli("doctor", "--salvage", "--json")
        assert {path: path.read_bytes() for path in memex.data_dir.rglob("*.*")} == before
        assert not list(memex.data_dir.parent.glob(".memex-*"))
        opened.append(vault := Vault.open(Settings(Path(reply["folder"]), fetch_links=False)))
        assert problems(vault.database) == [] and vault.stats()["total"] == reply["items"]
        return reply, vault

    yield run
    for vault in opened:
        vault.close()


def test_with_only_the_index_damaged_nothing_is_lost(file, sound, salvage):
    (file.parent / ".env").write_text("OMNICONTEXT_NO_CLIPBOARD=1\n")
    overwrite(file, pages_of(file, "postings_data") + pages_of(file, "passages"))
    reply, vault = salvage()
    exported = [line.replace(reply["folder"], str(sound[0])) for line in vault.owner.export()]
    assert exported == sound[1] and not reply["losses"]
    assert vault.search("東京").hits and not vault.status()["gaps"]
    assert vault.assets.picture(1).read_bytes() == b"preview"
    assert [rule.value for rule in vault.owner.rules()] == ["private.example"]
    assert "NO_CLIPBOARD" in vault.settings.env_file.read_text()
    assert vault.settings.data_dir.stat().st_mode & 0o077 == 0
    seen = Sighting(clock.now() - clock.DAY, "shared")
    forgotten = Record("note", "Entry number5 about quokka habits. " * 46, [seen])
    assert vault.gate.admit([Offer(forgotten)], Arrival.SYNCED)[0].verdict == "forgotten"


@pytest.mark.parametrize("length", [100, PAGE])
@pytest.mark.parametrize("compacted", [False, True])
def test_a_destroyed_first_page_is_rebuilt(file, salvage, length, compacted):
    if compacted:
        with closing(apsw.Connection(str(file))) as sql:
            sql.execute("VACUUM")
    overwrite(file, [1], b"\xfe" * length)
    reply, _ = salvage()
    assert (reply["items"], reply["losses"]) == (ITEMS, [])


@pytest.mark.parametrize(
    ("table", "told"),
    [
        ("texts", "without their text"),
        ("items", "without their title"),
        ("sightings", "only their first date"),
        ("names", "may bring back forgotten"),
        ("meta", "may bring back forgotten"),
        ("rules", "rules were lost"),
    ],
)
def test_a_lost_page_costs_only_what_it_held_and_is_told(file, salvage, table, told):
    pages = pages_of(file, table)
    overwrite(file, [pages[len(pages) // 2]])
    reply, vault = salvage()
    assert reply["items"] == ITEMS and told in " ".join(reply["losses"])
    assert vault.search("number299").hits


def test_a_file_cut_short_gives_its_beginning(file, salvage):
    with file.open("r+b") as opened:
        opened.truncate(pages_of(file, "texts")[-3] * PAGE + 77)
    reply, vault = salvage()
    assert reply["losses"] and vault.search("number1").hits


@pytest.mark.parametrize("seed", range(2))
def test_scattered_damage_still_gives_a_sound_vault(file, salvage, seed):
    data, chance = bytearray(file.read_bytes()), random.Random(seed)
    for _ in range(150):
        data[chance.randrange(len(data))] = chance.randrange(256)
    file.write_bytes(data)
    reply, vault = salvage()
    assert len(list(vault.owner.export())) == reply["items"] > ITEMS / 2


def test_what_only_the_wal_holds_is_saved(cli, vault, memex, tmp_path):
    vault.save_text("not checkpointed yet")
    assert memex.json("doctor", "--salvage", tmp_path / "new")["items"] == 1


def test_nothing_is_overwritten_and_no_empty_success_is_claimed(cli, file, tmp_path):
    assert "not an empty folder" in cli("doctor", "--salvage", tmp_path, status=1)
    assert "outside" in cli("doctor", "--salvage", file.parent / "inner", status=1)
    file.write_bytes(b"\xfe" * 9 * PAGE)
    assert "Nothing in the vault is readable" in cli("doctor", "--salvage", status=1)
    assert [path.name for path in tmp_path.iterdir()] == ["data"]
