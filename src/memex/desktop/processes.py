"""Memex's own processes: starting a child, being one, stopping, and giving memory back."""

import os
import resource
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

from memex.errors import MemexError

Child = tuple[subprocess.Popen[bytes], Connection]
# A child reads strangers' files, and has no use for these.
_WITHHELD = ("OMNICONTEXT_API_KEY", "OMNICONTEXT_KEY_COMMAND", "CLOUDFLARE_TUNNEL_TOKEN")


class Interrupted(Exception):
    """The request was given up for now, through no fault of its own."""


def start_child(code: str, *arguments: object, env: Mapping[str, str] | None = None) -> Child:
    """Run `code` in a session of its own. Its first argument is its end of the pipe."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", code, *map(str, (theirs.fileno(), *arguments))],
            pass_fds=[theirs.fileno()],
            env={k: v for k, v in os.environ.items() if k not in _WITHHELD} | dict(env or {}),
            # Libraries print what they read, and that must reach no log.
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    return process, ours


class ChildProcess:
    """A child that runs `serve`. It is started when needed, and is asked one thing at a time."""

    def __init__(self, code: str, *arguments: object, env: Mapping[str, str] | None = None) -> None:
        self._start: Callable[[], Child] = lambda: start_child(code, *arguments, env=env)
        self._running: Child | None = None
        self._lock = threading.RLock()

    @property
    def pid(self) -> int | None:
        running = self._running
        return running[0].pid if running and running[0].returncode is None else None

    def ask(self, request: Any, seconds: float, interrupt: Callable[[], bool] | None = None) -> Any:
        """Raises an answer that is a MemexError, or CalledProcessError (SIGALRM: out of time)."""
        with self._lock:
            was_used = self._running is not None
            process, pipe = self._running = self._running or self._start()
            if not was_used:
                self._reaper = threading.Thread(target=_reap, args=(process,), daemon=True)
                self._reaper.start()
            try:
                pipe.send((request, seconds))
                while interrupt and not pipe.poll(0.1):
                    if interrupt():
                        raise Interrupted
                if isinstance(reply := pipe.recv(), MemexError):
                    raise reply
                return reply
            except (EOFError, OSError):
                self._reaper.join(1)
                self.close()
                # It may have ended its rest just now, or an earlier request may be to blame.
                if was_used and process.returncode != -signal.SIGALRM:
                    return self.ask(request, seconds, interrupt)
                raise subprocess.CalledProcessError(process.returncode, process.args) from None
            except BaseException:
                self.close()
                raise

    def close(self) -> None:
        """Ends the process now. The next request starts another."""
        with self._lock:
            if self._running:
                (process, pipe), self._running = self._running, None
                process.kill()
                self._reaper.join()
                pipe.close()


def _reap(process: subprocess.Popen[bytes]) -> None:
    process.wait()
    signal_group(process.pid, signal.SIGKILL)  # Any program that it started.


def serve(descriptor: int, answer: Callable[[Any], object], rest: float | None = None) -> None:
    """Answer on this thread until the parent has gone, or has asked nothing for `rest` seconds."""
    with Connection(descriptor) as pipe, suppress(EOFError):
        while pipe.poll(rest):
            request, seconds = pipe.recv()
            # The system ends the process at the limit, even inside a library that never returns.
            signal.setitimer(signal.ITIMER_REAL, seconds)
            reply = answer(request)
            signal.setitimer(signal.ITIMER_REAL, 0)
            pipe.send(reply)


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
