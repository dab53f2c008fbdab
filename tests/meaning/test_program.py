"""The commands, the daemon and the model's process, with the real model."""

import json
from contextlib import closing
from pathlib import Path

from memex.meaning.process import ModelProcess
from memex.store import vectors
from memex.vault import meaning
from tests.support.needs import eventually


def test_on_search_and_off(memex, vault, model_folder):
    saved = vault.save_text("Ten stretches for lower back pain after sitting all day")
    state = memex.json("semantic", "on", "--from", model_folder)
    assert (state["on"], state["indexed"], state["waiting"]) == (True, 1, 0)
    assert [item["id"] for item in memex.found("dolor de espalda")] == [saved.id]
    shown = memex.run("search", "dolor de espalda")
    assert "found by meaning" in shown.stdout and "Not in any" not in shown.stderr

    assert "The model stays" in memex.run("semantic", "off").stdout
    assert not vault.search("dolor de espalda").hits
    assert memex.json("semantic", "off", "--remove-model")["modelFolder"] is None
    assert not Path(state["modelFolder"]).exists()


def test_the_daemon_embeds_what_arrives(memex, vault, lend_model):
    lend_model(memex.data_dir)
    with vault.database.write() as tx:
        vectors.turn_on(tx, "model")

    def indexed():
        with vault.database.read() as sql:
            return vectors.count(sql)

    with memex.daemon():
        vault.save_text("Ten stretches for lower back pain after sitting all day")
        assert eventually(indexed, 90) == 1


def test_a_damaged_model_is_a_gap_and_words_go_on(vault, lend_model):
    tokenizer = lend_model(vault.settings.data_dir) / "tokenizer.json"
    size = tokenizer.stat().st_size
    tokenizer.unlink()
    tokenizer.write_bytes(bytes(size))
    vault.save_text("the heron stands still")
    with vault.database.write() as tx:
        vectors.turn_on(tx, "model")
    result = vault.search("heron")
    assert len(result.hits) == 1
    assert "tokenizer.json is damaged" in result.gaps[0]
    assert "tokenizer.json is damaged" in meaning.status(vault)["trouble"]


def test_the_model_leaves_after_a_rest(tmp_path, lend_model):
    lend_model(tmp_path)
    with closing(ModelProcess(tmp_path, background=True, warm_seconds=1)) as model:
        assert len(model.embed(["a heron", "字" * 2200, "<|return|>"])) == 3
        assert eventually(lambda: model.pid is None)


def test_vectors_agree_with_sentence_transformers(model_folder):
    """reference.json holds that library's float32 vectors, times 1,000."""
    import numpy as np

    from memex.meaning.encoder import Encoder
    from memex.meaning.geometry import unit

    encoder = Encoder(model_folder)
    for case in json.loads(Path(__file__).with_name("reference.json").read_bytes()):
        expected = unit(np.array(case["vector"]))
        assert encoder.encode(case["text"]).whole @ expected > 0.99
