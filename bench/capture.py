"""How soon things can be found, and what the daemon costs when idle: `python -m bench.capture`.

Linux only. It runs the real daemon, with every source on, over a vault of 100,000 items.
"""

import os
import random
import sys
import time
from pathlib import Path
from statistics import median

import httpx2

from bench.corpus import Corpus
from bench.harness import (
    Client,
    megabytes,
    percentile,
    process_figure,
    process_tree,
    run_measured,
    scratch,
    timed,
)
from memex import clock
from memex.auth import sign_in
from memex.settings import load_settings
from memex.vault import Vault
from tests.connectors.support import Assistant, call
from tests.support.displays import xvfb
from tests.support.documents import pdf_bytes, text_image
from tests.support.history import ChromiumHistory
from tests.support.needs import SHARED, eventually
from tests.support.notes import NotesDatabase
from tests.support.program import KEY

_IDLE_SECONDS = 60
corpus, rng = Corpus(), random.Random(7)


def make_history(path, visits):
    history = ChromiumHistory(path)
    began = clock.now() - 300 * clock.DAY
    for number in range(visits):
        page = rng.randrange(visits * 2)
        title = corpus.text(random.Random(page), 8)
        history.visit(f"https://site{page % 900}.example/{page}", title, began + number * 200_000)
    history.close()


def make_notes(path, count):
    notes = NotesDatabase(path)
    for number in range(count):
        notes.add(f"Note {number}\n{corpus.text(rng, 300)}")
    notes.close()


def measure_first_syncs(memex, home):
    make_history(home / "History", 100_000)
    make_notes(home / "NoteStore.sqlite", 5000)
    for source, what in (("history", "100,000 visits"), ("notes", "5,000 notes")):
        seconds, peak = run_measured(memex, "sync", source)
        print(f"first sync of {what}: {seconds:.1f} s, {peak:.0f} MB")


def until_found(client, words, meanwhile=lambda: None):
    def found():
        meanwhile()
        return client.ids(f'"{words}"', when="today", limit=1) and any(
            words in " ".join(hit["asset"]["content"].split())
            for hit in client.call("/search", q=words, when="today")["results"]
        )

    return timed(eventually, found, 120)


def copy_delay(client, display):
    words = f"copied marker{rng.randrange(10**9)}"
    return timed(display.copy_text, words) + until_found(client, words)


def measure_arrivals(daemon, display, home):
    client, pid = Client(daemon), daemon.process.pid
    delays = [copy_delay(client, display) for _ in range(20)]
    print(f"a copy is found after: median {median(delays):.2f} s, slowest {max(delays):.2f} s")

    sample = SHARED / "samples/screenshots/editor-chat-light-retina.png"
    picture = sample.read_bytes() if sample.exists() else text_image(["Cursor Settings"])
    pages = ["\n".join(corpus.text(rng, 10) for _ in range(40)) for _ in range(300)]
    document = pdf_bytes([*pages[:-1], "the closing colophon"])
    backlog = [text_image([f"backlog picture {number}"] * 12) for number in range(15)]
    for number, data in enumerate(backlog):
        (home / "Pictures/Screenshots" / f"old{number}.png").write_bytes(data)
    time.sleep(3)
    searches, copies, peaks = [], [], []

    def meanwhile():
        searches.append(1000 * timed(client.ids, corpus.text(rng, 3)))
        peaks.extend(process_figure(child, "status", "VmHWM") for child in process_tree(pid)[1:])

    for name, data, words in (
        ("Pictures/Screenshots/new.png", picture, "Cursor Settings"),
        ("Downloads/300-pages.pdf", document, "closing colophon"),
    ):
        (home / name).write_bytes(data)
        print(f"{Path(name).name}, behind a backlog: {until_found(client, words, meanwhile):.1f} s")
        copies.append(copy_delay(client, display))
    print(f"meanwhile: search p95 {percentile(searches, 0.95):.0f} ms, a copy {max(copies):.2f} s")
    eventually(lambda: not client.call("/stats")["waiting"], 600)
    gone = timed(eventually, lambda: process_tree(pid) == [pid], 120)
    print(f"the worker: peak {max(peaks) / 1024:.0f} MB, gone {gone:.0f} s after its last job")


def cpu_seconds(pid):
    """Its own, and that of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def measure_idle(daemon, after):
    pid = daemon.process.pid

    def spent():
        # Any child that came and went would have added its page faults to the parent's count.
        child_faults = int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[8])
        return cpu_seconds(pid), process_figure(pid, "io", "write_bytes"), child_faults

    time.sleep(_IDLE_SECONDS)
    before = spent()
    time.sleep(_IDLE_SECONDS)
    cpu, written, child_faults = (now - then for now, then in zip(spent(), before, strict=True))
    spawned = "some" if child_faults or process_tree(pid) != [pid] else "no"
    print(
        f"idle {after}: {megabytes(pid):.0f} MB, {cpu / _IDLE_SECONDS:.2%} of a core, "
        f"{spawned} process spawned, {written} bytes written"
    )


def use_page_and_mcp(memex, daemon):
    with (
        Vault.open(load_settings(memex.environment())) as vault,
        httpx2.Client(base_url=daemon.url, trust_env=False, timeout=60) as http,
    ):
        http.get(sign_in.new_link(vault, daemon.url)).raise_for_status()
        http.get("/").raise_for_status()

        def search(token):
            assert not call(http, token, "search_vault", query=corpus.text(rng, 3))["isError"]

        first, later = timed(search, KEY), median(timed(search, KEY) for _ in range(20))
        search(Assistant(http, vault).connect()["access_token"])
        print(
            f"a search over /mcp: the first {first:.2f} s, later ones {1000 * later:.0f} ms, "
            f"{megabytes(daemon.process.pid):.0f} MB meanwhile"
        )


def main():
    sys.stdout.reconfigure(line_buffering=True)
    with scratch() as (memex, home), xvfb() as display:
        for folder in ("Downloads", "Desktop", "Pictures/Screenshots"):
            (home / folder).mkdir(parents=True)
        memex.env |= display.env | {
            "OMNICONTEXT_HISTORY_FILES": home / "History",
            "OMNICONTEXT_NOTES_DB": home / "NoteStore.sqlite",
        }
        measure_first_syncs(memex, home)
        corpus.write(home / "items.jsonl", 20_000)
        run_measured(memex, "import", home / "items.jsonl")
        print(f"the vault: {memex.json('status')['total']:,} items")
        with memex.daemon() as daemon:
            measure_arrivals(daemon, display, home)
            measure_idle(daemon, "after captures and HTTP requests")
            use_page_and_mcp(memex, daemon)
            measure_idle(daemon, "after the web page, /mcp and an OAuth sign-in too")


if __name__ == "__main__":
    main()
