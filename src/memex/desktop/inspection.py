"""What macOS says of a running process."""

import ctypes
import os
import subprocess
from pathlib import Path

from memex.errors import MemexError


def priority(pid: int) -> int:
    """31 for an ordinary program, and 20 or less for one that launchd throttles."""
    return int(subprocess.check_output(["/bin/ps", "-o", "pri=", "-p", str(pid)]))


def responsible_program(pid: int) -> Path:
    """The binary whose privacy permissions apply to the process. Apple has no public call."""
    system, path = ctypes.CDLL(None), ctypes.create_string_buffer(4096)
    responsible = system.responsibility_get_pid_responsible_for_pid(pid)
    if system.proc_pidpath(responsible, path, len(path)) <= 0:
        raise MemexError(f"macOS does not say which program is responsible for process {pid}.")
    return Path(os.fsdecode(path.value))
