"""What every clipboard adapter provides."""

import shutil
import subprocess
from collections.abc import Sequence
from typing import Protocol

from memex.errors import SourceError

# How long the app that copied may take over one request, in seconds.
OWNER_TIMEOUT = 5.0


class NoAnswer(Exception):
    """The app that copied refused a request, or did not answer it in time."""


class Replaced(Exception):
    """A newer copy took this one's place before it could be read."""


class Offer(Protocol):
    """One copy. Each method may raise NoAnswer or Replaced, and never answers for another copy."""

    def types(self) -> Sequence[str]:
        """The formats and markers on offer, by the system's own names."""

    def apps(self) -> Sequence[str]:
        """Names of the apps that may have made the copy, likeliest first."""

    def read(self, type_name: str, limit: int) -> bytes:
        """The first `limit` bytes in one format."""


class Clipboard(Protocol):
    """For one thread at a time. Every method raises SourceError once the display has gone."""

    # Why watching is limited, where it is.
    note: str | None

    def current(self) -> Offer | None:
        """What the clipboard holds now."""

    def next_offer(self, timeout: float) -> Offer | None:
        """The next copy, or None when none was made within about `timeout` seconds."""

    def write_text(self, text: str) -> None:
        """Copy text, so that it stays on the clipboard after this process ends."""

    def close(self) -> None: ...


def copy_with_program(command: Sequence[str], package: str, text: str) -> None:
    """On Linux a copy lives only as long as its owner, so a small program has to hold it."""
    if not shutil.which(command[0]):
        raise SourceError(f"Writing to the clipboard needs {command[0]}: install {package}.")
    try:
        subprocess.run(
            command,
            input=text.encode(),
            # The program forks, and would hold a pipe open until the next copy.
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            timeout=OWNER_TIMEOUT,
            check=True,
        )
    except (OSError, subprocess.SubprocessError) as error:
        raise SourceError(f"{command[0]} could not write to the clipboard: {error}") from None
