"""A key that is missing, wrong or locked away, and getting it back."""

import os
import pty
import shutil
import subprocess

import pytest

from memex.encryption import keychain
from memex.encryption.key import Key
from memex.errors import InvalidInput
from memex.settings import write_sealed
from tests.encryption.conftest import snapshot
from tests.support.encryption import passphrase_command
from tests.support.mcp import over_stdio
from tests.support.needs import eventually
from tests.support.program import COMMAND, Memex, files_showing


@pytest.fixture
def phrase(plain, keyring):
    return plain.json("encrypt", "--yes")["recoveryPhrase"]


def require_named(memex, *words):
    """In a command, in doctor and to an assistant; and nothing is written."""
    before = snapshot(memex.data_dir)
    with over_stdio(memex) as assistant:
        told = [assistant.ask("save_to_vault", content="A plover", fails=True)]
    told += [memex.run(*each, status=1).stderr for each in (("add", "x"), ("doctor", "--salvage"))]
    (check,) = (c for c in memex.json("doctor", status=1)["checks"] if c["state"] == "fault")
    for message in (*told, f"{check['message']} {check['fix']}"):
        message = message.replace(str(memex.data_dir), "")
        assert all(word in message for word in words) and "damage" not in message, message
    assert snapshot(memex.data_dir) == before


@pytest.mark.parametrize(
    ("command", "words"),
    [("", "is missing"), ("echo nope", "is wrong"), ("false", "failed with status 1")],
)
def test_a_bad_passphrase_is_named(encrypted, command, words):
    encrypted.env["OMNICONTEXT_KEY_COMMAND"] = command
    require_named(encrypted, words, "OMNICONTEXT_KEY_COMMAND")
    assert encrypted.json("status", status=1)["encrypted"] is True


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("true", "printed nothing"),
        ("/no/such", "cannot be run"),
        ("a 'b", "not valid"),
        ("od -N16 /dev/urandom", "something else each time"),
    ],
)
def test_a_command_that_gives_no_passphrase_encrypts_nothing(plain, command, words):
    plain.env["OMNICONTEXT_KEY_COMMAND"] = command
    assert words in plain.run("encrypt", "--yes", status=1).stderr
    assert not (plain.data_dir / "encryption.json").exists()


def test_the_phrase_opens_a_backup_on_another_machine(plain, phrase, keyring, tmp_path):
    assert "is encrypted" in plain.run("backup", tmp_path / "copy").stdout
    assert not any(files_showing(tmp_path / "copy", w) for w in ("herons", "kingfisher", "bittern"))
    other = Memex(tmp_path / "copy", **keyring.another_machine().env)
    require_named(other, "missing", "memex unlock")
    assert "another key" in other.run("unlock", input=Key.random().phrase(), status=1).stderr
    numbered = "\n".join(f"{n}. {word.title()}" for n, word in enumerate(phrase.split(), 1))
    other.run("unlock", input=numbered)
    assert other.found("herons") and other.json("doctor")["ok"]


def test_the_phrase_moves_a_vault_to_a_machine_with_no_keychain(plain, phrase, keyring, tmp_path):
    keyring.stop()
    assert "OMNICONTEXT_KEY_COMMAND" in plain.run("search", "herons", status=1).stderr
    plain.env["OMNICONTEXT_KEY_COMMAND"] = passphrase_command(tmp_path)
    plain.run("unlock", input=phrase)
    assert plain.found("herons")


def test_a_wrong_entry_or_a_lost_header_is_mended_by_the_phrase(plain, phrase, keyring):
    (name,) = keyring.entries()
    keychain.store(name, Key.random().secret.hex(), "Another")
    assert "wrong key" in plain.run("search", "herons", status=1).stderr
    (plain.data_dir / "encryption.json").unlink()
    require_named(plain, "encryption.json", "memex unlock")
    plain.run("unlock", input=phrase)
    assert plain.found("herons")


def test_a_lost_header_lets_no_secret_be_written_in_plain(encrypted):
    (encrypted.data_dir / "encryption.json").unlink()
    before = snapshot(encrypted.data_dir)
    for command in (("keys", "show"), ("config", "set", "CLOUDFLARE_TUNNEL_TOKEN", "t0k3n")):
        assert "encryption.json" in encrypted.run(*command, status=1).stderr
    assert encrypted.json("status", status=1)["encrypted"] is True
    assert snapshot(encrypted.data_dir) == before


def test_secrets_from_under_another_key_are_not_called_damaged(encrypted):
    """As after restoring a backup from before the vault was decrypted and encrypted again."""
    write_sealed(encrypted.data_dir, Key.random(), {})
    (check,) = (c for c in encrypted.json("doctor", status=1)["checks"] if c["state"] == "fault")
    for told in (encrypted.run("recent", status=1).stderr, f"{check['message']} {check['fix']}"):
        assert "another key" in told and "Delete it" in told


def test_another_vaults_file_is_not_called_damaged(encrypted, tmp_path):
    other = Memex(tmp_path / "other", OMNICONTEXT_KEY_COMMAND="echo other")
    other.run("status")
    for words in ("is not encrypted", "is not this vault's"):
        shutil.copy(other.data_dir / "memex.db", encrypted.data_dir)
        assert words in encrypted.run("recent", status=1).stderr
        other.run("encrypt", "--yes")


def test_at_a_terminal_the_phrase_is_not_echoed(plain, phrase, keyring):
    plain.env |= keyring.another_machine().env
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    with subprocess.Popen([*COMMAND, "unlock"], env=plain.environment(), **streams) as process:
        shown = b""
        while b"empty line" not in shown:
            shown += os.read(ours, 999)
        os.write(ours, phrase.replace(" ", "\n", 3).encode() + b"\n")
        while b"unlocked" not in shown:
            shown += os.read(ours, 999)
    os.close(ours), os.close(theirs)
    assert process.returncode == 0 and phrase[-20:].encode() not in shown


def test_a_keychain_locked_at_login_makes_the_daemon_and_a_server_wait(plain, phrase, keyring):
    keyring.stop()
    keyring.start(locked=True)
    vault_file = (plain.data_dir / "memex.db").read_bytes()
    with plain.daemon() as daemon, over_stdio(plain) as assistant:
        assert "locked" in daemon.info["trouble"]["Vault"]
        assert "locked" in (plain.data_dir / "daemon.log").read_text()
        assert "daemon is waiting" in plain.run("status", status=1).stderr
        assert "locked" in assistant.ask("search_vault", query="herons", fails=True)
        assert (plain.data_dir / "memex.db").read_bytes() == vault_file
        keyring.unlock()
        eventually(lambda: "url" in daemon.info)
        assert "sluice" in assistant.ask("search_vault", query="herons")
        key = plain.run("keys", "show").stdout.strip()
        keyring.lock()  # What is open stays open.
        assert daemon.request("/search?q=herons", key=key)[1]["results"]
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
        call["params"] = {"name": "search_vault", "arguments": {"query": "herons"}}
        accept = {"Accept": "application/json, text/event-stream"}
        assert "sluice" in str(daemon.request("/mcp", call, key=key, headers=accept))
        assert "has read" in plain.run("config", "set", "OMNICONTEXT_NO_NOTES", "1").stdout
        assert not daemon.info["trouble"]


def test_a_waiting_daemon_takes_the_command_once_it_is_set(encrypted):
    command = encrypted.env.pop("OMNICONTEXT_KEY_COMMAND")
    with encrypted.daemon() as daemon:
        assert daemon.info["waiting"] == "key"
        encrypted.run("config", "set", "OMNICONTEXT_KEY_COMMAND", command)
        eventually(lambda: "url" in daemon.info)


def test_a_mistyped_phrase_is_explained_without_being_quoted():
    words = Key(bytes(range(32))).phrase().split()
    for typed, told in (
        (words[:23], "not 23"),
        ([*words[:4], "herron", *words[5:]], "Word 5"),
        ([words[1], words[0], *words[2:]], "wrong order"),
    ):
        with pytest.raises(InvalidInput, match=told):
            Key.from_phrase(" ".join(typed))


def test_the_phrase_is_not_kept_when_it_is_copied(plain, keyring):
    shown = plain.run("encrypt", "--yes").stdout
    lines = [line for line in shown.splitlines() if line.startswith("    ")]
    plain.run("add", "-", input="\n".join(lines), status=None)
    plain.run("add", "-", input=shown, status=None)
    assert not [line for line in lines if line.strip() in plain.run("export").stdout]
