"""Each test scans only when told to, so a file shows up only if the watch noticed it."""

import os
import shutil
import sys
import threading
import time
from contextlib import ExitStack

import pytest

from memex.errors import SourceError
from memex.sources.files import Folder, listing, scan, watch_folders, watching
from tests.support.needs import eventually


class Watcher:
    def __init__(self, folders):
        self.stop = threading.Event()
        self.scans = []
        self.thread = threading.Thread(target=self._run, args=[folders], daemon=True)
        self.thread.start()
        eventually(lambda: len(self.scans) >= len(folders))

    def sees(self, sizes):
        eventually(lambda: self.scans[-1] == sizes)

    def rest(self):
        """Wait until the scans have stopped, and give their number."""
        count = None
        while count != (count := len(self.scans)):
            time.sleep(0.5)
        return count

    def _run(self, folders):
        for folder in watch_folders(folders, self.stop):
            try:
                self.scans.append({file.path.name: file.size for file in scan(folder).files})
            except SourceError:
                self.scans.append(None)


@pytest.fixture
def watch(monkeypatch):
    monkeypatch.setattr(listing, "SETTLE", 0.1)
    monkeypatch.setattr(listing, "SETTLE_SUBFOLDER", 0.1)
    monkeypatch.setattr(watching, "IDLE_STEP", 0.02)
    monkeypatch.setattr(watching, "PRESENCE_CHECK", 0.1)
    with ExitStack() as cleanup:

        def start(*folders):
            watcher = Watcher(folders)
            cleanup.callback(watcher.thread.join)
            cleanup.callback(watcher.stop.set)
            return watcher

        yield start


def test_catching_up_arrivals_and_edits(downloads, put, watch):
    put("before.txt")
    watcher = watch(downloads)
    watcher.sees({"before.txt": 7})
    put("trip/hotel/booking.txt")
    watcher.sees({"before.txt": 7, "booking.txt": 7})
    watcher.rest()
    put("trip/hotel/booking.txt", data=b"new")
    watcher.sees({"before.txt": 7, "booking.txt": 3})


def test_a_firefox_download_shows_up_only_when_whole(downloads, put, watch):
    watcher = watch(downloads)
    final, partial = put("a.pdf", data=b""), put("a.x3Fq9_aZ.pdf.part")
    scans = watcher.rest()
    put(partial.name, data=b"more content")
    assert watcher.rest() == scans
    partial.replace(final)
    watcher.sees({"a.pdf": 12})
    assert all(sizes in ({}, {"a.pdf": 12}) for sizes in watcher.scans)


def test_a_folder_that_comes_goes_and_returns(downloads, put, watch):
    downloads.path.rmdir()
    watcher = watch(downloads)
    watcher.sees(None)
    put("a.txt")
    watcher.sees({"a.txt": 7})
    downloads.path.rename(downloads.path.with_name("moved"))
    watcher.sees(None)
    put("b.txt")
    watcher.sees({"b.txt": 7})
    shutil.rmtree(downloads.path)
    put("c.txt")
    watcher.sees({"c.txt": 7})
    watcher.rest()
    put("c.txt", data=b"new")
    watcher.sees({"c.txt": 3})


def test_a_folder_that_is_itself_a_link(downloads, put, watch, tmp_path):
    (tmp_path / "link").symlink_to(downloads.path)
    put("a.txt")
    watcher = watch(Folder(tmp_path / "link", "download"))
    watcher.rest()
    put("a.txt", data=b"new")
    watcher.sees({"a.txt": 3})


@pytest.mark.skipif(sys.platform != "linux", reason="macOS refuses such names")
def test_a_name_that_is_not_utf8_does_not_end_the_watch(downloads, put, watch):
    watcher = watch(downloads)
    name = os.fsdecode(b"caf\xe9.txt")
    put(name, "a.txt")
    watcher.sees({name: 7, "a.txt": 7})
    watcher.rest()
    put("a.txt", data=b"new")
    watcher.sees({name: 7, "a.txt": 3})


def test_without_events_it_falls_back_to_rescans(downloads, put, watch, monkeypatch):
    def exhausted(*arguments):
        raise OSError("OS file watch limit reached")

    monkeypatch.setattr("watchfiles._rust_notify.RustNotify", exhausted)
    monkeypatch.setattr(watching, "RESCAN_WITHOUT_EVENTS", 0.3)
    put("a.txt")
    watcher = watch(downloads)
    watcher.sees({"a.txt": 7})
    put("a.txt", data=b"new")
    watcher.sees({"a.txt": 3})


def test_a_quiet_folder_is_rescanned_as_a_safety_net(downloads, watch, monkeypatch):
    watcher = watch(downloads)
    scans = watcher.rest()
    monkeypatch.setattr(watching, "RESCAN", 0.1)
    assert eventually(lambda: len(watcher.scans) > scans)
