"""The extension's key, the code that hands it to a store's package, and their signatures.

The daemon has to prove that it knows the key, so unlike other keys it cannot be kept as a hash.
"""

import hmac
import re
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Literal

from memex import clock
from memex.private_files import write_private
from memex.settings import Settings

CODE_MINUTES = 10
_KEY_FILE, _CODE_FILE = "extension.key", "extension.code"
# Twelve of these are 59 bits, too many to work out from a signature while the code lasts.
_CODE_LETTERS, _CODE_LENGTH = "ABCDEFGHJKMNPQRSTUVWXYZ23456789", 12
_TOKEN = re.compile(r"(([0-9]{1,15})-[0-9a-f]{32})\.([0-9a-f]{64})")
_TOKEN_LIFETIME = clock.MINUTE


def stored_key(data_dir: Path) -> str | None:
    with suppress(FileNotFoundError):
        return (data_dir / _KEY_FILE).read_text("ascii", "replace").strip() or None
    return None


def new_key(data_dir: Path) -> str:
    """Every browser that has the old one is unpaired."""
    write_private(data_dir / _KEY_FILE, (key := secrets.token_urlsafe(32)).encode())
    return key


def remove_key(data_dir: Path) -> None:
    (data_dir / _KEY_FILE).unlink(missing_ok=True)
    end_code(data_dir)


def offer_code(data_dir: Path, port: int) -> str:
    """As the user types it. It ends in the port, unless that is the usual one."""
    code = "".join(secrets.choice(_CODE_LETTERS) for _ in range(_CODE_LENGTH))
    write_private(data_dir / _CODE_FILE, code.encode())
    return "-".join(re.findall("....", code)) + ("" if port == Settings.port else f"-{port}")


def waiting_code(data_dir: Path) -> str | None:
    with suppress(FileNotFoundError):
        file = data_dir / _CODE_FILE
        if abs(time.time() - file.stat().st_mtime) < 60 * CODE_MINUTES:
            return file.read_text("ascii", "replace")
    return None


def end_code(data_dir: Path) -> None:
    (data_dir / _CODE_FILE).unlink(missing_ok=True)


def sign(
    secret: str, signer: Literal["extension", "daemon"], port: int, action: str, nonce: str
) -> str:
    """With the port in it, a program on another port gains nothing by passing requests on."""
    return hmac.digest(
        secret.encode(), f"{signer} {port} {action} {nonce}".encode(), "sha256"
    ).hex()


def proof_for(token: str, secret: str | None, port: int, action: str) -> str | None:
    """The daemon's signature in answer to a request's; None if that one is wrong or old."""
    if not (secret and (match := _TOKEN.fullmatch(token))):
        return None
    nonce, made_at, signature = match.groups()
    is_right = hmac.compare_digest(signature, sign(secret, "extension", port, action, nonce))
    if not is_right or abs(clock.now() - int(made_at)) > _TOKEN_LIFETIME:
        return None
    return sign(secret, "daemon", port, action, nonce)
