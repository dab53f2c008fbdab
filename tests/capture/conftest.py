import pytest

from memex.ingest.runner import Runner
from memex.store.jobs import FILE_KINDS, LINK_KINDS
from tests.support.vaults import settle_at_once


@pytest.fixture
def downloads(home, monkeypatch):
    settle_at_once(monkeypatch)
    (folder := home / "Downloads").mkdir()
    return folder


@pytest.fixture
def runner(vault):
    lane = Runner(vault.gate, FILE_KINDS + LINK_KINDS)
    yield lane
    lane.worker.stop()
