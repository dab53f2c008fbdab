"""Opens a file in its usual app. One that might run instead is only shown in its folder."""

import os
import stat
import subprocess
import sys
import threading
from pathlib import Path

from memex.errors import MemexError, NotFound
from memex.settings import SETTING_NAMES

# What is safe, since a list of what runs is never complete. Web pages, SVG and the older Office
# formats can hold scripts.
_DOCUMENTS = frozenset(
    """.pdf .epub .txt .md .markdown .log .json .csv .tsv .rtf .srt .vtt .docx .xlsx .pptx .odt .ods
    .odp .pages .numbers .png .jpg .jpeg .gif .webp .heic .heif .tif .tiff .bmp""".split()  # noqa: SIM905
)
# Some openers go by content: a script, a program, a launcher, a Finder alias, a web page.
_RUNNABLE_STARTS = (b"#!", b"\x7fELF", b"MZ", b"book\0\0\0\0mark", b"<")
_LAUNCHER = b"[Desktop Entry]"
_HEAD_BYTES = 4096
# An opener that fails does so at once. Some last as long as the app that they start.
_FAILS_WITHIN = 2


def _is_document(path: Path) -> bool:
    mode = path.stat().st_mode
    if path.suffix.lower() not in _DOCUMENTS or not stat.S_ISREG(mode) or mode & 0o111:
        return False
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)
    return not head.lstrip().startswith(_RUNNABLE_STARTS) and _LAUNCHER not in head


def _start(command: list[str | Path]) -> None:
    quiet = subprocess.DEVNULL
    # The app has no business with Memex's settings, of which some are secret.
    environment = {k: v for k, v in os.environ.items() if k not in SETTING_NAMES}
    opener = subprocess.Popen(
        command, stdin=quiet, stdout=quiet, stderr=quiet, env=environment, start_new_session=True
    )
    waiter = threading.Thread(target=opener.wait, daemon=True)
    waiter.start()
    waiter.join(_FAILS_WITHIN)
    if opener.returncode:
        raise MemexError(f"`{command[0]}` could not open it (status {opener.returncode}).")


def open_or_reveal(path: Path) -> bool:
    """True if it was opened, and False if it was shown in its folder."""
    try:
        if not (path.is_absolute() and path.exists()):
            raise NotFound("The file is no longer where Memex found it.")
        real = path.resolve()
        is_safe = _is_document(real)
        if sys.platform == "darwin":
            _start(["open", real] if is_safe else ["open", "-R", real])
        else:
            _start(["xdg-open", real if is_safe else real.parent])
    except OSError as error:
        raise MemexError(f"It could not be opened: {error.strerror} ({error.filename}).") from error
    return is_safe
