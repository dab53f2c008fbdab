import threading

import pytest

from memex.store.integrity import problems
from memex.store.opening import UntouchedDatabase

FAULTS = {
    "DELETE FROM texts WHERE item = 2": "Items without text: 1",
    "DELETE FROM sightings WHERE item = 2": "Items without a sighting: 1",
    "DELETE FROM passages WHERE id = 2 << 15": "passages do not cover",
    "UPDATE texts SET content = 'short' WHERE item = 2": "passages do not cover",
    "DELETE FROM items WHERE key = 2": "Passages without an item",
    "INSERT INTO jobs(item, kind, priority, due) VALUES (9999, 'file', 0, 0)": "Jobs without",
    "UPDATE sightings SET at = 5 WHERE item = 2": "wrong type or day: 1",
    "INSERT INTO postings(rowid, terms) VALUES (77, '1')": "postings do not match",
    "UPDATE passages SET terms = replace(terms, ' 1 ', ' 3 ') WHERE id = 2 << 15": "do not match",
    "INSERT INTO words(folded) VALUES ('leftover')": "Words without postings: 1",
    "DELETE FROM words WHERE id = 1": "codes without a word: 1",
    "UPDATE meta SET value = value + 1 WHERE name = 'term_count'": "totals are wrong",
    "UPDATE items SET pictures = 1 WHERE key = 2": "picture is missing: 1",
    "DELETE FROM meta WHERE name = 'hash_key'": "recognises forgotten",
    "UPDATE postings_data SET block = zeroblob(length(block)) WHERE id > 10": "",
}


def test_a_new_vault_and_a_used_one_are_sound(vault, request):
    assert problems(vault.database) == []
    request.getfixturevalue("filled")
    assert problems(vault.database) == []
    assert problems(UntouchedDatabase(vault.settings.data_dir)) == []
    vault.owner.purge()
    assert problems(vault.database) == []


@pytest.mark.parametrize(("statement", "told"), FAULTS.items())
def test_each_kind_of_fault_is_found_without_quoting_text(filled, statement, told):
    with filled.database.write() as tx:
        tx.sql.execute(statement)
    found = " ".join(problems(filled.database))
    assert found and told in found
    assert "quokka" not in found


def test_writers_carry_on_and_cause_no_false_alarm(filled):
    stop, saved = threading.Event(), []

    def write():
        while not stop.is_set():
            saved.append(filled.save_text(f"written meanwhile {len(saved)}").id)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        while len(saved) < 20 and writer.is_alive():
            assert problems(filled.database) == []
    finally:
        stop.set()
        writer.join()
    assert len(saved) >= 20
