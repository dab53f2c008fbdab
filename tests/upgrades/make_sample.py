"""Keeps a small vault of each format: `python -m tests.upgrades.make_sample`, after a migration.

A sample is written once and never again, since it stands for vaults that people already have.
"""

import gzip
import tempfile
from pathlib import Path

import apsw

from memex.settings import Settings
from memex.store.migrations import MIGRATIONS
from memex.vault import Vault
from tests.support.records import item, put

SAMPLES = Path(__file__).with_name("vaults")
SEEN = [("2026-03-02T10:00:00Z", "visited"), ("2026-05-04T11:00:00Z", "shared")]
FORGOTTEN = item("gone", "a forgotten remark", "clipboard", seen=[(SEEN[0][0], "copied")])
ITEMS = (
    item("note", "Revisar las canciones de mañana"),
    item("clip", "明日の会議は東京です", "clipboard"),
    item("page", "How herons fish", "download", seen=SEEN, sourceUrl="https://example.org/herons"),
    item(
        "pdf",
        "First page.\nThe moraine is on the second.",
        "download",
        subtype="pdf",
        marks=[{"offset": 0, "page": 1}, {"offset": 12, "page": 2}],
    ),
)


def write_sample(target):
    with tempfile.TemporaryDirectory() as folder:
        with Vault.open(Settings(Path(folder))) as vault:
            put(vault, *ITEMS, FORGOTTEN)
            vault.forget(["gone"])
            vault.owner.add_rule("domain", "bank.example")
        with apsw.Connection(f"{folder}/memex.db") as sql:
            target.write_bytes(gzip.compress(sql.serialize("main"), mtime=0))


if __name__ == "__main__":
    if not (newest := SAMPLES / f"format-{len(MIGRATIONS)}.db.gz").exists():
        write_sample(newest)
