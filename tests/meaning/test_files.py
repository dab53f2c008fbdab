"""Fetching the model. Small files stand in for the real ones, served from loopback."""

import hashlib
import sys

import pytest

from memex.meaning import files
from memex.meaning.files import ModelError, ModelFile
from tests.support.webserver import WebServer

BODY = b"weights " * 1000
FILE = ModelFile("model.safetensors", len(BODY), hashlib.sha256(BODY).hexdigest())
PATH = f"/{files.NAME}/resolve/{files.REVISION}/{FILE.name}"


@pytest.fixture
def hub(monkeypatch):
    with WebServer() as web:
        monkeypatch.setenv("HF_ENDPOINT", web.url("/"))
        yield web


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "FILES", (FILE,))
    return tmp_path / "model"


def obtain(folder, source=None):
    sizes = []
    files.obtain(files.lacking(folder), folder, source, sizes.append)
    return sum(sizes)


def test_the_pinned_revision_is_downloaded_once(hub, folder):
    hub.redirect(PATH, hub.add("/store/1", BODY))
    assert obtain(folder) == len(BODY)
    assert obtain(folder) == 0
    assert hub.paths == [PATH, "/store/1"]
    assert [path.read_bytes() for path in folder.iterdir()] == [BODY]


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        (b"", 503, "HTTP 503"),
        (BODY[:100], 200, "checksum differs"),
        (BODY.upper(), 200, "checksum differs"),
        (BODY * 2, 200, "over the limit"),
    ],
    ids=["busy", "cut short", "altered", "too long"],
)
def test_a_bad_download_leaves_nothing(hub, folder, body, status, cause):
    hub.add(PATH, body, status=status)
    with pytest.raises(ModelError, match=cause):
        obtain(folder)
    assert not list(folder.iterdir())


def test_a_damaged_file_is_named_and_fetched_again(hub, folder):
    hub.add(PATH, BODY)
    obtain(folder)
    (folder / FILE.name).write_bytes(BODY.upper())
    with pytest.raises(ModelError, match=r"model\.safetensors is damaged"):
        files.check(folder)
    obtain(folder)
    assert (folder / FILE.name).read_bytes() == BODY


def test_a_folder_is_copied_with_no_request(hub, folder, tmp_path):
    with pytest.raises(ModelError, match=r"has no model\.safetensors"):
        obtain(folder, tmp_path)
    (tmp_path / FILE.name).write_bytes(BODY)
    assert obtain(folder, tmp_path) == len(BODY)
    assert not hub.paths


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(ModelError, match=r"tokenizers.*memex-vault\[semantic\]"):
        files.require_libraries()


def test_after_a_failed_download_it_is_off_and_words_go_on(hub, memex, vault):
    pytest.importorskip("tokenizers")
    vault.save_text("the heron stands still")
    hub.add(PATH, status=503)
    done = memex.run("semantic", "on", status=1)
    assert "220 MB" in done.stderr and "could not be downloaded" in done.stderr
    assert not memex.json("semantic", "status")["on"]
    result = vault.search("heron")
    assert result.hits and not result.gaps
