"""Put a question to Apple Notes, through `osascript` and the script in notes.js."""

import json
import re
import subprocess
from pathlib import Path
from typing import Any

from memex.desktop.permissions import permission_advice
from memex.errors import SourceError

TIMEOUT_SECONDS = 150
DATABASE_FIX = f"Or let Memex read the database instead. {permission_advice('Full Disk Access')}"

_SCRIPT = Path(__file__).with_name("notes.js")
_ERROR_NUMBER = re.compile(rb"\((-?\d+)\)\s*$")
_NO_ANSWER = f"Notes did not answer in time. Close any dialog that is waiting. {DATABASE_FIX}"
_DENIED = -1743
_CAUSES = {
    _DENIED: f"macOS denied access. {permission_advice('Automation')}",
    -1712: _NO_ANSWER,
    -600: "Notes is not running. Open it, and sync again.",
    -609: "Notes quit while it was read. Sync again.",
    # Raised by notes.js itself.
    1001: "the notes kept changing while they were listed. Sync again.",
}


def ask_notes(request: dict[str, object]) -> Any:
    """The script's answer. The request goes on standard input: data, and of any length."""
    try:
        done = subprocess.run(
            ["osascript", "-l", "JavaScript", str(_SCRIPT)],
            input=json.dumps(request).encode(),
            capture_output=True,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise _failure(_NO_ANSWER) from None
    except OSError as error:
        raise _failure(f"osascript did not start ({error.strerror}).") from None
    if done.returncode:
        # Only the number is used, since the message may quote a note.
        number = _ERROR_NUMBER.search(done.stderr)
        raise _script_failure(int(number[1]) if number else done.returncode)
    try:
        reply = json.loads(done.stdout)
    except ValueError:
        raise _failure("the answer was cut short. Sync again.") from None
    if "error" in reply:
        raise _script_failure(reply["error"])
    return reply["answer"]


def _script_failure(number: int) -> SourceError:
    other = f"scripting it failed with error {number}. Sync again. {DATABASE_FIX}"
    return _failure(_CAUSES.get(number, other), "Automation" if number == _DENIED else None)


def _failure(cause: str, permission: str | None = None) -> SourceError:
    return SourceError(f"Cannot read Apple Notes: {cause}", permission=permission)
