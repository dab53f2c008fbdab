"""A vault's key. Every cipher and derivation here is one call of `cryptography`."""

import os
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

from memex.errors import InvalidInput
from memex.model import Json

_KEY_BYTES, _NONCE_BYTES, _SALT_BYTES, _TAG_BYTES = 32, 12, 16, 16
PHRASE_WORDS = 24
SEAL_BYTES = _NONCE_BYTES + _TAG_BYTES
# One of OWASP's settings for Argon2id. Every command pays for it, so it cannot be much higher.
_ARGON2 = {"memory_cost": 46 * 1024, "iterations": 1, "lanes": 1}


def words_in(phrase: str) -> list[str]:
    """Case, numbering and line breaks do not matter."""
    return "".join(c if c.isalpha() else " " for c in phrase.lower()).split()


@dataclass(frozen=True)
class Key:
    secret: bytes = field(repr=False)

    @classmethod
    def random(cls) -> Self:
        return cls(os.urandom(_KEY_BYTES))

    def _derive(self, purpose: str) -> bytes:
        from cryptography.hazmat.primitives.hashes import SHA256
        from cryptography.hazmat.primitives.kdf.hkdf import HKDF

        return HKDF(SHA256(), _KEY_BYTES, None, f"memex {purpose}".encode()).derive(self.secret)

    @cached_property
    def id(self) -> str:
        """It tells keys apart, and gives nothing away."""
        return self._derive("id")[:_SALT_BYTES].hex()

    @cached_property
    def for_pages(self) -> str:
        """SQLite's key and salt. The salt begins the file, which so says whose it is."""
        return f"raw:{self._derive('pages').hex()}{self.id}"

    def seal(self, name: str, data: bytes) -> bytes:
        """It opens only under this name, so that one file cannot pass for another."""
        from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

        nonce = os.urandom(_NONCE_BYTES)
        return nonce + ChaCha20Poly1305(self._derive("files")).encrypt(nonce, data, name.encode())

    def unseal(self, name: str, sealed: bytes) -> bytes | None:
        """None if it was changed, or sealed with another key."""
        from cryptography.exceptions import InvalidTag
        from cryptography.hazmat.primitives.ciphers.aead import ChaCha20Poly1305

        nonce, data = sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:]
        try:
            return ChaCha20Poly1305(self._derive("files")).decrypt(nonce, data, name.encode())
        except (InvalidTag, ValueError):
            return None

    def phrase(self) -> str:
        """BIP 39's words. They have a checksum, and the secret filter knows them when copied."""
        from mnemonic import Mnemonic

        return Mnemonic("english").to_mnemonic(self.secret)

    @classmethod
    def from_phrase(cls, phrase: str) -> Self:
        """No message quotes a word."""
        from mnemonic import Mnemonic

        english = Mnemonic("english")
        words = words_in(phrase)
        if len(words) != PHRASE_WORDS:
            raise InvalidInput(f"A recovery phrase has {PHRASE_WORDS} words, not {len(words)}.")
        for place, word in enumerate(words, 1):
            if word not in english.wordlist:
                raise InvalidInput(f"Word {place} of the recovery phrase is misspelt.")
        if not english.check(" ".join(words)):
            raise InvalidInput("The recovery phrase has a wrong word, or two in the wrong order.")
        return cls(bytes(english.to_entropy(words)))

    def wrapped(self, passphrase: bytes) -> Json:
        """What `unwrapped` needs besides the passphrase."""
        how: Json = {"salt": os.urandom(_SALT_BYTES).hex(), "argon2id": _ARGON2}
        return how | {"key": _stretched(passphrase, how).seal("key", self.secret).hex()}

    @classmethod
    def unwrapped(cls, wrapped: Json, passphrase: bytes) -> Self | None:
        secret = _stretched(passphrase, wrapped).unseal("key", bytes.fromhex(wrapped["key"]))
        return cls(secret) if secret else None


def _stretched(passphrase: bytes, how: Json) -> Key:
    from cryptography.hazmat.primitives.kdf.argon2 import Argon2id

    argon2 = Argon2id(salt=bytes.fromhex(how["salt"]), length=_KEY_BYTES, **how["argon2id"])
    return Key(argon2.derive(passphrase))
