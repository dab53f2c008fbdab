"""What both systems' keychains share."""

from memex.errors import MemexError

SERVICE = "memex"
# At login, the keychain's own program may still be starting.
ANSWER_SECONDS = 10
PROMPT_SECONDS = 120


class KeychainError(MemexError):
    """The keychain cannot be read or written."""


class KeychainLocked(KeychainError):
    """The keychain is locked, or it refused access."""


class NoKeychain(KeychainError):
    """This machine, or this login, has no keychain."""
