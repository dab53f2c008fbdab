"""Scores search on judged collections, beside the baseline: `make bench-recall`.

A collection is a folder with `items.jsonl` and `queries.jsonl`. Each gets a vault of its own.
"""

import argparse
import json
import math
import tempfile
from pathlib import Path
from statistics import mean

from bench.baseline import Baseline
from memex.model import Filter
from memex.search import engine
from memex.settings import Settings
from memex.store.index.candidates import Effort
from memex.vault import Vault

COLLECTIONS = Path(__file__).resolve().parents[2] / "shared" / "retrieval"
DEPTH = 10
EFFORTS = {
    "no pruning": Effort(common=10**9, items=10**6),
    # These collections are too small to have common words, so this treats most of them as such.
    "heavy pruning": Effort(common=12),
}


def read_lines(path):
    with path.open(encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def ndcg(found, relevant):
    gains = [1 / math.log2(rank + 2) for rank in range(DEPTH)]
    earned = sum(gain for gain, item in zip(gains, found, strict=False) if item in relevant)
    return earned / sum(gains[: len(relevant)])


def score(queries, search):
    return mean(ndcg(search(query["text"]), set(query["relevant"])) for query in queries)


def score_collection(folder, options):
    queries = read_lines(folder / "queries.jsonl")
    baseline = Baseline()
    baseline.build(read_lines(folder / "items.jsonl"))
    scores = {"baseline": score(queries, lambda text: baseline.search(text, DEPTH))}
    with tempfile.TemporaryDirectory() as data, Vault.open(Settings(Path(data))) as vault:
        vault.owner.import_file(folder / "items.jsonl")

        def search(text):
            return [hit.item.id for hit in vault.search(text, limit=DEPTH).hits]

        scores["Memex"] = score(queries, search)
        for name, effort in EFFORTS.items() if options.pruning else ():

            def search_with_effort(text, effort=effort):
                with vault.database.read() as sql:
                    found = engine.search(sql, text, Filter(), DEPTH, effort=effort)
                return [hit.item.id for hit in found.hits]

            scores[name] = score(queries, search_with_effort)
        if options.meaning:
            from memex.vault.meaning import turn_on

            turn_on(vault, options.model)
            scores["with meaning"] = score(queries, search)
    return scores


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", nargs="*", help="names in ../shared/retrieval, or folders")
    parser.add_argument("--pruning", action="store_true", help="also score with none, and more")
    parser.add_argument("--meaning", action="store_true", help="also score with the model")
    parser.add_argument("--model", type=Path, help="the model's folder, to download it only once")
    options = parser.parse_args()
    folders = [COLLECTIONS / name for name in options.collections] or sorted(
        path.parent for path in COLLECTIONS.glob("*/queries.jsonl")
    )
    if not folders:
        parser.error(f"there are no collections in {COLLECTIONS}")
    print(f"Mean nDCG@{DEPTH}")
    for folder in folders:
        scores = score_collection(folder, options)
        line = "   ".join(f"{name} {value:.4f}" for name, value in scores.items())
        print(f"{folder.name:<13}{line}", flush=True)


if __name__ == "__main__":
    main()
