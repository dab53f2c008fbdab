from contextlib import closing

import apsw
import pytest

from memex.ingest.importing.shape import write_item
from memex.settings import Settings
from memex.text.holdings import MAX_CHARS
from memex.vault import Vault
from tests.support.records import item, put
from tests.upgrades.test_vaults import unpack

CARD = "41 Orchard Way, Salem, OR 97301\n(503) 555-0111\n"
CRASH = "TypeError: x is undefined\n"
FILLER = "and so on " * (MAX_CHARS // 10)


def column(vault, item_id):
    with vault.database.read() as sql:
        return sql.execute("SELECT holds FROM items WHERE id = ?", (item_id,)).get


@pytest.mark.parametrize(
    ("kind", "text", "holds"),
    [
        ("clipboard", CARD, " address phone "),
        ("clipboard", "buy milk", ""),
        ("clipboard", "https://example.org/a", " link "),
        ("clipboard", "Lindenstraße 27, 50674 Köln https://maps.example/a", " address link "),
        ("clipboard", CARD + CRASH + FILLER, " error "),
        ("note", CARD, " address phone "),
        ("note", CARD + FILLER, ""),
        ("screenshot", CRASH + FILLER, " error "),
        ("download", CARD, ""),
    ],
    ids=lambda value: value[:20],
)
def test_what_is_stored(vault, kind, text, holds):
    (outcome,) = put(vault, item("a", text, kind))
    assert column(vault, outcome.id) == holds
    assert write_item(vault.get(outcome.id)).get("has") == (holds.split() or None)


def test_a_visited_page_is_a_link_once_it_is_shared(vault):
    put(vault, item("a", CARD, "history", sourceUrl="https://example.org/a"))
    assert vault.get("a").holds == set()
    vault.save_text("https://example.org/a")
    assert vault.get("a").holds == {"link"}


def test_it_follows_an_edit_and_a_redaction(vault):
    put(vault, item("a", CRASH, "note"))
    put(vault, item("a", CARD, "note"))
    assert vault.get("a").holds == {"address", "phone"}
    vault.owner.add_rule("pattern", r"555-\d+")
    assert vault.get("a").holds == {"address"}


def write_as_the_first_release(path, item_id, text):
    with closing(apsw.Connection(str(path))) as sql:
        key = sql.execute("SELECT key FROM items WHERE id = ?", (item_id,)).get
        sql.execute("UPDATE texts SET content = ? WHERE item = ?", (text, key))
        sql.execute("UPDATE items SET length = ? WHERE key = ?", (len(text), key))


def test_an_upgrade_works_it_out(tmp_path):
    write_as_the_first_release(unpack(4, tmp_path), "clip", CARD)
    with Vault.open(Settings(tmp_path)) as vault:
        assert (column(vault, "clip"), column(vault, "pdf")) == (" address phone ", "")


def test_what_an_older_release_writes_is_a_gap_until_the_vault_is_next_opened(vault):
    put(vault, item("a", CARD, "note"))
    write_as_the_first_release(vault.database.path, "a", CRASH)
    assert "older Memex" in " ".join(vault.recent().gaps)
    Vault.open(vault.settings).close()
    assert (vault.get("a").holds, vault.recent().gaps) == ({"error"}, [])
