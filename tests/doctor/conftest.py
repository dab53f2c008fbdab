import pytest

from memex import clock
from memex.ingest.offers import Arrival, Offer
from memex.model import Picture, Record, Sighting
from memex.store import items
from tests.setup.machine import cli, managers, on_macos  # noqa: F401

ITEMS = 300


def fill(vault):
    """Short and long items, repeats, a picture, a rule and something forgotten."""
    now = clock.now()
    records = [
        Record(
            "note", f"Entry number{n} about quokka habits. " * (1 + n % 7 * 9 * (n < 20)), [seen]
        )
        for n in range(ITEMS)
        for seen in [Sighting(now - n * clock.HOUR, "shared")]
    ]
    vault.gate.admit([Offer(record) for record in records], Arrival.ASKED)
    again = Record("clipboard", records[7].content, [Sighting(now - 900 * clock.DAY, "copied")])
    vault.gate.admit([Offer(again)], Arrival.ASKED)
    vault.save_text("Größe 東京 " + "lighthouse keeper's log. " * 900, title="Long one")
    with vault.database.write() as tx:
        items.set_pictures(tx, 1, [Picture(b"preview", b"thumbnail")])
    vault.owner.add_rule("domain", "private.example")
    vault.forget([vault.search("number5").hits[0].item.id])


@pytest.fixture
def filled(vault):
    fill(vault)
    return vault
