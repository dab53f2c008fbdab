import io
import os
import random
import shutil
import time

import pytest
from PIL import Image

from memex import clock
from memex.errors import NotFound
from memex.ingest import forgetting
from memex.ingest.forgetting import Selection
from memex.ingest.sync import files
from memex.ingest.sync.sources import SyncRequest
from tests.support.documents import LINE_PITCH, MARGIN, pdf_bytes, text_image
from tests.support.needs import eventually
from tests.support.vaults import OTHER_TOKEN, TOKEN, everything, found, traces


@pytest.fixture
def sync(vault, downloads, runner):
    """One pass over Downloads, with one worker for the whole test."""

    def run(read=True, **request):
        (report,) = vault.sources.sync(SyncRequest("download", **request), lambda count: None)
        while read and runner.run_one():
            pass
        return report

    run()
    return run


def test_a_file_through_its_life(vault, downloads, sync):
    (path := downloads / "plan.txt").write_text("Zanzibarite")
    assert sync().added == 1
    (first,) = found(vault, "zanzibarite")

    path.write_text("Second draft")
    assert sync().updated == 1
    assert not traces(vault, "zanzibarite")

    renamed = path.rename(downloads / "final.txt")
    sync()
    shutil.copy(renamed, downloads / "final (1).txt")
    sync()
    (item,) = everything(vault)
    assert (item.id, item.title, item.file_path) == (first.id, "final.txt", str(renamed))

    for path in downloads.iterdir():
        path.unlink()
    sync()
    renamed.write_text("Another file altogether")
    sync()
    assert [hit.id for hit in found(vault, "draft")] == [first.id]
    assert len(everything(vault)) == 2


def test_editing_one_of_two_copies_loses_neither_text(vault, downloads, sync):
    (first := downloads / "form.txt").write_text("Blank template")
    sync()
    second = shutil.copy(first, downloads / "form copy.txt")
    sync()
    first.write_text("Filled in")
    sync()
    assert [item.file_path for item in found(vault, "filled")] == [str(first)]
    assert [item.file_path for item in found(vault, "template")] == [str(second)]


def test_a_file_that_gives_its_name_to_another_keeps_its_item(vault, downloads, sync):
    (path := downloads / "plan.txt").write_text("badger")
    sync()
    (first,) = everything(vault)
    old = path.rename(downloads / "plan-old.txt")
    path.write_text("stoats")
    sync()
    held = {item.content: (item.id == first.id, item.file_path) for item in everything(vault)}
    assert held == {"badger": (True, str(old)), "stoats": (False, str(path))}


@pytest.mark.parametrize("seed", range(3))
def test_however_files_are_shuffled_each_is_found_where_it_is(vault, downloads, sync, seed):
    rng, paths = random.Random(seed), [downloads / f"{name}.txt" for name in "abcd"]
    for number in range(60):
        source, target = rng.sample(paths, 2)
        if not source.exists() or rng.random() < 0.3:
            source.write_text(f"word{number:03}")
            # A clock's tick can outlast several of these steps.
            os.utime(source, (number + 1e9, number + 1e9))
        else:
            rng.choice([os.replace, shutil.copy2, lambda path, _: path.unlink()])(source, target)
        if rng.random() < 0.3:
            sync()
            texts = {str(path): path.read_text() for path in paths if path.exists()}
            held = {item.content: item.file_path for item in everything(vault)}
            assert all(texts.get(held.get(text)) == text for text in texts.values()), number


def test_an_edit_keeps_its_item_beside_a_copy_that_is_kept_out(vault, downloads, sync):
    (path := downloads / "a.txt").write_text("zanzibarite")
    vault.owner.add_rule("path", str(downloads / "b.txt"))
    sync()
    (first,) = everything(vault)
    shutil.copy(path, downloads / "b.txt")
    sync()
    path.write_text("second draft")
    sync()
    assert [(item.id, item.content) for item in everything(vault)] == [(first.id, "second draft")]
    assert not traces(vault, "zanzibarite")


def test_a_title_outlasts_a_rename_and_an_edit_but_not_its_share(vault, downloads, sync):
    (path := downloads / "a.txt").write_text("twelve months")
    os.utime(path, (1e9, 1e9))
    sync()
    vault.owner.save_file(path, title="Zanzibarite")
    path = path.rename(downloads / "b.txt")
    sync()
    path.write_text("thirteen months")
    sync()
    (item,) = everything(vault)
    assert (item.title, item.metadata["fileName"]) == ("Zanzibarite", "b.txt")
    shared = [seen for seen in item.seen if seen.via == "shared"]
    forgetting.remove(vault.database, Selection({item.key: shared}))
    assert vault.get(item.id).title == "b.txt" and not traces(vault, "zanzibarite")


def test_a_forgotten_file_is_untouched_and_stays_out_until_it_is_added(vault, downloads, sync):
    (path := downloads / "plan.txt").write_text("Zanzibarite")
    sync()
    vault.forget([found(vault, "zanzibarite")[0].id])
    path = path.rename(downloads / "renamed.txt")
    sync(more=None)
    path.write_text(path.read_text() + ", edited")
    sync(more=None)
    assert everything(vault) == []
    assert vault.owner.save_file(path).ok


def test_what_arrives_during_a_pause_stays_out_even_when_renamed(vault, downloads, sync):
    vault.owner.pause()
    time.sleep(0.03)  # The file system's clock is coarser than ours.
    (path := downloads / "private.txt").write_text("Zanzibarite")
    vault.owner.resume()
    assert sync(more=None).skipped == 1
    time.sleep(0.03)
    path.rename(downloads / "renamed.txt")
    sync(more=None)
    assert everything(vault) == []


def test_the_first_start_takes_the_newest_and_more_can_be_asked_for(vault, downloads, monkeypatch):
    monkeypatch.setattr(files, "FIRST_START_FILES", 3)
    for number in range(8):
        (path := downloads / f"{number}.txt").write_text(f"file {number}")
        os.utime(path, (1e9 + number, 1e9 + number))
    for more, names in ((0, "765"), (0, "765"), (2, "76543"), (None, "76543210")):
        (report,) = vault.sources.sync(SyncRequest("download", more), lambda count: None)
        assert "".join(item.title[0] for item in everything(vault)) == names
        assert report.left == 8 - len(names)


def test_a_bad_file_stays_findable_by_name_and_costs_no_other(vault, downloads):
    (downloads / "broken.pdf").write_bytes(pdf_bytes(["text"])[:60])
    (downloads / "hollow.txt").touch()
    (downloads / "installer.bin").write_bytes(bytes(range(256)))
    (downloads / "good.pdf").write_bytes(pdf_bytes(["First page", "Herons on the second"]))
    (report,) = vault.sync("download")
    assert (report.added, report.unreadable, report.queued) == (4, 2, [])
    for name in ("broken", "hollow"):
        (item,) = found(vault, name)
        assert item.status == "failed"
        assert item.reason
    assert found(vault, "installer")
    assert vault.search("herons").hits[0].passages[0].page == 2


def test_stores_of_secrets_are_skipped_whole(vault, downloads, sync):
    export = "name,url,username,password\nBank,https://bank.example,ana,zanzibarite\n"
    (downloads / "export.csv").write_text(export)
    (downloads / "wide.csv").write_text(export, encoding="utf-16")
    (downloads / "prod.env").write_text("NAME=zanzibarite\n")
    sync()
    assert everything(vault) == []
    assert sum(vault.stats()["skipped"].values()) == 3
    assert not traces(vault, "zanzibarite")


def test_files_whose_names_differ_only_in_a_secret_stay_apart(vault, downloads, sync):
    for token, text in ((TOKEN, "herons"), (OTHER_TOKEN, "egrets")):
        (downloads / f"log {token}.txt").write_text(text)
        sync()
    assert sorted(item.content for item in everything(vault)) == ["egrets", "herons"]
    assert not traces(vault, TOKEN[4:])


def test_a_folder_that_vanishes_is_a_gap_and_removes_nothing(vault, downloads, sync):
    (downloads / "plan.txt").write_text("Herons")
    sync(read=False)
    shutil.rmtree(downloads)
    assert sync(read=False).state == "failing"
    assert "unreadable since" in vault.search("plan").gaps[0]
    assert found(vault, "plan")


def test_an_image_is_served_only_once_its_secrets_are_painted_out(vault, runner):
    original = text_image(["Deploy notes for the heron cluster", "password = Tr0ub4dor-x91Kq"])
    saved = vault.save_upload(original, "shot.png")
    with pytest.raises(NotFound):
        vault.picture(saved.id)
    runner.run_one()
    assert found(vault, "heron cluster")
    assert not traces(vault, "Tr0ub4dor")
    assert sum(vault.status()["redacted"].values()) == 1
    assert list(vault.assets.spool_dir.iterdir()) == []
    secret = (220, MARGIN + LINE_PITCH + 6, 360, MARGIN + LINE_PITCH + 24)
    before, after = (Image.open(io.BytesIO(png)) for png in (original, vault.picture(saved.id)))
    assert len(after.crop(secret).getcolors()) == 1 < len(before.crop(secret).getcolors())


def test_names_that_are_not_utf8_stay_apart(vault, downloads, sync):
    paths = [
        downloads / os.fsdecode(f"{name}.txt".encode("cp1251")) for name in ("акт", "чек", "иск")
    ]
    for path, text in zip(paths, ("herons", "egrets", "storks"), strict=True):
        path.write_text(text)
    assert sync().added == 3
    paths[0].write_text("plovers")
    shutil.copy(paths[1], downloads / "copy.txt")
    sync()
    assert {item.title: item.content for item in everything(vault)} == {
        r"\xe0\xea\xf2.txt": "plovers",
        r"\xf7\xe5\xea.txt": "egrets",
        r"\xe8\xf1\xea.txt": "storks",
    }
    rule = vault.owner.add_rule("path", str(paths[2]))
    assert [item.content for item in vault.owner.preview_rule(rule).examples] == ["storks"]


def test_a_growing_file_rests_and_gives_way(vault, downloads, sync, runner, monkeypatch):
    def append(word):
        with log.open("a") as file:
            file.write(f"{word}\n")

    (log := downloads / "app.log").write_text("request handled\n" * 10_000)
    monkeypatch.setattr(files, "_REST_PER_MB", clock.HOUR)
    sync(asked=False)
    append("herons")
    assert sync(asked=False).updated == 0
    assert sync().updated == 1
    append("egrets")
    later = clock.now() + clock.HOUR
    monkeypatch.setattr(clock, "now", lambda: later)
    (downloads / "plan.txt").write_text("storks")
    append("plovers")
    sync(asked=False, read=False)
    runner.run_one()
    assert (len(found(vault, "storks")), len(found(vault, "plovers"))) == (1, 0)
    runner.run_one()
    assert found(vault, "plovers")


def test_the_daemon_reads_a_rested_file_without_another_event(memex, vault, downloads):
    with memex.daemon():
        (log := downloads / "app.log").write_text("request handled\n" * 20_000)
        eventually(lambda: everything(vault))
        with log.open("a") as file:
            file.write("herons\n")
        eventually(lambda: found(vault, "herons"))
