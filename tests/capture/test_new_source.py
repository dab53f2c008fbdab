"""A new source is one module and one row. This is the module, and `birds` adds the row."""

import os

import pytest

from memex import clock, presence
from memex.daemon.capture import Capture
from memex.daemon.supervisor import Supervisor
from memex.doctor import examine
from memex.errors import SourceError
from memex.model import Record, Sighting
from memex.sources import SOURCES, Source, source_of
from memex.sources.feed import Changes, Feed
from tests.support.needs import eventually
from tests.support.vaults import found


class BirdLog(Feed):
    name, key = "Bird log", "birds"

    def __init__(self, path):
        self.path = path

    def read(self, known):
        if not self.path.exists():
            raise SourceError("The log is missing.")
        lines = self.path.read_text().splitlines()
        for number in range(int(known.position or 0), len(lines)):
            seen, metadata = [Sighting(clock.now(), "edited")], {"noteId": f"bird-{number}"}
            record = Record("note", lines[number], seen, metadata=metadata)
            yield Changes([record], position=str(number + 1))


def feeds(settings, asked):
    return [BirdLog(settings.data_dir / "birds.txt")]


@pytest.fixture
def birds(vault, monkeypatch):
    monkeypatch.setenv("OMNICONTEXT_DATA_DIR", str(vault.settings.data_dir))
    row = Source("birds", "Birds", "note", source_of("note").switch, 50, f"{__name__}:feeds")
    SOURCES.append(row)
    yield vault.settings.data_dir / "birds.txt"
    SOURCES.remove(row)


def states(vault):
    return {source["name"]: source["state"] for source in vault.status()["sources"]}


def doctors_word():
    [check] = [check for check in examine()["checks"] if check["name"] == "Bird log"]
    return check["state"], check["message"]


def test_the_daemon_syncs_it_and_status_and_doctor_tell_of_it(vault, birds):
    supervisor = Supervisor(vault.settings.data_dir, {"pid": os.getpid(), "version": "0"})
    with presence.claim(vault.settings.data_dir):
        supervisor.announce()
        try:
            Capture(vault, supervisor).start_the_rest()
            eventually(lambda: states(vault).get("Bird log") == "failing")
            assert doctors_word() == ("fault", "The log is missing.")
            birds.write_text("A heron at the weir\n")
            eventually(lambda: states(vault)["Bird log"] == "ok" and found(vault, "heron"))
            assert doctors_word() == ("ok", "Readable.")
        finally:
            supervisor.shut_down()


def test_doctor_tries_it_when_no_daemon_runs(birds):
    assert doctors_word() == ("fault", "The log is missing.")
    birds.write_text("A heron at the weir\n")
    assert doctors_word() == ("ok", "Readable.")


def test_it_resumes_at_its_position_beside_another_source_of_its_type(vault, birds):
    for text in ("A heron\n", "A heron\nAn egret\n"):
        birds.write_text(text)
        counts = [(report.source, report.added, report.updated) for report in vault.sync("note")]
        assert counts == [("Notes", 0, 0), ("Bird log", 1, 0)]
    assert states(vault) == {"Notes": "unavailable", "Bird log": "ok"}
