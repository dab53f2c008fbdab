"""The macOS Keychain, through Apple's `security` program.

An entry opens without a dialog only for the program that made it. Were that Python, each upgrade
of Python would shut the daemon out.
"""

import ctypes
import re
import subprocess
import threading

from memex.encryption.keychain.base import (
    ANSWER_SECONDS,
    PROMPT_SECONDS,
    SERVICE,
    KeychainError,
    KeychainLocked,
    NoKeychain,
)

SECURITY = "/usr/bin/security"
FRAMEWORK = "/System/Library/Frameworks/Security.framework/Security"

_LOCKED = "The keychain is locked. Unlock it with `security unlock-keychain`."
_REFUSED = (
    "The keychain refused access, or did not answer in time. Unlock it with "
    f"`security unlock-keychain`, and choose Always Allow if macOS asks about {SERVICE}."
)
# `security` exits with the low byte of an OSStatus.
_NOT_FOUND = -25300 & 0xFF
# Interaction not allowed, interaction required, wrong password, cancelled.
_REFUSALS = {status & 0xFF for status in (-25308, -25315, -25293, -128)}
# No default keychain, no such keychain, not available.
_ABSENCES = {status & 0xFF for status in (-25307, -25294, -25291)}


def _check(status: int) -> None:
    if status & 0xFF in _REFUSALS:
        raise KeychainLocked(_REFUSED)
    if status & 0xFF in _ABSENCES:
        raise NoKeychain("This login has no default keychain. Choose one in Keychain Access.")
    if status:
        raise KeychainError(f"The keychain failed with error {status}. Look in Keychain Access.")


def _is_locked() -> bool:
    """`security` cannot tell without showing the unlock dialog. This call needs no access."""
    try:
        get_status = ctypes.CDLL(FRAMEWORK).SecKeychainGetStatus
    except (OSError, AttributeError):  # Apple has deprecated it, and offers nothing in its place.
        raise NoKeychain("Memex cannot use the keychain of this macOS. Upgrade Memex.") from None
    flags, statuses = ctypes.c_uint32(), []
    asking = threading.Thread(
        target=lambda: statuses.append(get_status(None, ctypes.pointer(flags))), daemon=True
    )
    asking.start()
    asking.join(ANSWER_SECONDS)
    if not statuses:
        raise KeychainLocked(_REFUSED)
    _check(statuses[0])
    return not flags.value & 1  # kSecUnlockStateStatus


def _security(seconds: float, *arguments: str, line: str = "") -> str | None:
    """The output, or None for an entry that is not there."""
    try:
        done = subprocess.run(
            [SECURITY, *arguments], input=line.encode(), capture_output=True, timeout=seconds
        )
    except subprocess.TimeoutExpired:
        raise KeychainLocked(_REFUSED) from None
    except OSError as error:
        raise KeychainError(f"{SECURITY} did not start: {error.strerror}.") from None
    if done.returncode == _NOT_FOUND:
        return None
    _check(done.returncode)
    return done.stdout.decode(errors="replace").removesuffix("\n")


def _on_entry(command: str, name: str, *options: str) -> str | None:
    if _is_locked():
        raise KeychainLocked(_LOCKED)
    return _security(ANSWER_SECONDS, command, "-s", SERVICE, "-a", name, *options)


def read(name: str) -> str | None:
    return _on_entry("find-generic-password", name, "-w")


def store(name: str, secret: str, label: str) -> None:
    # With -i the command is read from standard input, so `ps` does not show the secret.
    words = ["add-generic-password", "-U", "-s", SERVICE, "-a", name, "-l", label, "-w", secret]
    line = " ".join('"' + re.sub(r'["\\]', r"\\\g<0>", word) + '"' for word in words)
    _security(PROMPT_SECONDS, "-i", line=line + "\n")


def remove(name: str) -> None:
    _on_entry("delete-generic-password", name)


def unlock() -> None:
    if _is_locked():
        _security(PROMPT_SECONDS, "unlock-keychain")  # It asks at the terminal, so also over SSH.
