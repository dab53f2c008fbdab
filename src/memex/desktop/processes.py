"""Memex's own processes: starting a child, being one, stopping, and giving memory back."""

import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

Child = tuple[subprocess.Popen[bytes], Connection]


def start_child(code: str, *arguments: object, env: Mapping[str, str] | None = None) -> Child:
    """Run `code` in a session of its own. Its first argument is its end of the pipe."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", code, *map(str, (theirs.fileno(), *arguments))],
            pass_fds=[theirs.fileno()],
            env=os.environ | dict(env or {}),
            # Libraries print what they read, and that must reach no log.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    return process, ours


def settle_as_child(niceness: int) -> None:
    os.nice(niceness)
    os.umask(0o077)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would hold the user's text.


def signal_group(group: int, number: signal.Signals) -> None:
    # macOS refuses a signal to a group whose members have all exited.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, number)


def on_stop_signals(stop: Callable[[], object], *others: signal.Signals) -> None:
    """SIGTERM always stops. SIGHUP and the `others` stay ignored if they are, as under nohup."""
    for number in (signal.SIGTERM, signal.SIGHUP, *others):
        if number == signal.SIGTERM or signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, lambda *_: stop())


def trim_heap() -> None:
    """glibc holds on to what is freed. No other C library has this call, or needs it."""
    import ctypes

    with suppress(AttributeError):
        ctypes.CDLL(None).malloc_trim(0)


def seconds_since_boot() -> float:
    """Sleep included. On macOS the monotonic clock counts it."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))
