import os
import sys
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from memex.desktop import attributes
from memex.errors import SourceError, SourceUnavailable
from memex.sources.files import Folder, listing, scan


@pytest.fixture
def after(monkeypatch):
    """Scan as if so many seconds had passed since the last change in the folder."""

    def scan_after(seconds, folder):
        changed = max(path.lstat().st_ctime for path in [folder.path, *folder.path.rglob("*")])
        monkeypatch.setattr(listing, "time", SimpleNamespace(time=lambda: changed + seconds))
        return scan(folder)

    return scan_after


def names(found):
    return {file.path.name for file in found.files}


def test_a_file_is_listed_once_it_has_settled(downloads, put, after):
    path = put("report.pdf")
    early = after(0.1, downloads)
    assert (early.files, early.unsettled) == ([], True)
    found = after(1, downloads)
    assert [(file.path, file.size) for file in found.files] == [(path, 7)]
    assert not found.unsettled


def test_the_stamp_follows_edits_and_not_renames(downloads, put, after):
    path = put("a.txt")
    stamp = after(1, downloads).files[0].stamp
    path.rename(path.with_name("b.txt"))
    assert after(1, downloads).files[0].stamp == stamp
    put("b.txt", data=b"other content")
    assert after(1, downloads).files[0].stamp != stamp


def test_the_latest_arrival_comes_first_whatever_its_date(downloads, put, after):
    for name, modified in (("future", 4e9), ("plain", None), ("old", 1e9)):
        time.sleep(0.02)
        os.utime(put(name), modified and (modified, modified))
    files = after(1, downloads).files
    assert [file.path.name for file in files] == ["old", "plain", "future"]
    assert files[0].modified_at == 10**12 < files[0].arrived_at


def test_only_complete_regular_files_are_listed(downloads, put, after, tmp_path):
    put("kept.pdf", "a.zip.crdownload", "b.PART", "c.pdf.download/c.pdf", "d.iso", "d.iso.aria2")
    put(".DS_Store", "~$report.docx", ".~lock.a.odt#", ".cache/x", ".e.pdf.icloud", "X.app/Info")
    put("old.pdf", "old.pdf.part", "new.tar.gz", "new.x3Fq9_aZ.tar.gz.part", data=b"")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.txt").write_text("private")
    (downloads.path / "folder link").symlink_to(tmp_path / "outside")
    (downloads.path / "file link").symlink_to(tmp_path / "outside/private.txt")
    os.mkfifo(downloads.path / "pipe")
    found = after(3, downloads)
    assert (names(found), found.unsettled) == ({"kept.pdf"}, False)
    assert found.skipped == {
        "partial download": 9,
        "hidden": 4,
        "cloud placeholder": 1,
        "app or bundle": 1,
        "link": 2,
        "not a file": 1,
    }


def test_an_empty_file_is_listed_once_it_has_stayed_empty(downloads, put, after):
    put("empty.pdf", "another.pdf.part", data=b"")
    assert after(1, downloads).unsettled
    assert names(after(3, downloads)) == {"empty.pdf"}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells who is writing")
def test_a_stalled_writer_is_waited_for_but_not_for_ever(downloads, put, after):
    with put("slow.csv").open("ab"):
        found = after(10, downloads)
        assert (found.files, found.unsettled) == ([], True)
        assert names(after(100, downloads)) == {"slow.csv"}
    assert names(after(10, downloads)) == {"slow.csv"}


def test_a_dataless_file_is_a_cloud_placeholder(put):
    assert attributes.is_cloud_placeholder(SimpleNamespace(st_flags=0x40000020))
    assert not attributes.is_cloud_placeholder(put("here.pdf").stat())


def test_small_subfolders_are_listed_and_trees_are_not(downloads, put, after):
    put("trip/ticket.pdf", "trip/hotel/booking.pdf", "trip/a/b/c/deep.pdf")
    put("tool/main/README.md", "tool/main/Cargo.toml")
    put(*(f"dump/{number % 7}/{number}.txt" for number in range(300)))
    found = after(3, downloads)
    assert names(found) == {"ticket.pdf", "booking.pdf"}
    assert found.skipped == {"source tree": 1, "large subfolder": 1, "too deep": 1}
    assert not any("dump" in path for path in listing.Survey(downloads).directories)


def test_a_large_tree_is_not_walked(downloads, put, monkeypatch):
    put(*(f"dump/{number}/file.txt" for number in range(250)))
    opened, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: opened.append(path) or scandir(path))
    assert scan(downloads).skipped == {"large subfolder": 1}
    assert len(opened) == 2


def test_the_first_files_of_an_archive_wait_for_the_rest(downloads, put, after):
    put("archive/first.txt")
    found = after(1, downloads)
    assert (found.files, found.unsettled) == ([], True)


def test_which_images_are_screenshots(downloads, put, after, monkeypatch):
    shots = {
        "Screenshot 2026-05-12 at 4.42.48\u202fPM.png",
        "Capture d’e\u0301cran 2026-05-12 à 16.42.48.png",
        "Sni\u0301mek obrazovky 2026-05-12 v\u00a016.42.48.png",
        "スクリーンショット 2026-05-12 16.42.48.JPG",
        "截屏2026-05-12 16.42.48.png",
        "Ekrano kopija 2026-05-12 16-42-48.png",
        "SCR-20260512-abcd.png",
        "20260512_16h42m48s_grim.png",
        "renamed.png",
    }
    others = {"holiday.png", "IMG_0042.HEIC", "WhatsApp Image 2026-05-12 at 16.42.48.jpeg"}
    put(*shots, *others, ".Screenshot 2026.png", "Screenshot tips.txt", "tidy/Screenshot.png")
    marked = ("renamed.png", "com.apple.metadata:kMDItemIsScreenCapture")
    monkeypatch.setattr(
        attributes, "read_attribute", lambda path, name: {marked: b"1"}.get((path.name, name))
    )
    desktop = Folder(downloads.path, "screenshot", screenshots_only=True)
    assert names(after(3, desktop)) == shots
    dedicated = replace(desktop, screenshots_only=False)
    assert names(after(3, dedicated)) == shots | others | {"Screenshot.png"}


def test_a_missing_folder_names_the_setting(tmp_path):
    with pytest.raises(SourceUnavailable, match="OMNICONTEXT_SCREENSHOT_DIRS"):
        scan(Folder(tmp_path / "none", "screenshot"))


def test_a_denied_folder_names_the_fix(downloads, monkeypatch):
    def deny(path):  # a folder's mode does not stop root
        raise PermissionError

    monkeypatch.setattr(os, "scandir", deny)
    monkeypatch.setattr("memex.desktop.folders.on_macos", lambda: True)
    with pytest.raises(SourceError, match="Files & Folders") as caught:
        scan(downloads)
    assert not isinstance(caught.value, SourceUnavailable)
