"""Search and forgetting on real prose, beside plain FTS5 and Tantivy: `make bench-prose`.

Times are processor time. Each question goes to every engine in turn, so they share any drift.
"""

import argparse
import json
import re
import sys
import time
from contextlib import closing
from itertools import islice
from statistics import mean

import apsw
import tantivy

from bench import library
from bench.harness import Client, megabytes, percentile, scratch
from memex.settings import Settings
from memex.vault import Vault

_ROW_WORDS, _ROWS, _TOP = 200, 25, 5
# The pages that questions are about. In a larger vault, the rest repeat their paragraphs.
_DISTINCT_PAGES = 5000
FILTERS = {
    "its type": lambda page: {"type": page["type"]},
    "its month": lambda page: {"when": page["metadata"]["createdAt"][:7]},
    "its type and year": lambda p: {"type": p["type"], "when": p["metadata"]["createdAt"][:4]},
}


def _rows(items):
    for item in items:
        words = item["content"].split()
        for start in range(0, len(words), _ROW_WORDS):
            yield item["id"], " ".join(words[start : start + _ROW_WORDS])


class PlainFts5:
    """The baseline: Porter stems, rows of 200 words, the words joined by OR, ranked by bm25()."""

    def __init__(self, path, items):
        self.sql, self._ids = apsw.Connection(str(path)), [None]
        self.sql.execute("CREATE VIRTUAL TABLE plain USING fts5(text, tokenize=porter)")
        with self.sql:
            for item_id, text in _rows(items):
                self._ids.append(item_id)
                self.sql.execute("INSERT INTO plain VALUES (?)", (text,))
            self.sql.execute("INSERT INTO plain(plain) VALUES ('optimize')")

    def search(self, question):
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", question))
        query = f"SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT {_ROWS}"
        return [self._ids[row] for (row,) in self.sql.execute(query, (match,))]


class Tantivy:
    """The limit: a compiled engine, outside SQLite, on the same rows."""

    def __init__(self, items):
        schema = tantivy.SchemaBuilder()
        schema.add_text_field("id", stored=True, tokenizer_name="raw")
        schema.add_text_field("text", tokenizer_name="en_stem", index_option="freq")
        self._index = tantivy.Index(schema.build())
        writer = self._index.writer(500_000_000, 1)
        for item_id, text in _rows(items):
            writer.add_document(tantivy.Document(id=item_id, text=text))
        writer.commit()
        writer.wait_merging_threads()
        self._index.reload()
        self._searcher = self._index.searcher()

    def search(self, question):
        query = self._index.parse_query(" ".join(re.findall(r"\w+", question.lower())), ["text"])
        hits = self._searcher.search(query, _ROWS, count=False).hits
        return [self._searcher.doc(address)["id"][0] for _, address in hits]


def processor_time(work, *arguments):
    began = time.process_time()
    result = work(*arguments)
    return time.process_time() - began, result


def compare(engines, asked):
    """For each engine, the 95th percentile in ms and the share with the page in the top five."""
    times, found = ({name: [] for name in engines} for _ in range(2))
    for text, page in asked:
        for name, search in engines.items():
            seconds, ids = processor_time(search, text, page)
            times[name].append(1000 * seconds)
            found[name].append(page["id"] in list(dict.fromkeys(ids))[:_TOP])
    return {name: (percentile(times[name], 0.95), mean(found[name])) for name in engines}


def measure_search(vault, others, questions, *, with_filters):
    def memex(filters):
        return lambda text, page: [h.item.id for h in vault.search(text, **filters(page)).hits]

    engines = {name: lambda text, _, o=other: o.search(text) for name, other in others.items()}
    engines["Memex"] = memex(lambda page: {})
    engines |= {name: memex(filters) for name, filters in FILTERS.items() if with_filters}
    print(f"{'p95 ms, in the top five':<24}" + "".join(f"{name:>24}" for name in engines))
    gains = []
    for length, some in questions.items():
        for form in ("bare", "sentence"):
            # The baseline takes a second for a sentence in a large vault, so it is asked fewer.
            asked = some[: len(some) // 4] if with_filters and form == "sentence" else some
            row = compare(engines, [(getattr(q, form), q.page) for q in asked])
            slow = row["baseline"][0]
            cells = (f"{ms:.1f} ({slow / ms:.1f}x), {share:.1%}" for ms, share in row.values())
            print(f"{f'{length} words, {form}':<24}" + "".join(f"{cell:>24}" for cell in cells))
            gains.append(row["Memex"][1] - row["baseline"][1])
    bare, sentences = 100 * mean(gains[::2]), 100 * mean(gains[1::2])
    print(f"points above the baseline: {bare:+.1f} bare, {sentences:+.1f} in sentences")


def measure_forgetting(vault, count, import_seconds):
    ids = [f"p{number}" for number in range(0, count, 8)]
    seconds, removal = processor_time(vault.forget, ids)
    assert removal == (len(ids), 0, True)
    print(f"forgetting an eighth: {seconds:.1f} s, {seconds / import_seconds:.2f} of the import")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=_DISTINCT_PAGES)
    parser.add_argument("--questions", type=int, default=300, help="of each length")
    parser.add_argument("--seed", type=int, default=1, help="for the questions")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    count = options.pages
    distinct = list(islice(library.pages(count), _DISTINCT_PAGES))
    questions = library.questions(distinct, options.questions, options.seed)
    with scratch() as (memex, home):
        with (home / "pages.jsonl").open("w") as file:
            file.writelines(json.dumps(item) + "\n" for item in library.pages(count))
        baseline = PlainFts5(home / "baseline.db", library.pages(count))
        others = {"baseline": baseline, "Tantivy": Tantivy(library.pages(count))}
        with Vault.open(Settings(memex.data_dir)) as vault, closing(baseline.sql):
            seconds, _ = processor_time(vault.owner.import_file, home / "pages.jsonl")
            text, size = (
                (path.stat().st_size / 1e6) for path in (home / "pages.jsonl", vault.database.path)
            )
            print(f"{count:,} pages, {text:.0f} MB; import {seconds:.1f} s; on disk {size:.0f} MB")
            measure_search(vault, others, questions, with_filters=count > _DISTINCT_PAGES)
            with memex.daemon() as daemon:
                client = Client(daemon)
                for question in (q for some in questions.values() for q in some[:50]):
                    client.ids(question.sentence)
                print(f"the daemon's peak: {megabytes(daemon.process.pid, 'VmHWM'):.0f} MB")
            measure_forgetting(vault, count, seconds)


if __name__ == "__main__":
    main()
