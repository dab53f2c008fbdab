"""Times search by meaning: `python -m bench.meaning`, after `python scripts/fetch_model.py`.

Indexing is timed on passages of 200 English words from the project's docs. The large vault gets
random vectors of the real sizes, since making real ones takes hours; its questions use the model.
"""

import argparse
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import quantiles

import numpy as np

from bench.corpus import Corpus
from memex.ingest.embedding import embed_waiting
from memex.meaning.files import DIMENSIONS
from memex.settings import Settings
from memex.store import vectors
from memex.store.index import postings
from memex.store.vectors import Embedding
from memex.vault import Vault, meaning
from scripts.fetch_model import FOLDER

WORDS = 200
CHARS_PER_DETAIL = 10
FILTERS = {
    "no filter": {},
    "type=history": {"type": "history"},
    "type=screenshot": {"type": "screenshot"},
    "last week": {"when": "last week"},
}


def prose(passages):
    pages = sorted((Path(__file__).parents[1] / "docs").glob("*.md"))
    lines = [line for page in pages for line in page.read_text(encoding="utf-8").splitlines()]
    words = re.findall(r"\b[A-Za-z]+\b[,.]?", " ".join(x for x in lines if x[:1].isalpha()))
    step = (len(words) - WORDS) // passages
    return [" ".join(words[n * step : n * step + WORDS]) for n in range(passages)]


def children_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def time_indexing(vault, passages):
    meaning.turn_on(vault, FOLDER)
    for text in prose(passages):
        vault.save_text(text)
    began = children_seconds()
    vault.model.warm_up()
    vault.model.close()
    loading = children_seconds() - began
    vault.model.warm_up()
    started = time.perf_counter()
    embed_waiting(vault.database, vault.model, lambda count: None)
    seconds = time.perf_counter() - started
    vault.model.close()
    busy = children_seconds() - began - 2 * loading
    print(f"Indexing: {passages / seconds:.1f} passages a second, {passages / busy:.1f} per core")
    vault.owner.purge()


def fill_with_random_vectors(vault):
    rng = np.random.default_rng(1)
    while True:
        with vault.database.write() as tx:
            if not (waiting := vectors.next_waiting(tx.sql, 5000)):
                return
            for ticket, passage in waiting:
                details = 8 + postings.place_of(tx.sql, passage).byte_length // CHARS_PER_DETAIL
                made = Embedding(rng.bytes(DIMENSIONS), rng.bytes(details * DIMENSIONS // 8))
                vectors.store(tx, [(ticket, made)])


def search_ms(vault, question, **filters):
    began = time.perf_counter()
    result = vault.search(question, **filters)
    assert not result.gaps, result.gaps
    return (time.perf_counter() - began) * 1000


def percentiles(vault, questions, filters):
    cuts = quantiles((search_ms(vault, question, **filters) for question in questions), n=20)
    return cuts[9], cuts[18]


def time_searches(vault, count, scratch):
    meaning.turn_off(vault)
    _, pairs = Corpus().write(scratch / "items.jsonl", count, questions=100)
    vault.owner.import_file(scratch / "items.jsonl")
    questions = [question for question, _ in pairs]
    by_words = {name: percentiles(vault, questions, f)[1] for name, f in FILTERS.items()}
    size = vault.database.path.stat().st_size
    with vault.database.write() as tx:
        vectors.turn_on(tx, "random")
    fill_with_random_vectors(vault)
    print(f"{count:,} items, {meaning.status(vault)['indexed']:,} passages")
    print(f"Vault: {vault.database.path.stat().st_size / 1e6:.0f} MB, from {size / 1e6:.0f} MB")
    print(f"First search after a rest: {search_ms(vault, questions[0]):.0f} ms")
    for name, filters in FILTERS.items():
        median, high = percentiles(vault, questions, filters)
        print(
            f"{name:<16}median {median:.0f} ms, 95th percentile {high:.0f} ms, "
            f"{high / by_words[name]:.1f} times that of words alone"
        )
    resident = subprocess.check_output(["ps", "-o", "rss=", "-p", str(vault.model.pid)])
    print(f"The model's process: {int(resident) / 1024:.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=200, help="how many to index")
    parser.add_argument("--items", type=int, default=100_000, help="how many to search; 0 for none")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, Vault.open(Settings(Path(name) / "data")) as vault:
        time_indexing(vault, options.passages)
        if options.items:
            time_searches(vault, options.items, Path(name))


if __name__ == "__main__":
    main()
