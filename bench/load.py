"""The daemon under many writers and readers at once, and over many captures. Linux only.

python -m bench.load [--seconds 60]
python -m bench.load --captures 100000
"""

import argparse
import asyncio
import json
import os
import random
import subprocess
import threading
import time
from collections import Counter
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

from bench.corpus import Corpus
from bench.harness import megabytes, percentile, scratch
from memex.store import integrity
from memex.store.opening import UntouchedDatabase
from tests.support.mcp import over_stdio
from tests.support.program import COMMAND, KEY

WRITERS, READERS = 20, 5
WORDS_IN_A_SAVE = 30
READER_REST_SECONDS = 0.2


class Load:
    def __init__(self, daemon, corpus):
        self._daemon, self._corpus = daemon, corpus
        self._rng, self._numbers = random.Random(1), count()
        self.saved = {}
        self.errors = Counter()
        self.largest_wal = 0

    async def _write(self, goes_on, waits):
        """Speaks HTTP by hand, so that the client leaves the processors to the daemon."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self._daemon.info["port"])
        while goes_on():
            text = f"{self._corpus.text(self._rng, WORDS_IN_A_SAVE)} {next(self._numbers)}"
            began = time.perf_counter()
            writer.write(
                f"POST /ingest HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {KEY}\r\n"
                f"Content-Type: text/plain\r\nContent-Length: {len(text)}\r\n\r\n{text}".encode()
            )
            head = (await reader.readuntil(b"\r\n\r\n")).lower()
            length = int(head.partition(b"content-length:")[2].split()[0])
            reply = json.loads(await reader.readexactly(length))
            if reply["ok"]:
                self.saved[reply["id"]] = text
                waits.append(time.perf_counter() - began)
            else:
                self.errors[reply.get("error") or reply["message"]] += 1
            with suppress(FileNotFoundError):
                size = (self._daemon.memex.data_dir / "memex.db-wal").stat().st_size
                self.largest_wal = max(self.largest_wal, size)
        writer.close()

    def write_while(self, goes_on):
        """Returns how long each save took."""
        waits = []

        async def write_all():
            await asyncio.gather(*(self._write(goes_on, waits) for _ in range(WRITERS)))

        asyncio.run(write_all())
        return waits

    def _processor_seconds(self):
        fields = Path(f"/proc/{self._daemon.process.pid}/stat").read_text().rpartition(") ")[2]
        return sum(map(int, fields.split()[11:13])) / os.sysconf("SC_CLK_TCK")

    def write_for(self, seconds, label):
        began, used = time.monotonic(), self._processor_seconds()
        waits = self.write_while(lambda: time.monotonic() - began < seconds)
        print(
            f"{label}: {len(waits) / (time.monotonic() - began):,.0f} saves a second, "
            f"p99 {percentile(waits, 0.99) * 1000:,.0f} ms, longest {max(waits) * 1000:,.0f} ms, "
            f"{(self._processor_seconds() - used) / len(waits) * 1000:.2f} ms of processor each",
            flush=True,
        )

    def _read(self, assistant, stop, rng, answers):
        while not stop.wait(READER_REST_SECONDS):
            try:
                result = assistant.call("search_vault", query=self._corpus.text(rng, 3))
            except Exception as error:
                self.errors[repr(error)] += 1
                return
            answers.append(result.is_error)
            if result.is_error:
                self.errors[result.content[0].text] += 1

    @contextmanager
    def readers(self):
        stop, answers = threading.Event(), []
        with ExitStack() as stack:
            assistants = [
                stack.enter_context(over_stdio(self._daemon.memex)) for _ in range(READERS)
            ]
            for seed, assistant in enumerate(assistants):
                arguments = (assistant, stop, random.Random(seed), answers)
                (thread := threading.Thread(target=self._read, args=arguments)).start()
                stack.callback(thread.join)
            stack.callback(stop.set)
            yield
        print(f"{len(answers):,} searches over MCP")

    def check(self, imported=0):
        """Raises unless every acknowledged save, and nothing else, is in a sound vault."""
        database = UntouchedDatabase(self._daemon.memex.data_dir)
        with database.read() as sql:
            held = dict(sql.execute("SELECT id, content FROM items JOIN texts ON item = key"))
        lost = sum(held.get(item_id) != text for item_id, text in self.saved.items())
        print(
            f"{len(self.saved):,} saves, {lost} lost, {self.errors.total()} errors, "
            f"largest WAL {self.largest_wal / 2**20:.0f} MB"
        )
        assert not lost
        assert not self.errors, self.errors
        assert len(held) == len(self.saved) + imported
        assert not (problems := integrity.problems(database)), problems


def mixed(corpus, seconds, items):
    with scratch() as (memex, home), memex.daemon() as daemon:
        corpus.write(file := home / "import.jsonl", items, 0)
        load = Load(daemon, corpus)
        daemon.request("/health")
        load.write_for(seconds / 6, f"{WRITERS} writers")
        with load.readers():
            load.write_for(seconds / 6, f"{WRITERS} writers, {READERS} readers")
            command = [*COMMAND, "import", str(file), "--json"]
            with subprocess.Popen(command, env=memex.environment(), stdout=subprocess.PIPE) as job:
                load.write_for(seconds, f"{WRITERS} writers, {READERS} readers, an import")
                print(f"The import {'ran throughout' if job.poll() is None else 'ended first'}")
                report = json.load(job.stdout)
        assert report["ok"], report
        load.check(report["added"])


def steady(corpus, captures):
    with scratch() as (memex, _), memex.daemon() as daemon:
        load, pid = Load(daemon, corpus), daemon.process.pid
        for tenth in range(1, 11):
            load.write_while(lambda goal=captures * tenth // 10: len(load.saved) < goal)
            time.sleep(0.3)  # The writers' connections close.
            files = len(list(Path(f"/proc/{pid}/fd").iterdir()))
            print(f"{len(load.saved):8,} saves {megabytes(pid):5.0f} MB {files:4} open files")
        load.check()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--items", type=int, default=200_000, help="the size of the import")
    parser.add_argument("--captures", type=int, help="watch memory and open files instead")
    options = parser.parse_args()
    print(f"Load average before: {os.getloadavg()[0]:.1f}", flush=True)
    if options.captures:
        steady(Corpus(), options.captures)
    else:
        mixed(Corpus(), options.seconds, options.items)


if __name__ == "__main__":
    main()
