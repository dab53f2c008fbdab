"""`kill -9` at random moments, and what the vault holds afterwards. Linux only.

python -m bench.crashes [--rounds 200] [--seed 1] [--only importing] [--encrypted]
"""

import argparse
import base64
import http.client
import json
import random
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import apsw

from bench.corpus import Corpus
from bench.harness import process_tree, scratch
from memex.encryption.unlocking import KEY_COMMAND, is_encrypted
from memex.ingest import upkeep
from memex.settings import load_settings
from memex.store import integrity, meta
from memex.store.migrations import APPLICATION_ID, MIGRATIONS
from memex.store.opening import UntouchedDatabase
from memex.vault import Vault
from tests.support.documents import text_image
from tests.support.encryption import passphrase_command
from tests.support.needs import eventually
from tests.support.program import COMMAND, files_holding, files_showing
from tests.support.vaults import write_lines
from tests.tunnel import stand_in

HELD, IMPORTED = 1200, 5000
# Only the items that are to be forgotten have these words.
FORGOTTEN, DOOMED = "quokkaforgotten", "quokkadoomed"
_LASTING_FILES = ("memex.db", "daemon.log", "daemon.lock", "converting.lock", ".env")
_LASTING_FILES += ("encryption.json", "secrets.sealed")


def _opened(memex):
    return Vault.open(load_settings(memex.environment()))


def _held(vault):
    return {item["id"]: item for item in map(json.loads, vault.owner.export())}


def _is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def _write_in_first_format(source, target):
    """The same rows, in the tables and columns that the first format had."""
    with closing(apsw.Connection(str(target))) as sql:
        sql.execute(MIGRATIONS[0].read_text()).fetchall()
        sql.execute(f"PRAGMA application_id={APPLICATION_ID}; PRAGMA user_version=1")
        tables = (
            "SELECT name FROM pragma_table_list WHERE type != 'virtual' AND name NOT LIKE '%schema'"
        )
        names = [name for (name,) in sql.execute(tables)]
        sql.execute("ATTACH ? AS today", (str(source),))
        for table in names:
            columns = ", ".join(row[1] for row in sql.execute(f"PRAGMA main.table_info({table})"))
            copy = f"INSERT OR REPLACE INTO main.{table} SELECT {columns} FROM today.{table}"
            sql.execute(f"DELETE FROM main.{table}; {copy}")
        sql.execute("DELETE FROM meta WHERE name = 'vectors_erased'")  # Format 4 adds it.


class Material:
    """What the rounds start from: a vault in the oldest format and in today's, and an import."""

    def __init__(self, folder):
        picture = base64.b64encode(text_image(["A picture"])).decode()
        items = list(Corpus().items(HELD + IMPORTED))
        for number, item in enumerate(items):
            item["content"] = f"{DOOMED * (number % 3 == 1)} n{number} {item['content'][:600]}"
            if number % 40 == 1:
                item["pictures"] = [{"preview": picture, "thumbnail": picture}]
        items[0]["content"] = FORGOTTEN
        self.file = write_lines(folder / "all.jsonl", items)
        self.texts = {item["id"]: item["content"] for item in items[1:]}
        self.held = [item["id"] for item in items[1:HELD]]
        self.oldest, self.current = folder / "oldest", folder / "current"
        with scratch() as (memex, home):
            with _opened(memex) as vault:
                vault.owner.import_file(write_lines(home / "held.jsonl", items[:HELD]))
                vault.forget([items[0]["id"]])
            shutil.copytree(memex.data_dir, self.oldest, ignore=shutil.ignore_patterns("memex.db*"))
            _write_in_first_format(memex.data_dir / "memex.db", self.oldest / "memex.db")
            _opened(memex).close()
            shutil.copytree(memex.data_dir, self.current)


class Round:
    """Each trial kills a real program, then tells whether that cut its work short."""

    def __init__(self, material, memex, home, rng):
        self.material, self.memex, self.home, self.rng = material, memex, home, rng
        # What was acknowledged: the words that each id must have, and those that must be gone.
        self.saved = {item_id: material.texts[item_id] for item_id in material.held}
        self.forgotten = [FORGOTTEN]
        self._temporary = home / "tmp"
        self._temporary.mkdir()
        memex.env["TMPDIR"] = self._temporary

    def _start(self, *arguments):
        """Returns once the command has opened the vault."""
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        command = [*COMMAND, *map(str, arguments)]
        process = subprocess.Popen(command, env=self.memex.environment(), **quiet)
        while process.poll() is None and not (self.memex.data_dir / "memex.db-wal").exists():
            time.sleep(0.001)
        return process

    def _kill(self, process, within):
        time.sleep(self.rng.uniform(0, within))
        process.send_signal(signal.SIGSTOP)  # So that it starts no child after they are listed.
        children = process_tree(process.pid)[1:]
        process.kill()
        process.wait()
        eventually(lambda: not any(map(_is_alive, children)))
        if (untouched := UntouchedDatabase(self.memex.data_dir)).version() == len(MIGRATIONS):
            assert not (problems := integrity.problems(untouched)), problems

    def _with_tunnel(self):
        program = self.home / "cloudflared"
        command = shlex.join([sys.executable, "-I", "-S", stand_in.__file__])
        program.write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        program.chmod(0o755)
        self.memex.env |= {
            "OMNICONTEXT_CLOUDFLARED": program,
            "STAND_IN_DIR": self.home,
            "API_ALLOW_REMOTE": 1,
            "CLOUDFLARE_TUNNEL_TOKEN": "stand-in",
        }

    def _keep_saving(self, daemon, writer):
        with suppress(OSError, http.client.HTTPException, ValueError, KeyError):
            for number in count():
                word = f"heron{writer}x{number}x"
                _, reply = daemon.request("/ingest", {"content": f"A note about {word}"})
                if number % 5:
                    self.saved[reply["id"]] = word
                elif daemon.request(f"/assets?id={reply['id']}", method="DELETE")[1]["ok"]:
                    self.forgotten.append(word)

    def capture(self):
        self._with_tunnel()
        with self.memex.daemon() as daemon:
            writers = [
                threading.Thread(target=self._keep_saving, args=(daemon, n)) for n in range(4)
            ]
            for writer in writers:
                writer.start()
            eventually(lambda: self.forgotten[1:] and (self.home / "0.json").exists())
            was_saving = all(writer.is_alive() for writer in writers)
            self._kill(daemon.process, 0.3)
            for writer in writers:
                writer.join()
        return was_saving

    def importing(self):
        self._kill(self._start("import", self.material.file), 1.2)
        with _opened(self.memex) as vault:
            report = vault.owner.import_file(self.material.file)
        self.saved = self.material.texts
        return report.counts.added > 0

    def reading(self):
        """Uploads, whose bytes are nowhere but in the vault. The image needs OCR."""
        uploads = {"Marsh harrier": ("image/png", text_image(["Marsh harrier"]))}
        uploads |= {f"egret{n}": ("text/csv", f"bird\negret{n}".encode()) for n in range(12)}
        with self.memex.daemon() as daemon:
            for words, (kind, data) in uploads.items():
                head = 'Content-Disposition: form-data; name="file"; filename="upload"'
                body = f"--cut\r\n{head}\r\nContent-Type: {kind}\r\n\r\n".encode() + data
                form = {"Content-Type": "multipart/form-data; boundary=cut"}
                _, reply = daemon.request("/ingest", body + b"\r\n--cut--\r\n", headers=form)
                self.saved[reply["id"]] = words
            self._kill(daemon.process, self.rng.choice((0.3, 2)))
        with _opened(self.memex) as vault:
            was_waiting = vault.stats()["waiting"] > 0
            with self.memex.daemon():
                eventually(lambda: not vault.stats()["waiting"], 120)
        return was_waiting

    def migration(self):
        shutil.rmtree(self.memex.data_dir)
        shutil.copytree(self.material.oldest, self.memex.data_dir)
        self._kill(self._start("status"), 0.006)
        version = UntouchedDatabase(self.memex.data_dir).version()
        assert version in (1, len(MIGRATIONS))
        return version == 1

    def reindexing(self):
        with _opened(self.memex) as vault, vault.database.write() as tx:
            meta.put(tx.sql, "analyser_done", "an older one")
        with self.memex.daemon() as daemon:
            self._kill(daemon.process, 0.5)
        with _opened(self.memex) as vault, vault.database.read() as sql:
            return bool(upkeep.due_backfills(sql, vault.gate))

    def forgetting(self):
        self._kill(process := self._start("forget", "--query", DOOMED, "--yes"), 0.3)
        with _opened(self.memex) as vault:
            vault.owner.forget(vault.owner.preview(query=DOOMED))
        self.saved = {key: text for key, text in self.saved.items() if DOOMED not in text}
        self.forgotten.append(DOOMED)
        # The items vanish at once, so only the command's end tells that their bytes had gone.
        return process.returncode != 0

    def _converting(self, verb):
        """Whichever state it is left in must be that state all through."""
        data_dir = self.memex.data_dir
        process = self._start(verb, "--yes")
        while process.poll() is None and not (data_dir / "converting.part").exists():
            time.sleep(0.001)
        self._kill(process, 0.35)
        assert bool(files_showing(data_dir, self.saved["i3"][:40])) != is_encrypted(data_dir)
        assert bool(files_showing(data_dir, "IHDR\0\0")) != is_encrypted(data_dir)
        return process.returncode != 0

    def set_passphrase(self):
        self.memex.run("config", "set", KEY_COMMAND, passphrase_command(self.home))

    def encrypting(self):
        self.set_passphrase()
        return self._converting("encrypt")

    def decrypting(self):
        self.encrypt()
        return self._converting("decrypt")

    def encrypt(self):
        self.set_passphrase()
        self.memex.run("encrypt", "--yes")

    def check(self):
        data_dir = self.memex.data_dir
        with _opened(self.memex) as vault:
            # What the daemon's housekeeping does when it starts.
            upkeep.drop_stray_files(vault.gate)
            upkeep.run_backfills(vault.gate, lambda count: None)
            assert not (problems := integrity.problems(vault.database)), problems
            held = _held(vault)
            assert not vault.stats()["waiting"]
            assert vault.search("n3").hits[0].item.id == "i3"
        lost = [key for key, text in self.saved.items() if text not in _text_of(held.get(key))]
        assert not lost, f"acknowledged, and lost: {lost[:5]}"
        for word in {*self.forgotten[:2], *self.forgotten[-2:]}:
            assert not files_holding(data_dir, word), f"{word} is on disk"
        everything = " ".join(map(_text_of, held.values()))
        assert not [word for word in self.forgotten if word in everything]
        pictures = 2 * sum(len(item.get("pictures", ())) for item in held.values())
        assert len(list(data_dir.glob("assets/*"))) == pictures
        # The next daemon replaces daemon.json, and nothing believes it until then.
        left = [path.name for path in (*data_dir.glob("*"), *data_dir.glob("spool/*"))]
        left = set(left) - {*_LASTING_FILES, "assets", "spool", "daemon.json"}
        left |= {path.name for path in self._temporary.rglob("*")}
        assert not left, left


def _text_of(item):
    return item["content"] if item else ""


TRIALS = ("capture", "importing", "reading", "migration", "reindexing", "forgetting")
CONVERSIONS = ("encrypting", "decrypting")
TRIALS += CONVERSIONS


def run_round(material, trial, seed, encrypted=False):
    """Raises on any loss. True if the kill came before the work was done."""
    with scratch() as (memex, home):
        shutil.copytree(material.current, memex.data_dir)
        played = Round(material, memex, home, random.Random(seed))
        if encrypted and trial not in (*CONVERSIONS, "migration"):
            played.encrypt()
        was_cut_short = getattr(played, trial)()
        played.check()
    return was_cut_short


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", choices=TRIALS)
    parser.add_argument("--encrypted", action="store_true")
    options = parser.parse_args()
    rounds, cut_short, failed = Counter(), Counter(), Counter()
    with scratch() as (_, folder):
        material = Material(folder)
        for seed in range(options.seed, options.seed + options.rounds):
            trial = options.only or TRIALS[seed % len(TRIALS)]
            rounds[trial] += 1
            try:
                cut_short[trial] += run_round(material, trial, seed, options.encrypted)
            except Exception as error:
                failed[trial] += 1
                print(f"{trial}, seed {seed}: {error!r}", flush=True)
    for trial, total in rounds.items():
        print(f"{trial:12}{total:4} rounds{cut_short[trial]:4} cut short{failed[trial]:4} failed")
    sys.exit(failed.total() > 0)


if __name__ == "__main__":
    main()
