import base64

from memex import clock
from tests.support.records import item, put

PNG = b"\x89PNG\r\n\x1a\n"


def add_picture(vault, item_id, text):
    """A screenshot that has been read. Its picture's bytes hold its text."""
    picture = base64.b64encode(PNG + text.encode()).decode()
    pictures = [{"preview": picture, "thumbnail": picture}]
    put(vault, item(item_id, text, "screenshot", pictures=pictures))


def files_beside(vault):
    return [*vault.assets.pictures_dir.glob("*"), *vault.assets.spool_dir.glob("*")]


def move_clock(monkeypatch, by):
    """The wall clock jumps, and the monotonic one does not: as after a sleep."""
    now = clock.now
    monkeypatch.setattr(clock, "now", lambda: now() + by)
