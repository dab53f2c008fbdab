import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex.ingest.shared_commits import SharingGate
from tests.http.helpers import SECRET
from tests.support.needs import eventually


def save_together(vault, monkeypatch, texts):
    """The futures of saves that all arrive during another's commit, and each commit's size."""
    sharing, sizes, release = copy.copy(vault), [], threading.Event()
    sharing.gate = SharingGate(vault.gate)
    admit = vault.gate.admit

    def slow_admit(offers, arrival):
        sizes.append(len(offers))
        release.wait(60)
        if any(offer.record.content == "poison" for offer in offers):
            raise RuntimeError
        return admit(offers, arrival)

    monkeypatch.setattr(vault.gate, "admit", slow_admit)
    with ThreadPoolExecutor(len(texts) + 1) as pool:
        pool.submit(sharing.save_text, "the first")
        eventually(lambda: sizes)
        saves = [pool.submit(sharing.save_text, text) for text in texts]
        eventually(lambda: len(sharing.gate._waiting) == len(texts))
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
