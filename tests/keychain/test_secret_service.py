"""The keychain on Linux, against a real GNOME Keyring."""

import os
import pwd
import secrets
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from memex.doctor.self_test import try_keychain
from memex.encryption import keychain
from memex.encryption.keychain import KeychainLocked, NoKeychain
from memex.errors import InvalidInput
from tests.support.needs import program

secretstorage = pytest.importorskip("secretstorage", reason="macOS has its own keychain")
from memex.encryption.keychain import secret_service  # noqa: E402

SECRET = secrets.token_hex(32)


def secret_tool(*arguments, input=""):
    command = [program("secret-tool"), *arguments, "service", "memex", "username", "vault"]
    return subprocess.run(command, input=input, capture_output=True, text=True, check=True).stdout


def test_an_entry_is_stored_replaced_and_removed(keyring):
    assert keychain.read("vault") is None
    keychain.store("vault", "first", "Memex: ~/Память")
    keychain.store("other", "kept", "Memex")
    keychain.store("vault", SECRET, "Memex")
    assert keychain.read("vault") == secret_tool("lookup") == SECRET
    keychain.remove("vault")
    keychain.remove("vault")
    assert keyring.entries() == {"other": "kept"}
    assert keyring.another_machine().entries() == {}


def test_another_programs_entry_is_read_and_replaced(keyring):
    secret_tool("store", "--label=Mine", "application", "other", input="theirs")
    assert keychain.read("vault") == "theirs"
    keychain.store("vault", SECRET, "Memex")
    assert secret_tool("search", "--all").count("secret = ") == 1
    assert keychain.read("vault") == SECRET


@pytest.mark.parametrize("since_login", [False, True])
def test_a_locked_keychain_is_never_taken_for_an_empty_one(keyring, since_login):
    keychain.store("vault", SECRET, "Memex")
    if since_login:
        keyring.stop()
        keyring.start(locked=True)
    else:
        keyring.lock()
    for attempt in (
        lambda: keychain.read("vault"),
        lambda: keychain.read("absent"),
        lambda: keychain.remove("vault"),
        lambda: keychain.store("vault", "new", "Memex"),
        keychain.unlock,
    ):
        with pytest.raises(KeychainLocked, match="is locked"):
            attempt()
    keyring.unlock()
    keychain.unlock()
    assert keychain.read("vault") == SECRET


def test_only_unlocking_asks_for_a_dialog(keyring):
    from jeepney import HeaderFields, MatchRule
    from jeepney.bus_messages import Monitoring

    keyring.lock()
    with keyring.connect() as monitor:
        rule = MatchRule(type="method_call").serialise()
        monitor.send_and_get_reply(Monitoring().BecomeMonitor([rule]))
        with pytest.raises(KeychainLocked):
            keychain.read("vault")
        with pytest.raises(KeychainLocked):
            keychain.unlock()
        calls = []
        while "Prompt" not in calls:
            calls.append(monitor.receive(timeout=30).header.fields.get(HeaderFields.member))
    assert calls.count("Hello") == 2


def test_an_entry_is_found_after_the_default_keyring_changes(keyring):
    from secretstorage.util import DBusAddressWrapper

    keychain.store("vault", SECRET, "Memex")
    label = {"org.freedesktop.Secret.Collection.Label": ("s", "Work")}
    [work] = keyring.call_with_password("CreateWithMasterPassword", "a{sv}", label)
    with keyring.connect() as connection:
        names = "/org/freedesktop/secrets", "org.freedesktop.Secret.Service"
        DBusAddressWrapper(*names, connection).call("SetAlias", "so", "default", work)
    assert keychain.read("vault") == SECRET
    keyring.lock()
    with pytest.raises(KeychainLocked):
        keychain.read("vault")


def test_each_missing_part_is_named(keyring, monkeypatch):
    keyring.stop()
    with pytest.raises(NoKeychain, match="No keychain is running"):
        keychain.read("vault")
    for file in keyring.folder.glob(".local/share/keyrings/*"):
        file.unlink()
    keyring.start(locked=True)
    with pytest.raises(NoKeychain, match="no default keyring"):
        keychain.store("vault", SECRET, "Memex")
    for address in ("", "disabled:", "nonsense", f"unix:path={keyring.folder}/gone"):
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", address)
        with pytest.raises(NoKeychain, match="no session bus"):
            keychain.read("vault")


def test_a_frozen_keychain_is_given_up_on(keyring, monkeypatch):
    monkeypatch.setattr(secret_service, "ANSWER_SECONDS", 0.3)
    keyring.freeze()
    with pytest.raises(KeychainLocked, match="did not answer"):
        keychain.read("vault")


def test_the_bus_is_found_in_a_stripped_environment(keyring, monkeypatch, home):
    keychain.store("vault", SECRET, "Memex")
    monkeypatch.delenv("DBUS_SESSION_BUS_ADDRESS")
    with pytest.raises(NoKeychain):
        secret_service._bus_address()
    monkeypatch.setattr(pwd, "getpwuid", lambda _: SimpleNamespace(pw_dir=str(home)))
    assert secret_service._bus_address() == f"unix:path=/run/user/{os.getuid()}/bus"
    monkeypatch.setenv("XDG_RUNTIME_DIR", str(keyring.folder))
    assert keychain.read("vault") == SECRET


def test_the_self_test_leaves_no_entry_and_does_not_ask_to_unlock(keyring):
    assert [finding.state for finding in try_keychain()] == ["ok"]
    assert keyring.entries() == {}
    keyring.lock()
    assert [finding.state for finding in try_keychain()] == ["skipped"]


def test_no_connection_stays_open(keyring):
    before = len(list(Path("/proc/self/fd").iterdir()))
    keychain.store("vault", SECRET, "Memex")
    keyring.lock()
    with pytest.raises(KeychainLocked):
        keychain.read("vault")
    assert len(list(Path("/proc/self/fd").iterdir())) <= before


@pytest.mark.parametrize("secret", ["", "two\nlines", "ключ", "x" * 513])
def test_a_secret_that_a_mac_could_not_give_back_is_refused(secret):
    with pytest.raises(InvalidInput, match="printable ASCII"):
        keychain.store("vault", secret, "Memex")
