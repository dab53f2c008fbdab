"""The keychain on macOS, against a strict fake of `security` and of one framework call."""

import ctypes
import os
import secrets
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest

from memex.encryption import keychain
from memex.encryption.keychain import KeychainError, KeychainLocked, NoKeychain, macos
from tests.keychain import fake_security

SECRET = secrets.token_hex(32)


@pytest.fixture
def mac(tmp_path, monkeypatch):
    fake = fake_security.Keychain(tmp_path / "keychain.json")
    fake.create()
    program = tmp_path / "security"
    program.write_text(
        f"#!/usr/bin/env {Path(sys.executable).name}\n"
        f"{Path(fake_security.__file__).read_text()}\nmain({str(fake.file)!r})"
    )
    program.chmod(0o700)

    @ctypes.CFUNCTYPE(ctypes.c_int32, ctypes.c_void_p, ctypes.POINTER(ctypes.c_uint32))
    def get_status(which, flags):
        if which or not fake["exists"]:
            return fake_security.NO_DEFAULT
        flags[0] = 0b010 if fake["locked"] else 0b111  # Writable, readable, unlocked.
        return 0

    fake.framework = SimpleNamespace(SecKeychainGetStatus=get_status)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setattr(ctypes, "CDLL", {macos.FRAMEWORK: fake.framework}.__getitem__)
    monkeypatch.setattr(macos, "SECURITY", str(program))
    monkeypatch.setattr("memex.encryption.keychain._ON_MACOS", True)
    return fake


def test_an_entry_is_stored_replaced_and_removed(mac):
    assert keychain.read("vault") is None
    keychain.store("vault", "first", "Memex")
    keychain.store("vault", SECRET, "Memex")
    assert keychain.read("vault") == SECRET
    keychain.remove("vault")
    keychain.remove("vault")
    assert (mac["items"], mac["dialogs"]) == ({}, [])
    assert SECRET not in str(mac["commands"])


@pytest.mark.parametrize("text", ["-w", ' it\'s "quoted" \\ $HOME ', "\\" * 512])
def test_text_stays_text(mac, text):
    keychain.store(text, text, "Память\n" + "😀" * 2000)
    assert keychain.read(text) == text
    assert mac["items"][f"memex/{text}"]["label"].startswith("Память😀")


def test_the_entry_does_not_belong_to_python_and_so_outlives_its_upgrade(mac):
    keychain.store("vault", SECRET, "Memex")
    mac.add("memex/pythons", SECRET, "Memex", "python3.12")
    mac.set(answer="impossible")
    with pytest.raises(fake_security.Failure):
        mac.find("memex/pythons", "python3.13")
    assert mac["items"]["memex/vault"]["made_by"] == fake_security.ITSELF
    assert keychain.read("vault") == SECRET


def test_a_locked_keychain_shows_no_dialog_and_is_never_taken_for_an_empty_one(mac):
    keychain.store("vault", SECRET, "Memex")
    mac.set(locked=True, password_is_right=False)
    for attempt in (
        lambda: keychain.read("vault"),
        lambda: keychain.read("absent"),
        lambda: keychain.remove("vault"),
        lambda: keychain.store("vault", "new", "Memex"),
        keychain.unlock,
    ):
        with pytest.raises(KeychainLocked, match="security unlock-keychain"):
            attempt()
    mac.set(password_is_right=True)
    keychain.unlock()
    assert (keychain.read("vault"), mac["dialogs"]) == (SECRET, [])


@pytest.mark.parametrize("answer", ["cancel", "impossible", "never"])
def test_another_programs_entry_is_refused(mac, monkeypatch, answer):
    monkeypatch.setattr(macos, "ANSWER_SECONDS", 1 if answer == "never" else 60)
    mac.add("memex/vault", SECRET, "Memex", "Keychain Access")
    mac.set(answer=answer)
    with pytest.raises(KeychainLocked, match="Always Allow"):
        keychain.read("vault")


def test_a_login_without_a_keychain_is_named(mac):
    mac.set(exists=False)
    with pytest.raises(NoKeychain, match="no default keychain"):
        keychain.read("vault")


def test_a_frozen_keychain_is_given_up_on(mac, monkeypatch):
    monkeypatch.setattr(macos, "ANSWER_SECONDS", 0.1)
    over = threading.Event()
    mac.framework.SecKeychainGetStatus = lambda *_: over.wait()
    with pytest.raises(KeychainLocked, match="did not answer"):
        keychain.read("vault")
    over.set()


@pytest.mark.parametrize(("status", "cause"), [(0, "did not keep"), (45, "error 45")])
def test_a_failure_to_store_is_noticed_and_does_not_quote_the_secret(mac, status, cause):
    Path(macos.SECURITY).write_text(f"#!/bin/sh\ncat >&2\nexit {status}")
    with pytest.raises(KeychainError, match=cause) as caught:
        keychain.store("vault", SECRET, "Memex")
    assert SECRET not in str(caught.value)
