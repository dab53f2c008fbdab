"""Keeping vectors in step with the items, and searching them. Random vectors stand in here."""

import json
import subprocess
import sys

import pytest

from memex import clock
from memex.model import Filter, TimeRange
from memex.store import items, vectors
from memex.store.index.terms import key_of
from memex.store.vectors import Embedding
from memex.vault import meaning
from tests.support.program import files_holding


def turn_on(vault):
    with vault.database.write() as tx:
        vectors.turn_on(tx, "model")


def waiting(vault):
    with vault.database.read() as sql:
        return vectors.next_waiting(sql, 10_000)


def store(vault, queue, make):
    with vault.database.write() as tx:
        vectors.store(tx, [(ticket, make(passage)) for ticket, passage in queue])


def marked(passage):
    return Embedding(b"whole-marker" * 32, b"detail-marker" * 600)


def add(vault, tmp_path, *rows):
    """Each row is a type, a text and an age in days. Keys follow the order."""
    lines = [
        {
            "type": item_type,
            "content": text,
            "metadata": {"createdAt": clock.to_iso(clock.now() - days * clock.DAY)},
        }
        for item_type, text, days in rows
    ]
    (path := tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, lines)))
    vault.owner.import_file(path)


def test_nothing_is_queued_while_it_is_off(vault):
    vault.save_text("a note")
    assert not waiting(vault)
    turn_on(vault)
    vault.save_text("another note")
    assert len(waiting(vault)) == 2


def test_saved_items_come_first_then_the_newest(vault, tmp_path):
    vault.save_text("saved on purpose")
    add(vault, tmp_path, ("note", "old", 9), ("history", "visited", 0))
    turn_on(vault)
    add(vault, tmp_path, ("note", "new", 0), ("note", "older", 20))
    assert [key_of(passage) for _, passage in waiting(vault)] == [1, 4, 2, 5, 3]


def test_turning_on_again_resumes(vault):
    vault.save_text("first")
    vault.save_text("second")
    turn_on(vault)
    first, second = waiting(vault)
    store(vault, [first], marked)
    turn_on(vault)
    assert waiting(vault) == [second]


@pytest.mark.parametrize("how", ["forget", "purge", "off"])
def test_erased_vectors_leave_no_bytes(vault, how):
    turn_on(vault)
    saved = vault.save_text("to be erased")
    store(vault, waiting(vault), marked)
    assert files_holding(vault.settings.data_dir, "detail-marker")
    if how == "forget":
        vault.forget([saved.id])
    elif how == "purge":
        vault.owner.purge()
    else:
        assert meaning.turn_off(vault) == 1
    assert not files_holding(vault.settings.data_dir, "-marker")


def test_a_late_vector_of_changed_or_forgotten_text_is_dropped(vault):
    turn_on(vault)
    vault.save_text("before the edit")
    forgotten = vault.save_text("forgotten meanwhile")
    queue = waiting(vault)
    with vault.database.write() as tx:
        item = items.load(tx.sql, 1)
        item.content = "after the edit"
        items.update(tx, item)
    vault.forget([forgotten.id])
    store(vault, queue, marked)
    with vault.database.read() as sql:
        assert (vectors.count(sql), vectors.count_waiting(sql)) == (0, 1)


def test_filters_apply_before_the_cut_and_the_copy_follows_the_vault(vault, tmp_path):
    np = pytest.importorskip("numpy")
    from memex.meaning.matrix import Matrix

    rng = np.random.default_rng(1)
    made = {}

    def make(passage):
        made[key_of(passage)] = vector = rng.integers(-127, 127, 384).astype(np.int8)
        return Embedding(vector.tobytes(), b"")

    def check(where, passes):
        question = rng.normal(size=384).astype(np.float32)
        cosine = {key: v @ question / np.linalg.norm(v) for key, v in made.items() if passes(key)}
        with vault.database.read() as sql:
            matrix.catch_up(sql)
            rows = matrix.nearest(sql, matrix.likeness(question), where, 5)
        found = [key_of(passage) for passage in matrix.rows["passage"][rows].tolist()]
        assert found == sorted(cosine, key=cosine.get, reverse=True)[:5]
        return found

    matrix = Matrix()
    turn_on(vault)
    add(vault, tmp_path, *[("note" if n % 50 else "screenshot", f"n{n}", n) for n in range(1, 601)])
    store(vault, waiting(vault), make)
    check(Filter(), lambda key: True)
    check(Filter("screenshot"), lambda key: key % 50 == 0)
    check(Filter(types=("note",)), lambda key: key % 50)
    check(Filter(span=TimeRange(clock.now() - 7 * clock.DAY // 2)), lambda key: key <= 3)
    check(Filter("pdf"), lambda key: False)

    vault.owner.purge("screenshot")
    add(vault, tmp_path, *[("note", f"later {n}", 0) for n in range(300)])
    store(vault, waiting(vault), make)
    for _ in range(10):
        check(Filter(), lambda key: key % 50 or key > 600)
    assert len(matrix.rows) == 888


def test_a_missing_model_is_a_gap_and_words_go_on(vault):
    vault.save_text("the heron stands still")
    turn_on(vault)
    result = vault.search("heron")
    assert len(result.hits) == 1
    assert "only words are matched" in result.gaps[0]
    assert result.gaps == vault.status()["gaps"]


def test_while_it_is_off_a_search_loads_no_model_library(memex):
    command = [sys.executable, "-X", "importtime", "-m", "memex", "search", "heron"]
    done = subprocess.run(command, env=memex.environment(), capture_output=True, text=True)
    assert "memex.search.hybrid" in done.stderr
    assert not any(name in done.stderr for name in ("numpy", "onnx", "tokenizers"))
