"""The daemon's claim on a data folder, and how other processes find, wake and stop it."""

import fcntl
import json
import os
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from memex.errors import MemexError, unusable_folder
from memex.model import Json
from memex.private_files import try_lock, write_private
from memex.settings import DATA_DIR, Settings, load_settings

# Ignored by default, so it harms no process that has since been given the daemon's old id.
WAKE_SIGNAL = signal.SIGURG
_LOCK, _INFO = "daemon.lock", "daemon.json"
TUNNEL_FILE = "tunnel.json"
_STOP_SECONDS = 20
SETTINGS_PART = "Settings"


@contextmanager
def claim(data_dir: Path, *, held: int | None = None) -> Iterator[int]:
    """Hold the folder for this daemon. The system lets go of it if the process dies.

    It gives the lock, which after a restart is `held` already.
    """
    try:
        data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor = held or os.open(data_dir / _LOCK, os.O_CREAT | os.O_RDWR, 0o600)
    except OSError as error:
        raise unusable_folder(data_dir, error) from None
    try:
        # Another process may hold the lock for a moment only to see whether it is free.
        for _ in range(10):
            if try_lock(descriptor, fcntl.LOCK_EX):
                break
            time.sleep(0.03)
        else:
            pid = daemon_fact(data_dir, "pid") or "unknown"
            raise MemexError(f"Memex is already running for {data_dir} (process {pid}).")
        if not held:
            (data_dir / _INFO).unlink(missing_ok=True)
        try:
            yield descriptor
        finally:
            with suppress(OSError):
                (data_dir / _INFO).unlink()
    finally:
        os.close(descriptor)


def announce(data_dir: Path, info: Json) -> None:
    path, data = data_dir / _INFO, json.dumps(info, indent=2).encode()
    try:
        write_private(path, data)
    except OSError as error:
        try:
            # A full disk is what most needs telling, and the file's own block still has room.
            with path.open("r+b") as file:
                file.write(data)
                file.truncate()
        except OSError:
            raise unusable_folder(data_dir, error) from None


def _is_claimed(data_dir: Path) -> bool:
    with suppress(OSError), (data_dir / _LOCK).open("rb") as lock:
        return not try_lock(lock.fileno(), fcntl.LOCK_SH)
    return False


def find_daemon(data_dir: Path) -> Json | None:
    """The running daemon's `daemon.json`, or None. A file left by a crash does not count."""
    if not _is_claimed(data_dir):
        return None
    try:
        info: Json = json.loads((data_dir / _INFO).read_bytes())
    except (OSError, ValueError):
        return None
    return info


def daemon_fact(data_dir: Path, name: str) -> Any:
    """None if no daemon runs, or if it has not announced that yet."""
    return (find_daemon(data_dir) or {}).get(name)


def wake_daemon(data_dir: Path) -> None:
    if daemon := find_daemon(data_dir):
        with suppress(OSError):
            os.kill(daemon["pid"], WAKE_SIGNAL)


def stop_daemon(data_dir: Path) -> bool:
    """Returns once it has let go of the folder. False if none was running."""
    if not (pid := daemon_fact(data_dir, "pid")):
        return False
    try:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    except PermissionError:
        raise MemexError(f"Memex runs as another user (process {pid}).") from None
    deadline = time.monotonic() + _STOP_SECONDS
    while _is_claimed(data_dir):
        if time.monotonic() > deadline:
            raise MemexError(f"Memex (process {pid}) has not stopped in {_STOP_SECONDS} seconds.")
        time.sleep(0.05)
    return True


def set_daemon_aside(data_dir: Path) -> None:
    """During a conversion: returns once no daemon has the vault open. An older one is stopped."""
    deadline = time.monotonic() + _STOP_SECONDS
    while _is_claimed(data_dir) and not (daemon := find_daemon(data_dir) or {}).get("waiting"):
        if daemon and not daemon.get("restarts"):
            stop_daemon(data_dir)
        elif time.monotonic() > deadline:
            raise MemexError("The daemon has not let go of the vault. Run `memex stop` first.")
        wake_daemon(data_dir)
        time.sleep(0.05)


def settings_stamp(settings: Settings) -> str | None:
    with suppress(OSError):
        return str(settings.env_file.stat().st_mtime_ns)
    return None


def has_old_settings(settings: Settings) -> bool:
    """Whether `.env` has been written since the running daemon read it."""
    now = settings_stamp(settings)
    return bool((find_daemon(settings.data_dir) or {}).get("settingsStamp", now) != now)


def apply_settings(data_dir: Path) -> bool:
    """Whether a daemon has now read `.env`. False if none runs, or one that needs a restart."""
    deadline, settings = time.monotonic() + _STOP_SECONDS, Settings(data_dir)
    wake_daemon(data_dir)
    while (daemon := find_daemon(data_dir) or {}).get("restarts") and time.monotonic() < deadline:
        if daemon.get("settingsStamp") == settings_stamp(settings):
            if "url" in daemon or daemon["trouble"]:
                return True
        elif daemon.get("waiting") or not _are_valid(data_dir):
            break
        time.sleep(0.05)
    return False


def _are_valid(data_dir: Path) -> bool:
    try:
        return bool(load_settings({DATA_DIR: str(data_dir)}, sealed=False))
    except MemexError:
        return False


def tunnel_address(data_dir: Path) -> str | None:
    """That of a running `memex tunnel`."""
    try:
        tunnel = json.loads((data_dir / TUNNEL_FILE).read_bytes())
        os.kill(tunnel["pid"], 0)  # Sends nothing; it fails if a crash left the file behind.
        return str(tunnel["url"])
    except (OSError, ValueError, LookupError, TypeError):
        return None


@contextmanager
def announced(data_dir: Path, url: str) -> Iterator[None]:
    """Makes this process's tunnel known to `public_address` in other processes."""
    path = data_dir / TUNNEL_FILE
    facts = json.dumps({"url": url, "pid": os.getpid()}).encode()
    data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        write_private(path, facts)
        yield
    finally:
        with suppress(OSError):
            if path.read_bytes() == facts:  # A later tunnel may have taken the file over.
                path.unlink()


def public_address(settings: Settings) -> str | None:
    return settings.public_url or tunnel_address(settings.data_dir)
