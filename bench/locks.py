"""How long a save waits while large things are added, edited and forgotten, and what those cost.

`python -m bench.locks`. Another process saves a short text twenty times a second throughout.
"""

import json
import multiprocessing
import random
import sys
import time
from itertools import count

from bench import library
from bench.harness import scratch, timed
from memex import clock
from memex.ingest.offers import Arrival, Offer
from memex.model import Record, Sighting
from memex.settings import Settings
from memex.vault import Vault
from tests.support.needs import eventually
from tests.support.vaults import note


def _keep_saving(data_dir, longest):
    with Vault.open(Settings(data_dir)) as vault:
        vault.save_text("The first save loads the secret rules.")
        for number in count():
            longest.value = max(longest.value, timed(vault.save_text, f"remark {number}"))
            time.sleep(0.05)


def _log(size, seed):
    rng = random.Random(seed)
    line = "2026-01-05 10:{:02}:{:02} INFO request {} served to user{} in {} ms\n"
    fields = (60, 60, 10**9, 5000, 900)
    return "".join(line.format(*map(rng.randrange, fields)) for _ in range(size // 68))


def _operations(vault, home):
    rng, now = random.Random(1), clock.now()
    (file := home / "pages.jsonl").write_text("\n".join(map(json.dumps, library.pages(5000))))
    yield "import 5,000 pages", lambda: vault.owner.import_file(file)
    table = "".join(f"{n},customer{n},{rng.random():.4f},open\n" for n in range(100_000))
    saved = []
    for name, text in (("a 2 MB log", _log(2_000_000, 1)), ("100,000 rows of CSV", table)):
        yield f"add {name}", lambda text=text: saved.append(vault.save_text(text).id)
        yield f"forget {name}", lambda: vault.forget([saved.pop()])
    text = _log(1_000_000, 2)
    yield "first reading of a 1 MB log", lambda: note(vault, "log", text)
    yield "append a line to it", lambda: note(vault, "log", text + "one more line\n")
    seen = [Sighting(now - 60_000 * n, "visited") for n in range(20_000)]
    url = "https://mail.example/"
    vault.gate.admit([Offer(Record("history", url, seen, "link", url=url))], Arrival.IMPORTED)
    half = vault.owner.preview(domain="mail.example", after=clock.to_iso(seen[9999].at))
    yield "forget half of a page's 20,000 visits", lambda: vault.owner.forget(half)
    yield "forget 625 pages", lambda: vault.forget([f"p{n}" for n in range(0, 5000, 8)])
    yield "purge", vault.owner.purge


def main():
    sys.stdout.reconfigure(line_buffering=True)
    processes = multiprocessing.get_context("spawn")
    with scratch() as (memex, home), Vault.open(Settings(memex.data_dir)) as vault:
        longest = processes.Value("d")
        saver = processes.Process(target=_keep_saving, args=(memex.data_dir, longest), daemon=True)
        saver.start()
        eventually(lambda: longest.value)
        for name, operation in _operations(vault, home):
            longest.value, began = 0, time.process_time()
            operation()
            spent = time.process_time() - began
            time.sleep(0.2)
            print(
                f"{name}: {spent:.2f} s of processor time; a save took up to {longest.value:.2f} s"
            )
        saver.kill()


if __name__ == "__main__":
    main()
