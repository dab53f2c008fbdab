"""Secrets in the system's keychain: the macOS Keychain, or the Secret Service elsewhere."""

import sys
from typing import Protocol

from memex.encryption.keychain.base import KeychainError, KeychainLocked, NoKeychain
from memex.errors import InvalidInput

__all__ = ["KeychainError", "KeychainLocked", "NoKeychain", "read", "remove", "store", "unlock"]

# With every character escaped, a whole entry still fits the 4,096 bytes of a line for `security`.
_LONGEST = 512
_LONGEST_LABEL = 200
_ON_MACOS = sys.platform == "darwin"


class _System(Protocol):
    def read(self, name: str) -> str | None: ...
    def store(self, name: str, secret: str, label: str) -> None: ...
    def remove(self, name: str) -> None: ...
    def unlock(self) -> None: ...


def _system() -> _System:
    if _ON_MACOS:
        from memex.encryption.keychain import macos

        return macos
    from memex.encryption.keychain import secret_service

    return secret_service


def _checked(text: str, what: str) -> str:
    # macOS would give anything else back as hex, which cannot be told from a secret in hex.
    if not (0 < len(text) <= _LONGEST and text.isascii() and text.isprintable()):
        raise InvalidInput(f"A keychain {what} is 1 to {_LONGEST} printable ASCII characters.")
    return text


def read(name: str) -> str | None:
    """None means that the keychain is open and has no such entry. Shows no prompt."""
    return _system().read(_checked(name, "name"))


def is_present() -> bool:
    """Locked or not."""
    try:
        read("any")
    except KeychainError as error:
        return not isinstance(error, NoKeychain)
    return True


def store(name: str, secret: str, label: str) -> None:
    """Replaces any entry of that name. A locked keychain asks for its password."""
    entry = _checked(name, "name"), _checked(secret, "secret")
    unlock()
    _system().store(*entry, "".join(filter(str.isprintable, label))[:_LONGEST_LABEL])
    if read(name) != secret:
        raise KeychainError(
            "The keychain did not keep what it was given. "
            f"Delete its entries for the service memex and the account {name}, and try again."
        )


def remove(name: str) -> None:
    """An entry that is already gone is no error."""
    _system().remove(_checked(name, "name"))


def unlock() -> None:
    """If the keychain is locked, the system asks for its password."""
    _system().unlock()
