"""Failures that Memex can explain. A message names the cause and never holds captured text."""

from collections.abc import Sequence


class MemexError(Exception):
    """A failure whose message is fit to show to the user."""


class InvalidInput(MemexError):
    """The caller's arguments or data cannot be used."""


class TooLarge(InvalidInput):
    """The input is over a stated limit."""


class NotFound(MemexError):
    """No such item, key or rule."""


class Forbidden(MemexError):
    """The caller's key does not allow this."""


class SettingsError(MemexError):
    """A setting has a value that cannot be used."""

    def __init__(self, *args: object, setting: str | None = None) -> None:
        super().__init__(*args)
        self.setting = setting


class VaultError(MemexError):
    """The vault cannot be opened, read or written."""

    def __init__(self, *args: object, path: object = None) -> None:
        super().__init__(*args)
        # For a caller that is not the owner.
        self.without_path = str(self).replace(f" {path}", "") if path else str(self)


class VaultDamaged(VaultError):
    """SQLite, or doctor's check, found the file corrupt. Nothing else may say so."""


class VaultLocked(VaultError):
    """The vault is sound but shut: its key is missing or wrong, or it is being converted."""

    def __init__(self, *args: object, fix: str = "") -> None:
        self.cause, self.fix = " ".join(map(str, args)), fix
        super().__init__(f"{self.cause} {fix}".strip())
        self.without_path = "The vault is locked. `memex doctor` tells its owner why."


def unusable_folder(folder: object, error: OSError) -> VaultError:
    return VaultError(f"The data folder {folder} cannot be used: {error.strerror}.", path=folder)


class SourceError(MemexError):
    """A source cannot be read now. The message gives the cause and, where known, the fix."""

    def __init__(
        self, *args: object, permission: str | None = None, paths: Sequence[str] = ()
    ) -> None:
        super().__init__(*args)
        # What could not be read. Names are the user's text, so they stay out of the message.
        self.paths = paths
        # The permission that macOS withholds, if that is the cause.
        self.permission = permission


class SourceUnavailable(SourceError):
    """This machine does not have the source at all, such as a clipboard without a display."""


class Unreadable(MemexError):
    """A file or a link will never yield text: encrypted, damaged, gone or over a limit."""


class TryLater(MemexError):
    """A file or a link yields nothing now but may later: offline, a time-out, a busy server."""


class HoldsSecrets(MemexError):
    """A file is a store of secrets and must not be kept at all. The message names its kind."""


def cause_of(error: Exception) -> str:
    """Memex's own messages are safe to show and log. Any other might quote captured text."""
    if isinstance(error, MemexError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    place = error.__traceback__
    while place and place.tb_next:
        place = place.tb_next
    where = f" in {place.tb_frame.f_code.co_name}, line {place.tb_lineno}" if place else ""
    return f"Unexpected {type(error).__name__}{where}."


_HTTP_STATUSES = ((TooLarge, 413), (InvalidInput, 400), (Forbidden, 403), (NotFound, 404))


def http_status(error: Exception) -> int:
    """Any other failure that Memex can explain is the vault's or the machine's, and may pass."""
    return next((status for kind, status in _HTTP_STATUSES if isinstance(error, kind)), 503)
