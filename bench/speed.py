"""Import, size, search and forgetting on a generated vault, beside the baseline: `make bench`."""

import argparse
import json
import sys
from contextlib import closing
from itertools import islice
from statistics import median

from bench.baseline import Baseline
from bench.corpus import Corpus
from bench.harness import Client, megabytes, percentile, run_measured, scratch, timed

_BASELINE_QUESTIONS = 60
_FILTERS = {
    "no filter": lambda item: {},
    "its type": lambda item: {"type": item["type"]},
    "its month": lambda item: {"when": item["metadata"]["createdAt"][:7]},
    "its type and year": lambda i: {"type": i["type"], "when": i["metadata"]["createdAt"][:4]},
}


def build_baseline(path, items_file):
    """Only FTS5's own time counts, not that of reading the file."""
    baseline, seconds = Baseline(path), 0.0
    with items_file.open() as lines:
        while items := [json.loads(line) for line in islice(lines, 100_000)]:
            seconds += timed(baseline.build, items)
    return baseline, seconds


def ask(questions, search):
    """The 95th percentile and the median in milliseconds, and how often the named item came."""
    times, found = [], []
    for question, item in questions:
        times.append(1000 * timed(lambda q=question, i=item: found.append(i["id"] in search(q, i))))
    return percentile(times, 0.95), median(times), sum(found) / len(found)


def measure_search(daemon, baseline, questions):
    slow, usual, found = ask(questions[:_BASELINE_QUESTIONS], lambda q, _: baseline.search(q, 5))
    print(f"baseline's SQL: p95 {slow:.0f} ms, median {usual:.0f} ms, in the top 5 {found:.0%}")
    client = Client(daemon)
    client.ids("warm up the server")
    for name, filters in _FILTERS.items():
        p95, usual, found = ask(questions, lambda q, i, f=filters: client.ids(q, **f(i)))
        print(
            f"GET /search, {name}: p95 {p95:.1f} ms ({slow / p95:.0f} times faster), "
            f"median {usual:.1f} ms, in the top 5 {found:.0%}"
        )
    if sys.platform == "linux":
        print(f"the daemon's peak: {megabytes(daemon.process.pid, 'VmHWM'):.0f} MB")


def measure_digest(daemon, questions):
    client = Client(daemon)
    months = sorted({item["metadata"]["createdAt"][:7] for _, item in questions})
    times = [timed(client.call, "/digest", when=month) for month in months]
    print(f"GET /digest, each month: median {median(times):.2f} s, slowest {max(times):.2f} s")
    whole = timed(client.call, "/digest", after="2000-01-01")
    print(f"GET /digest, the whole vault: {whole:.2f} s")


def measure_forgetting(daemon, questions):
    client = Client(daemon)
    for kind in sorted({item["type"] for _, item in questions}):
        ids = [item["id"] for _, item in questions if item["type"] == kind][:10]
        times = [1000 * timed(client.call, "/assets", "DELETE", id=item_id) for item_id in ids]
        print(f"DELETE /assets, {kind}: median {median(times):.0f} ms, slowest {max(times):.0f} ms")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=100_000)
    count = parser.parse_args().items
    sys.stdout.reconfigure(line_buffering=True)
    with scratch() as (memex, home):
        items_file = home / "items.jsonl"
        text_bytes, questions = Corpus().write(items_file, count)
        print(f"{count:,} items, {text_bytes / 1e6:.0f} MB of text, {len(questions)} questions")
        baseline, bare = build_baseline(home / "baseline.db", items_file)
        seconds, peak = run_measured(memex, "import", items_file)
        print(f"import: {seconds:.1f} s, {seconds / bare:.1f} times {bare:.1f} s; {peak:.0f} MB")
        size = sum(path.stat().st_size for path in memex.data_dir.glob("memex.db*"))
        print(f"on disk: {size / 1e6:.0f} MB, {size / text_bytes:.2f} times the text")
        starts = [run_measured(memex, "search", question)[0] for question, _ in questions[:11]]
        print(f"`memex search` from a cold start: median {median(starts):.2f} s")
        with memex.daemon() as daemon, closing(baseline.sql):
            measure_search(daemon, baseline, questions)
            measure_digest(daemon, questions)
            measure_forgetting(daemon, questions)


if __name__ == "__main__":
    main()
