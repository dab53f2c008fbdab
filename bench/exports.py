"""Time and peak memory of `memex import` on generated exports of growing size."""

import argparse
import json
import random
import zipfile
from itertools import count

from bench.corpus import Corpus
from bench.harness import run_measured, scratch
from tests.support.exports import NOON, chatgpt_chat


def _conversations(corpus, rng):
    for number in count():
        words = [30, 250] * rng.randint(1, 9)
        texts = [corpus.text(rng, size) for size in words]
        chat = chatgpt_chat(f"{corpus.text(rng, 3)} {number}", texts, NOON - 600 * number)
        yield chat | {"conversation_id": f"c{number}"}


def _visits(corpus, rng):
    """Each page is visited about five times, as in a real history."""
    for number in count():
        page = rng.randint(0, number // 5)
        yield {
            "favicon_url": f"https://site{page % 3000}.example/favicon.ico",
            "page_transition": "LINK",
            "title": corpus.text(random.Random(page), 8),
            "url": f"https://site{page % 3000}.example/page/{page}",
            "time_usec": (NOON - 20 * number) * 10**6,
        }


KINDS = {"chatgpt": ("[", _conversations, "]"), "takeout": ('{"Browser History": [', _visits, "]}")}


def write(path, kind, size):
    """Returns how many records make `size` bytes, unzipped."""
    opening, records, closing = KINDS[kind]
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("export.json", "w", force_zip64=True) as file,
    ):
        for number, record in enumerate(records(Corpus(), random.Random(1)), 1):
            size -= file.write(f"{opening if number == 1 else ','}{json.dumps(record)}".encode())
            if size <= 0:
                file.write(closing.encode())
                break
    return number


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kind", choices=KINDS, default="chatgpt")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[100, 1000])
    arguments = parser.parse_args()
    for megabytes in arguments.megabytes:
        with scratch() as (memex, home):
            records = write(path := home / "export.zip", arguments.kind, megabytes * 10**6)
            seconds, peak = run_measured(memex, "import", path)
            items = memex.json("status")["total"]
        print(
            f"{arguments.kind}, {megabytes:,} MB: {records:,} records, {items:,} items, "
            f"{seconds:.0f} s, peak {peak:.0f} MB",
            flush=True,
        )


if __name__ == "__main__":
    main()
