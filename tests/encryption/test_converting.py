"""`memex encrypt` and `memex decrypt`, through the real program."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from unittest.mock import Mock

import pytest

from memex import presence
from memex.cli.encryption import _daemon_afterwards, encrypt_and_describe
from memex.encryption import staging
from memex.errors import VaultError
from memex.store import integrity
from memex.vault import conversion
from tests.encryption.conftest import opened, snapshot
from tests.support.encryption import PASSPHRASE
from tests.support.mcp import over_stdio
from tests.support.program import files_holding, files_showing

TOKEN = "tunnel-" + "t0k3n" * 12
WORDS = ("herons", "kingfisher", "bittern")


def contents(memex):
    with opened(memex) as vault:
        assert integrity.problems(vault.database) == []
        items = [json.loads(line) for line in vault.owner.export()]
        spooled = [vault.assets.read(path) for path in vault.assets.spool_dir.glob("*")]
        keys = vault.settings.api_key, vault.settings.tunnel_token
    return [(item["id"], item["content"], item.get("pictures")) for item in items], spooled, keys


def test_a_copy_reveals_nothing_and_decrypting_gives_all_back(plain, keyring):
    main_key = plain.run("keys", "show").stdout.strip()
    plain.run("config", "set", "CLOUDFLARE_TUNNEL_TOKEN", TOKEN)
    with (plain.data_dir / ".env").open("a") as file:
        file.write(f"# OMNICONTEXT_API_KEY={main_key}\n# Mine\nOMNICONTEXT_NO_NOTES=1\n")
    before = contents(plain)
    assert all(files_showing(plain.data_dir, text) for text in (*WORDS, main_key, TOKEN))

    done = plain.run("encrypt", "--yes")
    phrase = re.findall(r"^    ([a-z ]+)$", done.stdout, re.MULTILINE)
    assert len(" ".join(phrase).split()) == 24 and "blobUri" in done.stderr
    (secret,) = keyring.entries().values()
    for text in (*WORDS, main_key, TOKEN, secret, phrase[0], "SQLite format", "PNG\r\n"):
        assert not files_showing(plain.data_dir, text), text
    assert all(files_holding(plain.data_dir, text) for text in (*WORDS, main_key, TOKEN))
    assert (plain.data_dir / ".env").read_text() == "# Mine\nOMNICONTEXT_NO_NOTES=1\n"
    assert plain.json("status")["encrypted"] is True and contents(plain) == before
    (shot,) = plain.found("kingfisher")
    assert "blobUri" not in shot["metadata"] and shot["metadata"]["pictureCount"] == 1
    assert "recoveryPhrase" not in plain.json("encrypt", "--yes")

    plain.run("decrypt", "--yes")
    keyring.stop()
    assert plain.json("status")["encrypted"] is False and contents(plain) == before
    assert "blobUri" in plain.found("kingfisher")[0]["metadata"]
    assert {path.name for path in plain.data_dir.iterdir()} == {
        *("memex.db", ".env", "assets", "spool", "converting.lock")
    }


def test_keys_made_later_are_sealed_too(encrypted):
    first = encrypted.run("keys", "show").stdout.strip()
    second = encrypted.json("keys", "rotate", "main")["key"]
    encrypted.run("config", "set", "CLOUDFLARE_TUNNEL_TOKEN", TOKEN)
    assert encrypted.run("keys", "show").stdout.strip() == second != first
    assert not any(files_showing(encrypted.data_dir, t) for t in (first, second, TOKEN, PASSPHRASE))
    assert encrypted.json("config")["settings"]["CLOUDFLARE_TUNNEL_TOKEN"] == "(set)"
    encrypted.run("config", "unset", "CLOUDFLARE_TUNNEL_TOKEN")
    assert encrypted.json("config")["settings"]["CLOUDFLARE_TUNNEL_TOKEN"] is None


def test_it_asks_first_and_needs_somewhere_to_keep_the_key(plain):
    before = snapshot(plain.data_dir)
    assert "free space" in plain.run("encrypt", input="n\n", status=1).stderr
    assert "OMNICONTEXT_KEY_COMMAND" in plain.run("encrypt", input="y\n", status=1).stderr
    assert snapshot(plain.data_dir) == before


def test_it_points_out_the_plain_copies_that_it_knows(with_passphrase, tmp_path):
    memex, data_dir = with_passphrase, with_passphrase.data_dir
    for name in ("kept", "deleted"):
        memex.run("backup", tmp_path / name)
    shutil.rmtree(tmp_path / "deleted")
    shutil.copytree(tmp_path / "kept", tmp_path / "data-old")
    memex.run("export", tmp_path / "all.jsonl")
    (data_dir / "db.json.migrated").write_text("[]")
    reply = memex.json("encrypt", "--yes")
    expected = ["kept", "all.jsonl", "data-old", "data/db.json.migrated"]
    assert reply["plainCopies"] == [str(tmp_path / name) for name in expected]
    assert "Only this shell" in reply["message"] and "TypeScript" in reply["message"]
    assert "not encrypted" in memex.run("export", tmp_path / "later.jsonl").stdout
    assert "not encrypted" in memex.run("export").stderr


def test_the_daemon_and_a_stdio_server_carry_on_across_both_conversions(with_passphrase):
    memex = with_passphrase
    key = memex.run("keys", "show").stdout.strip()
    with memex.daemon() as daemon, over_stdio(memex) as assistant:
        for verb, word in (("encrypt", "avocet"), ("decrypt", "curlew")):
            assistant.ask("save_to_vault", content=f"Seen before: {word}")
            assert "capturing again" in memex.run(verb, "--yes").stdout
            assert daemon.request("/ingest", {"content": f"By phone: {word}"}, key=key)[1]["ok"]
            # The server now closes the old file, which must not take the new one's WAL along.
            assistant.ask("save_to_vault", content=f"Seen after: {word}")
            assert len(memex.found(word)) == 3
            assert bool(files_showing(memex.data_dir, word)) == (verb == "decrypt")
            assert assistant.call("get_asset_by_id", id="shot").content[-1].type == "image"


def test_an_open_older_release_cannot_save_into_the_replaced_file(with_passphrase, released):
    shutil.rmtree(released.data_dir)
    with over_stdio(released) as old, released.daemon() as daemon:
        old.ask("save_to_vault", content="Oars from before")
        assert "daemon was stopped" in with_passphrase.run("encrypt", "--yes").stdout
        assert daemon.process.wait(5) == 0
        assert "Oars" not in old.ask("search_vault", query="before", fails=True)
        old.ask("save_to_vault", content="Oars from after", fails=True)
    assert len(with_passphrase.found("oars")) == 1
    assert not files_showing(released.data_dir, "oars")


def test_a_save_that_waited_for_the_conversion_is_refused_and_not_lost(with_passphrase):
    waiting = []
    with opened(with_passphrase) as other, opened(with_passphrase) as vault:
        with ThreadPoolExecutor() as pool:

            @contextmanager
            def progress(step, total):
                waiting.append(pool.submit(other.save_text, f"During {step}"))
                yield lambda amount: None

            conversion.encrypt(vault.database, vault.settings, show_phrase=print, progress=progress)
        for save in waiting:
            with pytest.raises(VaultError, match="replaced"):
                save.result()
    assert len(waiting) == 2


def test_the_loser_of_two_conversions_leaves_only_the_winners_key(plain, keyring):
    with opened(plain) as winner, opened(plain) as loser:
        conversion.encrypt(winner.database, winner.settings, show_phrase=print)
        kept = keyring.entries()
        with pytest.raises(VaultError, match="came first"):
            conversion.encrypt(loser.database, loser.settings, show_phrase=print)
    assert len(kept) == 1 and keyring.entries() == kept


@pytest.mark.parametrize("interrupted", [False, True])
def test_a_daemon_with_no_key_is_not_said_to_capture(tmp_path, monkeypatch, interrupted):
    """It announces its trouble a moment before it announces that it waits."""
    (tmp_path / "encryption.json").touch()
    trouble = {"trouble": {"Vault": "No key."}}
    last = KeyboardInterrupt if interrupted else trouble | {"waiting": "key"}
    monkeypatch.setattr(presence, "find_daemon", Mock(side_effect=[trouble, last]))
    (line,) = _daemon_afterwards(tmp_path, {"restarts": True})
    assert ("not resumed yet" if interrupted else "captures nothing. No key.") in line


@pytest.mark.parametrize("is_committed", [False, True])
def test_ctrl_c_ends_with_the_truth(plain, keyring, monkeypatch, capsys, is_committed):
    commit = staging.commit

    def interrupted(data_dir):
        if is_committed:
            commit(data_dir)
        raise KeyboardInterrupt

    monkeypatch.setattr(staging, "commit", interrupted)
    reply = {}
    with opened(plain) as vault, suppress(KeyboardInterrupt):
        reply = encrypt_and_describe(vault, as_json=True)
    assert ("recoveryPhrase" in reply) == bool(keyring.entries()) == is_committed
    assert ("as it was" in capsys.readouterr().err) != is_committed
    assert bool(files_showing(plain.data_dir, "herons")) != is_committed


# Dies at the given one of the calls that change a name in the data folder.
DYING = """
import os, signal, sys
from memex.cli import main

left = [int(sys.argv.pop(1))]
def audit(event, arguments):
    if event in ("os.rename", "os.remove", "os.rmdir") and "converting" in str(arguments):
        if not str(arguments[0]).endswith(".part") or str(arguments[0]).endswith("converting.part"):
            left[0] -= 1
            if left[0] < 0:
                os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(audit)
main()
"""


@pytest.mark.parametrize("verb", ["encrypt", "decrypt"])
def test_a_kill_before_any_step_of_the_swap_leaves_one_whole_state(with_passphrase, verb, tmp_path):
    memex, states = with_passphrase, []
    memex.run("keys", "show")
    if verb == "decrypt":
        memex.run("encrypt", "--yes")
    before = contents(memex)
    shutil.copytree(memex.data_dir, tmp_path / "start")
    for step in range(50):
        command = [sys.executable, "-c", DYING, str(step), verb, "--yes"]
        status = subprocess.run(command, env=memex.environment(), capture_output=True).returncode
        assert contents(memex) == before
        states.append(is_encrypted := (memex.data_dir / "encryption.json").exists())
        assert {not files_showing(memex.data_dir, w) for w in (*WORDS, before[2][0])} == {
            is_encrypted
        }
        assert not any(path.is_dir() for path in memex.data_dir.glob("converting*"))
        if status != -signal.SIGKILL:
            break
        shutil.rmtree(memex.data_dir)
        shutil.copytree(tmp_path / "start", memex.data_dir)
    assert status == 0 and len(states) > 8
    assert states == sorted(states, reverse=verb == "decrypt") and states[0] != states[-1]


def test_a_disk_that_is_full_or_fills_up_changes_nothing(disk, plain, keyring, monkeypatch):
    before = contents(plain)
    with opened(plain) as vault, disk.full():
        assert "free space" in plain.run("encrypt", "--yes", status=1).stderr
        os.truncate(disk.folder / "filler", (disk.folder / "filler").stat().st_size - 100_000)
        monkeypatch.setattr(conversion, "require_possible", lambda database: None)
        with pytest.raises(VaultError, match=r"disk is full.*as it was"):
            conversion.encrypt(vault.database, vault.settings, show_phrase=print)
    assert contents(plain) == before and not keyring.entries()
    assert not plain.json("status")["encrypted"]


def test_a_damaged_vault_is_not_replaced(with_passphrase):
    with (with_passphrase.data_dir / "memex.db").open("r+b") as file:
        at = file.read().index(b"herons nest")
        file.seek(at - at % 4096)
        file.write(b"\xfe" * 4096)
    assert "damaged" in with_passphrase.run("encrypt", "--yes", status=1).stderr
    assert not (with_passphrase.data_dir / "encryption.json").exists()


def test_a_linked_database_is_refused(with_passphrase, tmp_path):
    file = with_passphrase.data_dir / "memex.db"
    file.rename(tmp_path / "elsewhere.db")
    file.symlink_to(tmp_path / "elsewhere.db")
    assert "is a link" in with_passphrase.run("encrypt", "--yes", status=1).stderr
