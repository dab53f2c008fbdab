"""The Secret Service on the session bus: GNOME Keyring, KWallet or KeePassXC."""

import os
import pwd
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import secretstorage
from jeepney import DBusErrorResponse
from jeepney.bus import get_bus
from jeepney.io.blocking import DBusConnection, prep_socket
from secretstorage.util import add_match_rules

from memex.encryption.keychain.base import (
    ANSWER_SECONDS,
    PROMPT_SECONDS,
    SERVICE,
    KeychainError,
    KeychainLocked,
    NoKeychain,
)

_LOCKED = "The keychain is locked. Unlock it in Passwords and Keys, KWallet or KeePassXC."
_NO_BUS = (
    "This program has no session bus, which the keychain is on. Log in to a desktop, "
    "or pass DBUS_SESSION_BUS_ADDRESS on to it."
)
_NO_SERVICE = "No keychain is running. Start GNOME Keyring, KWallet or KeePassXC."
_NO_DEFAULT = "The keychain has no default keyring. Make one, as in Passwords and Keys."
_NO_ANSWER = "The keychain did not answer in time. Answer its dialog, or log in again."
_REFUSALS = ("org.freedesktop.Secret.Error.IsLocked", "org.freedesktop.DBus.Error.AccessDenied")


class _Connection(DBusConnection):  # type: ignore[misc]
    """One time limit for everything: SecretStorage by itself would wait for ever."""

    def __init__(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds
        try:
            socket = prep_socket(get_bus(_bus_address()), timeout=seconds)
        except TimeoutError:
            raise
        except (OSError, ValueError, RuntimeError):  # The last two: an address it cannot use.
            raise NoKeychain(_NO_BUS) from None
        super().__init__(socket)

    def receive(self, *, timeout: float | None = None) -> Any:
        return super().receive(timeout=max(0, self._deadline - time.monotonic()))


def _bus_address() -> str:
    """Assistants start their servers with little in the environment but HOME and PATH."""
    if address := os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        return address
    if folder := os.environ.get("XDG_RUNTIME_DIR"):
        return f"unix:path={quote(os.fsencode(folder))}/bus"
    if _is_at_home():
        return f"unix:path=/run/user/{os.getuid()}/bus"
    raise NoKeychain(_NO_BUS)


def _is_at_home() -> bool:
    """Whoever gives Memex another home folder means to keep it from the user's own things."""
    try:
        return os.path.samefile(os.environ["HOME"], pwd.getpwuid(os.getuid()).pw_dir)  # noqa: PTH121
    except (KeyError, OSError):
        return False


@contextmanager
def _default_keyring(seconds: float) -> Iterator[secretstorage.Collection]:
    try:
        with _Connection(seconds) as connection:
            add_match_rules(connection)
            try:
                # Not get_default_collection, which would offer to make one.
                keyring = secretstorage.get_collection_by_alias(connection, "default")
            except secretstorage.ItemNotFoundException:
                raise NoKeychain(_NO_DEFAULT) from None
            yield keyring
    except (secretstorage.LockedException, secretstorage.PromptDismissedException):
        raise KeychainLocked(_LOCKED) from None
    except secretstorage.SecretServiceNotAvailableException:
        raise NoKeychain(_NO_SERVICE) from None
    except TimeoutError:
        raise KeychainLocked(_NO_ANSWER) from None
    except DBusErrorResponse as error:
        if error.name in _REFUSALS:
            raise KeychainLocked(_LOCKED) from None
        raise KeychainError(f"The keychain failed with {error.name}. Log in again.") from None
    except (secretstorage.SecretStorageException, OSError):
        raise KeychainError("The keychain changed or quit while in use. Try again.") from None


def _entries(keyring: secretstorage.Collection, **attributes: str) -> list[secretstorage.Item]:
    """From every keyring, since another may have been the default when an entry was made."""
    # A locked keyring may hide its entries, or answer a search with a prompt.
    keyring.ensure_not_locked()
    found = secretstorage.search_items(keyring.connection, {"service": SERVICE, **attributes})
    return sorted(found, key=lambda item: item.is_locked())


def read(name: str) -> str | None:
    with _default_keyring(ANSWER_SECONDS) as keyring:
        entries = _entries(keyring, username=name)
        return entries[0].get_secret().decode(errors="replace") if entries else None


def store(name: str, secret: str, label: str) -> None:
    with _default_keyring(PROMPT_SECONDS) as keyring:
        attributes = {"service": SERVICE, "username": name}
        new = keyring.create_item(label, attributes, secret.encode(), replace=True)
        # `replace` spares entries that have more attributes or are in another keyring.
        for entry in _entries(keyring, username=name):
            if entry.item_path != new.item_path:
                entry.delete()


def remove(name: str) -> None:
    with _default_keyring(ANSWER_SECONDS) as keyring:
        for entry in _entries(keyring, username=name):
            entry.delete()


def unlock() -> None:
    with _default_keyring(PROMPT_SECONDS) as keyring:
        if keyring.is_locked():
            keyring.unlock()
        for entry in _entries(keyring):
            if entry.is_locked():
                entry.unlock()
                entry.ensure_not_locked()
