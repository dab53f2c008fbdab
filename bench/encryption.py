"""What encryption costs, beside a plain vault with the same real prose. Linux only.

python -m bench.encryption [--pages 5000]

The two vaults take turns, so they share any drift. The keychain is a real GNOME Keyring.
"""

import argparse
import json
import os
import shutil
import sys
import time
from contextlib import ExitStack, closing
from statistics import median

from bench import library
from bench.harness import Client, megabytes, percentile, scratch, timed
from memex.settings import Settings
from memex.vault import Vault
from tests.support.encryption import passphrase_command
from tests.support.keyring import Keyring
from tests.support.program import Memex

_IMPORTS, _COLD_RUNS, _REST_SECONDS = 3, 15, 125


def _report(what, plain, encrypted, unit):
    ratio = encrypted / plain
    print(f"{what:<44}{plain:8.2f} {unit} plain{encrypted:8.2f} {unit} encrypted{ratio:7.2f}x")


def measure_import(both, file):
    seconds = [], []
    for _ in range(_IMPORTS):
        for memex, taken, start in zip(
            both, seconds, (["status"], ["encrypt", "--yes"]), strict=True
        ):
            shutil.rmtree(memex.data_dir, ignore_errors=True)
            memex.run(*start)
            taken.append(timed(memex.run, "import", file))
    _report("import", *map(median, seconds), "s ")


def measure_search(both, questions):
    with ExitStack() as stack:
        vaults = [stack.enter_context(Vault.open(Settings(memex.data_dir))) for memex in both]
        for caches in ("warm", "emptied"):
            times = [], []
            for question in questions:
                for vault, taken in zip(vaults, times, strict=True):
                    if caches == "emptied":  # Every page that it needs is decrypted anew.
                        vault.database.release_memory()
                    taken.append(1000 * timed(vault.search, question))
            for share in (0.5, 0.95):
                figures = (percentile(taken, share) for taken in times)
                _report(f"search, caches {caches}, p{100 * share:.0f}", *figures, "ms")


def measure_cold_search(programs, question):
    times = {name: [] for name in programs}
    for _ in range(_COLD_RUNS):
        for name, memex in programs.items():
            times[name].append(timed(memex.run, "search", question))
    plain = median(times.pop("plain"))
    for name, taken in times.items():
        print(f"cold `memex search`, {name}: {median(taken) - plain:+.3f} s on {plain:.3f} s")


def measure_idle(memex, questions):
    call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    call["params"] = {"name": "search_vault", "arguments": {"query": questions[0]}}
    with memex.daemon() as daemon:
        client = Client(daemon)
        for question in questions[:100]:
            client.ids(question)
        accept = {"Accept": "application/json, text/event-stream"}
        assert not daemon.request("/mcp", call, headers=accept)[1]["result"]["isError"]
        time.sleep(_REST_SECONDS)
        print(f"the idle daemon, after HTTP and /mcp: {megabytes(daemon.process.pid):.0f} MB")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", type=int, default=5000)
    pages = list(library.pages(parser.parse_args().pages))
    sys.stdout.reconfigure(line_buffering=True)
    questions = [q.bare for some in library.questions(pages, 50, 1).values() for q in some]
    with scratch() as (plain, home), closing(Keyring()) as keyring:
        os.environ.update(keyring.env)
        (file := home / "pages.jsonl").write_text("".join(json.dumps(p) + "\n" for p in pages))
        encrypted, by_command = (
            Memex(home / name, **plain.env | {"OMNICONTEXT_DATA_DIR": home / name})
            for name in ("keychain", "passphrase")
        )
        measure_import((plain, encrypted), file)
        measure_search((plain, encrypted), questions)
        shutil.copytree(plain.data_dir, by_command.data_dir)
        by_command.env["OMNICONTEXT_KEY_COMMAND"] = passphrase_command(home)
        size = (plain.data_dir / "memex.db").stat().st_size / 1e6
        print(f"encrypting {size:.0f} MB: {timed(by_command.run, 'encrypt', '--yes'):.1f} s")
        programs = {"plain": plain, "keychain": encrypted, "passphrase": by_command}
        measure_cold_search(programs, questions[100])
        measure_idle(encrypted, questions)


if __name__ == "__main__":
    main()
