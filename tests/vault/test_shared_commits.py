import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex.vault import Grant
from tests.http.helpers import SECRET
from tests.support.needs import eventually


def save_together(vault, monkeypatch, texts):
    """The futures of saves that all arrive during another's commit, and each commit's size."""
    sizes, release = [], threading.Event()
    admit = vault.gate.admit

    def slow_admit(offers, arrival):
        sizes.append(len(offers))
        release.wait(60)
        if any(offer.record.content == "poison" for offer in offers):
            raise RuntimeError
        return admit(offers, arrival)

    monkeypatch.setattr(vault.gate, "admit", slow_admit)
    with ThreadPoolExecutor(len(texts) + 1) as pool:
        pool.submit(vault.save_text, "the first")
        eventually(lambda: sizes)
        saves = [pool.submit(vault.save_text, text) for text in texts]
        eventually(lambda: len(vault.gate._saves._waiting) == len(texts))
        release.set()
    return saves, sizes


def test_saves_share_a_commit_and_each_gets_its_own_answer(vault, monkeypatch):
    saves, sizes = save_together(vault, monkeypatch, ["oars", SECRET, "sails", "oars"])
    oars, secret, sails, again = (save.result() for save in saves)
    assert (sizes, secret.ok, again.id) == ([1, 4], False, oars.id)
    assert [vault.get(saved.id).content for saved in (oars, sails)] == ["oars", "sails"]


def test_one_bad_save_does_not_fail_the_others(vault, monkeypatch):
    (poison, good), _ = save_together(vault, monkeypatch, ["poison", "oars"])
    with pytest.raises(RuntimeError):
        poison.result()
    assert vault.get(good.result().id).content == "oars"


def test_a_short_save_does_not_wait_while_a_long_text_is_filtered(vault, monkeypatch):
    filtering, release, check = threading.Event(), threading.Event(), vault.gate.check

    def slow_check(offers, arrival):
        if len(offers[0].record.content) > 1000:
            filtering.set()
            release.wait(120)
        return check(offers, arrival)

    monkeypatch.setattr(vault.gate, "check", slow_check)
    with ThreadPoolExecutor(2) as pool:
        long = pool.submit(vault.save_text, "oars " * 10_000)
        filtering.wait(60)
        try:
            assert pool.submit(vault.save_text, "sails").result(60).ok
        finally:
            release.set()
    assert long.result().ok


def test_a_save_that_nobody_waits_for_any_more_does_not_strand_the_others(vault):
    async def save_both(sharing):
        with vault.database.write():  # Holds both back until the first has been given up.
            first, second = (asyncio.create_task(sharing.try_saving_text(t)) for t in "ab")
            await asyncio.sleep(0)
            first.cancel()
            await asyncio.sleep(0.01)
        return await asyncio.wait_for(second, 60)

    assert vault.get(asyncio.run(save_both(vault.sharing_commits())).id).content == "b"
    assert vault.stats()["total"] == 2


def test_a_save_that_would_block_an_event_loop_is_left_undone(vault):
    sharing = vault.sharing_commits()
    for view, text in (
        (vault, "a"),
        (sharing, "a" * 30_000),
        (sharing.as_client(Grant(days=1)), "a"),
    ):
        assert asyncio.run(view.try_saving_text(text)) is None
    assert vault.stats()["total"] == 0
