"""What release c6cae01 misread is read again."""

import pytest

from memex.ingest import rereading
from memex.store import jobs
from memex.store.jobs import REREAD_KINDS
from memex.vault import syncing
from tests.support.documents import draw_text, encoded, pdf_bytes, zip_bytes
from tests.support.needs import eventually
from tests.support.program import files_holding
from tests.upgrades.test_open_release import released  # noqa: F401

LINK = "<< /Subtype /Link /Rect [0 0 9 9] /A << /S /URI /URI (https://inn.example/{}) >> >>"


def add(program, path, word, text="Book here"):
    """The release sees the text, and misses the word."""
    path.write_bytes(pdf_bytes([text], annotations=LINK.format(word)))
    return program.json("add", path)["id"]


def test_only_what_is_still_there_and_wanted(memex, released, tmp_path):  # noqa: F811
    words = ("larch", "gone", "swapped", "walrus", "masked")
    paths = {word: tmp_path / f"{number}.pdf" for number, word in enumerate(words)}
    ids = {word: add(released, paths[word], word) for word in words[:-1]}
    ids["masked"] = add(released, paths["masked"], "masked", "The locker is ZQ-4471")
    released.run("exclude", "--pattern", r"ZQ-\d+", "--yes")
    released.run("exclude", "--remove", "--pattern", r"ZQ-\d+")
    released.run("forget", ids.pop("walrus"), "--yes")
    paths["gone"].unlink()
    paths["swapped"].write_bytes(pdf_bytes(["A private matter"]))
    assert not released.found("larch")
    before = {word: memex.json("show", each)["asset"] for word, each in ids.items()}

    memex.run("sync", "files", status=None)
    after = {word: memex.json("show", each)["asset"] for word, each in ids.items()}
    assert memex.found("larch")
    old, new = before.pop("larch"), after.pop("larch")
    assert {name for name in old if old[name] != new[name]} <= {"content", "length"}
    assert after == before
    for word in ("walrus", "private matter", "ZQ-4471"):
        assert not files_holding(memex.data_dir, word)


def test_the_daemon_does_it_unasked(memex, released, tmp_path):  # noqa: F811
    cover, page = draw_text(["Cover"]), draw_text(["Moorings are free"])
    (fax := tmp_path / "a.tif").write_bytes(
        encoded(cover, "TIFF", save_all=True, append_images=[page])
    )
    item_id = released.json("add", fax)["id"]
    with memex.daemon():
        eventually(lambda: memex.found("moorings"))
    assert memex.json("show", item_id)["asset"]["status"] == "ready"


def test_other_formats_and_those_that_had_no_reader(memex, released, tmp_path):  # noqa: F811
    files = {
        "a.zip": zip_bytes({"notes.txt": "The mooring is free"}),
        "a.ics": b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Re\n gatta\nEND:VEVENT\nEND:VCALENDAR\n",
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
        released.run("add", tmp_path / name)
    memex.run("sync", "files", status=None)
    for word in ("mooring", "Regatta"):
        [found] = memex.found(word)
        assert word in found["content"] and found["status"] == "ready"


def test_adding_it_again_does_not_wait_for_its_turn(memex, released, tmp_path):  # noqa: F811
    item_id = add(released, tmp_path / "a.pdf", "larch")
    assert memex.json("add", tmp_path / "a.pdf")["id"] == item_id
    assert memex.found("larch")


@pytest.fixture
def saved(vault, tmp_path):
    def save(name, data):
        (tmp_path / name).write_bytes(data)
        return vault.get(vault.await_reading(vault.owner.save_file(tmp_path / name)).id)

    return save


def queued(vault):
    rereading.queue_outdated(vault.database)
    with vault.database.read() as sql:
        return sorted(jobs.waiting(sql, REREAD_KINDS))


def test_an_improvement_queues_its_own_files_and_the_unread_once(vault, saved, monkeypatch):
    pdf, unknown = saved("a.pdf", pdf_bytes(["Oars"])), saved("a.bin", bytes(range(32)) * 9)
    saved("a.txt", b"Sails")
    assert queued(vault) == []
    monkeypatch.setattr(rereading, "IMPROVEMENTS", (*rereading.IMPROVEMENTS, "*/pdf"))
    assert queued(vault) == [pdf.key, unknown.key]
    syncing.reread_outdated(vault.gate, lambda count: None)
    assert queued(vault) == []
    assert vault.get(pdf.id) == pdf


def test_an_excluded_file_is_not_opened(vault, saved, monkeypatch, tmp_path):
    saved("a.txt", b"Sails")
    vault.owner.add_rule("path", str(tmp_path / "a.txt"))
    monkeypatch.setattr(rereading, "IMPROVEMENTS", (*rereading.IMPROVEMENTS, "*"))
    monkeypatch.delattr(rereading, "hash_of")
    assert queued(vault)
    syncing.reread_outdated(vault.gate, lambda count: None)
    assert queued(vault) == []


def test_a_partial_file_is_read_again_when_it_is_added_again(vault, saved, tmp_path):
    saved("a.pdf", pdf_bytes([""]))
    saved("a.txt", b"Sails")
    again = (vault.owner.save_file(tmp_path / name) for name in ("a.pdf", "a.txt"))
    assert [each.outcome.queued for each in again] == [True, False]


def test_what_an_old_daemon_misreads_after_the_upgrade(memex, released, home):  # noqa: F811
    (home / "Downloads").mkdir()
    released.run("add", "Saved before the upgrade")
    with released.daemon():
        memex.run("add", "Saved after it")
        pdf = pdf_bytes(["Book here"], annotations=LINK.format("larch"))
        (home / "Downloads/a.pdf").write_bytes(pdf)
        eventually(lambda: memex.found("book here"))
    assert not memex.found("larch")
    memex.run("sync", "files", status=None)
    assert memex.found("larch")
