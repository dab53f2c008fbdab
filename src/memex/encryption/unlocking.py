"""Finding a data folder's key: in the system's keychain, or with the user's passphrase command.

`encryption.json` marks the folder as encrypted. It has the key's id, which names its entry in the
keychain, and for a passphrase the key wrapped in it. So a wrong key is known without the vault.
"""

import json
import os
import shlex
import subprocess
from pathlib import Path

from memex.encryption.key import Key
from memex.errors import MemexError, VaultLocked, unusable_folder
from memex.model import Json
from memex.private_files import write_private

HEADER = "encryption.json"
KEY_COMMAND = "OMNICONTEXT_KEY_COMMAND"
UNLOCK = "run `memex unlock` and give it the recovery phrase"
_FORMAT = 1
# Time for a password manager to ask its own question.
_COMMAND_SECONDS = 120
# A process asks once, and goes on working if the keychain is locked later.
_found: dict[tuple[str, str | None], Key] = {}


def is_encrypted(data_dir: Path) -> bool:
    return os.path.exists(data_dir / HEADER)  # noqa: PTH110 - this never raises


def remember(key: Key, command: str | None) -> None:
    _found[key.id, command] = key


def header_for(key: Key, command: str | None) -> bytes:
    """Keeps the key: under the command's passphrase if there is one, else in the keychain."""
    header: Json = {"format": _FORMAT, "id": key.id}
    if command:
        # One that makes up a passphrase, as `openssl rand` does, would lose the vault for good.
        if (passphrase := passphrase_from(command)) != passphrase_from(command):
            raise MemexError(
                f"{KEY_COMMAND} prints something else each time, so the vault would never open "
                "again. It has to print a passphrase that is kept somewhere. Nothing was changed."
            )
        header["passphrase"] = key.wrapped(passphrase)
    else:
        from memex.encryption import keychain

        try:
            keychain.store(key.id, key.secret.hex(), "Memex vault key")
        except keychain.NoKeychain as error:
            raise MemexError(
                f"The key has nowhere to be kept. {error} On a machine with no keychain, set "
                f"{KEY_COMMAND} to a command that prints a passphrase."
            ) from None
    remember(key, command)
    return json.dumps(header, indent=2).encode()


def copy_header(data_dir: Path, folder: Path) -> None:
    """A vault that is then made in `folder` is encrypted like this one, if this one is."""
    if is_encrypted(data_dir):
        write_private(folder / HEADER, (data_dir / HEADER).read_bytes())


def arguments_of(command: str) -> list[str]:
    return [os.path.expanduser(part) for part in shlex.split(command)]  # noqa: PTH111


def passphrase_from(command: str) -> bytes:
    """What the command prints to standard error is not passed on, since it might be the secret."""
    arguments = arguments_of(command)
    try:
        done = subprocess.run(
            arguments, stdin=subprocess.DEVNULL, capture_output=True, timeout=_COMMAND_SECONDS
        )
    except OSError as error:
        trouble = f"cannot be run ({error.strerror})"
    except subprocess.TimeoutExpired:
        trouble = f"gave no answer in {_COMMAND_SECONDS} seconds"
    else:
        if not done.returncode and (passphrase := done.stdout.rstrip(b"\r\n")):
            return passphrase
        trouble = f"failed with status {done.returncode}" if done.returncode else "printed nothing"
    raise VaultLocked(
        f"{KEY_COMMAND} {trouble}, so there is no passphrase for the key.",
        fix="Run that command yourself to see why, and correct it.",
    )


def _locked(data_dir: Path, cause: str, fix: str) -> VaultLocked:
    return VaultLocked(f"The vault in {data_dir} is encrypted, and {cause}.", fix=fix)


def unusable_header(data_dir: Path) -> VaultLocked:
    return _locked(
        data_dir,
        f"its {HEADER}, which leads to the key, is missing or is not this vault's",
        f"Copy that file back from a backup of this vault, or {UNLOCK}.",
    )


def _from_keychain(data_dir: Path, key_id: str) -> Key:
    from memex.encryption import keychain

    try:
        secret = keychain.read(key_id)
    except keychain.NoKeychain as error:
        fix = f"{error} On a machine with no keychain, set {KEY_COMMAND}, then {UNLOCK}."
        raise _locked(data_dir, "its key is in a keychain that cannot be reached", fix) from None
    except MemexError as error:
        raise _locked(data_dir, "the keychain did not give its key", str(error)) from None
    if secret is None:
        raise _locked(data_dir, "its key is missing from this keychain", f"To add it, {UNLOCK}.")
    try:
        if (key := Key(bytes.fromhex(secret))).id == key_id:
            return key
    except ValueError:
        pass
    raise _locked(data_dir, "the keychain has the wrong key for it", f"To replace it, {UNLOCK}.")


def _from_passphrase(data_dir: Path, wrapped: Json, command: str | None) -> Key:
    fix = f"Set {KEY_COMMAND} to a command that prints the passphrase it was encrypted with."
    if not command:
        raise _locked(data_dir, "the passphrase for its key is missing", fix)
    if key := Key.unwrapped(wrapped, passphrase_from(command)):
        return key
    raise _locked(data_dir, "the passphrase for its key is wrong", fix)


def find_key(data_dir: Path, command: str | None) -> Key | None:
    """None if the folder is not encrypted. It shows no prompt, and writes nothing."""
    try:
        header = json.loads((data_dir / HEADER).read_bytes())
        if header["format"] > _FORMAT:
            raise _locked(data_dir, "that was done by a newer Memex", "Upgrade Memex.")
        if not (key := _found.get((header["id"], command))):
            if wrapped := header.get("passphrase"):
                key = _from_passphrase(data_dir, wrapped, command)
            else:
                key = _from_keychain(data_dir, header["id"])
        return _found.setdefault((header["id"], command), key)
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise unusable_folder(data_dir, error) from None
    except (ValueError, LookupError, TypeError):
        raise unusable_header(data_dir) from None
