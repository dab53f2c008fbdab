"""Long texts are indexed, edited and erased in short steps, and a crash loses nothing."""

import random
from contextlib import suppress
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memex.advance import Stopped
from memex.store import integrity
from memex.store.database import Database
from memex.text.words import split_words
from memex.vault import Vault
from tests.support.records import ids, item, put
from tests.support.vaults import everything, found, note, traces


def log(lines, first=0):
    return "".join(f"request zq{n}x served in {n % 97} ms by worker\n" for n in range(first, lines))


def passages(vault):
    with vault.database.read() as sql:
        return set(sql.execute("SELECT id, terms FROM passages"))


def index_bytes(vault):
    with vault.database.read() as sql:
        return sql.execute("SELECT sum(length(block)) FROM postings_data").get


def test_a_long_text_is_whole_in_the_index_when_its_save_returns(vault):
    saved = vault.save_text(log(6000))
    assert (ids(vault, "zq5999x"), vault.search("worker").gaps) == ([saved.id], [])
    assert ids(vault, "zq5999x", when="today") == [saved.id]
    assert integrity.problems(vault.database) == []


@pytest.mark.parametrize("others", [0, 3000])
def test_forgetting_a_long_text_leaves_no_word_and_no_posting(vault, others):
    put(vault, item("kept", "worker " + log(others + 10_000, 10_000)))
    before = index_bytes(vault)
    saved = vault.save_text(log(6000))
    assert vault.forget([saved.id]) == (1, 0, True)
    assert not traces(vault, "zq4321x")
    assert index_bytes(vault) < before + 200
    assert ids(vault, "worker") == ["kept"]
    assert integrity.problems(vault.database) == []


def test_an_item_vanishes_at_once_and_the_next_program_erases_it(vault):
    put(vault, *(item(f"n{n}", log(100 * n + 100, 100 * n)) for n in range(60)), kept="a worker")

    def crash(count):
        raise Stopped

    with suppress(Stopped):
        vault.owner.forget(vault.owner.preview(query="served"), crash)
    assert (ids(vault, "worker"), ids(vault, "zq4321x")) == (["kept"], [])
    assert vault.status()["erasurePending"]
    assert integrity.problems(vault.database) == []
    with Vault.open(vault.settings):
        assert not traces(vault, "zq4321x")
    assert not vault.status()["erasurePending"]
    assert integrity.problems(vault.database) == []


def test_indexing_that_a_crash_left_is_told_of_and_finished(vault, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(Database, "_step", lambda self: False)
        saved = vault.save_text(log(6000))
    assert "still being indexed" in vault.search("zq5999x").gaps[0]
    assert integrity.problems(vault.database) == []
    with Vault.open(vault.settings):
        assert ids(vault, "zq5999x") == [saved.id]


def test_saves_go_through_while_a_long_text_is_erased(vault):
    put(vault, long=log(6000))
    saved = []
    removal = vault.owner.forget(
        vault.owner.preview(query="served"),
        lambda _: saved.append(vault.save_text(f"request number {len(saved)} zq77x").id),
    )
    assert removal.erased and len(saved) > 3
    assert set(ids(vault, "zq77x", limit=100)) == set(saved)
    assert integrity.problems(vault.database) == []


@pytest.mark.parametrize("place", [0, 0.5, 1])
def test_an_edit_indexes_only_what_changed(vault, place):
    text = "Log\n" + log(6000)
    note(vault, "n", text, at=1000)
    before, cut = passages(vault), max(4, text.rfind("\n", 0, int(len(text) * place)) + 1)
    note(vault, "n", text[:cut] + "a ñandú came by\n" + text[cut:], at=2000)
    assert len(passages(vault) - before) <= 3
    for word in ("ñandú", "zq5999x"):
        assert word in vault.search(word).hits[0].passages[0].text
    assert integrity.problems(vault.database) == []


@settings(
    max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None
)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30_000), st.integers(0, 2500)), max_size=4)
)
def test_after_any_edits_the_index_has_exactly_the_words_of_the_text(vault, edits):
    vault.forget([old.id for old in everything(vault)])
    rng, name = random.Random(1), uuid4().hex

    def words(count):
        return "".join(f"é{rng.randrange(10**6)}" + rng.choice("  \n") for _ in range(count))

    text = f"{name}\n{words(2000)}"
    note(vault, name, text)
    for place, removed, added in edits:
        cut = int(len(text) * place)
        note(vault, name, text := text[:cut] + words(added) + text[cut + removed :] or "x")
    with vault.database.read() as sql:
        held = {word for (word,) in sql.execute("SELECT coalesce(accented, folded) FROM words")}
    assert held == set(split_words(text))
    assert found(vault, text.split()[-1]) if text.split() else not held
    assert integrity.problems(vault.database) == []
