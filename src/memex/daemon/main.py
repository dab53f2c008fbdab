"""The daemon's life: claim the folder, start every part, and stop cleanly."""

import logging
import os
import select
import signal
import sys
import threading
from collections.abc import Callable
from functools import partial
from typing import NoReturn

from memex import __version__, clock, presence
from memex.advance import Progress, Stopped, _no_progress
from memex.daemon import housekeeping
from memex.daemon.capture import Capture
from memex.daemon.listening import start_http
from memex.daemon.logs import start_logging
from memex.daemon.meaning import start_embedding
from memex.daemon.supervisor import Supervisor
from memex.daemon.tunnel import start_tunnel
from memex.desktop.processes import on_stop_signals
from memex.encryption import staging
from memex.errors import VaultLocked
from memex.settings import Settings, vault_key, with_api_key, with_sealed
from memex.store.opening import FILE_NAME, require_own_key
from memex.vault import Vault

log = logging.getLogger(__name__)

_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 2, 600


class _Restart(Exception):
    """The daemon has to begin again from its settings."""


def _start_capture(vault: Vault, supervisor: Supervisor) -> None:
    capture = Capture(vault, supervisor)
    capture.start_clipboard()
    try:
        # Before the other sources, so that what they find merges into the items carried over.
        for line in vault.owner.import_original(supervisor.advance):
            log.info("%s", line)
    except Stopped:
        return
    capture.start_the_rest()
    start_embedding(vault, supervisor)
    supervisor.start(housekeeping.NAME, partial(housekeeping.keep_house, vault, supervisor))


def _serve(vault: Vault, supervisor: Supervisor, signals: int, can_restart: bool) -> None:
    supervisor.announce(settingsStamp=presence.settings_stamp(vault.settings))
    log.info("Memex %s started; its vault is in %s", __version__, vault.settings.data_dir)
    _start_capture(vault, supervisor)
    # Last, so that whoever gets an answer can count on capture and on the carried-over items.
    start_http(vault, supervisor)
    start_tunnel(vault, supervisor)
    while not supervisor.stop.is_set():
        if can_restart and staging.is_under_way(vault.settings.data_dir):
            raise _Restart
        os.read(signals, 512)
        supervisor.wake()


def _unlocked(
    settings: Settings, supervisor: Supervisor, signals: int, can_restart: bool
) -> Settings:
    """Waits for the key, or for a conversion, and says so. At login the keychain may be locked."""
    data_dir, stamp = settings.data_dir, presence.settings_stamp(settings)
    seconds, has_waited = _FIRST_RETRY_SECONDS, False
    while not supervisor.stop.is_set():
        if can_restart and stamp != presence.settings_stamp(settings):
            raise _Restart
        try:
            if is_converting := staging.is_under_way(data_dir):
                raise staging.busy(data_dir)
            unsealed = with_sealed(settings)
            require_own_key(data_dir / FILE_NAME, vault_key(data_dir, settings.key_command))
        except VaultLocked as error:
            supervisor.set_trouble("Vault", str(error))
            supervisor.announce(waiting="conversion" if is_converting else "key")
        else:
            if has_waited:
                supervisor.set_trouble("Vault", None)
                supervisor.announce(waiting=None)
            return unsealed
        has_waited = True
        if select.select([signals], [], [], seconds)[0]:
            os.read(signals, 512)
        # A command may show a dialog of its own each time.
        if settings.key_command and not is_converting:
            seconds = min(2 * seconds, _LAST_RETRY_SECONDS)
    raise Stopped


def _run(
    settings: Settings, supervisor: Supervisor, signals: int, progress: Progress, can_restart: bool
) -> None:
    settings = with_api_key(_unlocked(settings, supervisor, signals, can_restart))
    with Vault.open(settings, progress=progress) as vault:
        try:
            _serve(vault, supervisor, signals, can_restart)
        finally:
            supervisor.shut_down()
            log.info("Memex stopped")


def start_afresh() -> NoReturn:
    """The same process, so that a terminal or a service manager keeps hold of it."""
    logging.shutdown()
    os.execv(sys.executable, [sys.executable, *sys.orig_argv[1:]])


def run_daemon(
    settings: Settings,
    *,
    progress: Progress = _no_progress,
    restart: Callable[[], object] | None = None,
) -> None:
    """Returns once SIGTERM or Ctrl-C has stopped it.

    With `restart`, it steps aside for a conversion, and calls that once it has let go of the vault.
    """
    os.umask(0o077)
    info = {
        "pid": os.getpid(),
        "version": __version__,
        "startedAt": clock.to_iso(clock.now()),
        "fetchesLinks": settings.fetch_links,
        "restarts": restart is not None,
    }
    supervisor = Supervisor(settings.data_dir, info)
    # Whichever thread the system gives a signal to, this pipe wakes the main one.
    signals, notify = os.pipe()
    os.set_blocking(notify, False)
    signal.set_wakeup_fd(notify, warn_on_full_buffer=False)
    signal.signal(presence.WAKE_SIGNAL, lambda *_: None)
    asked_to_stop = threading.Event()

    def stop() -> None:
        asked_to_stop.set()
        supervisor.stop.set()

    on_stop_signals(stop, signal.SIGINT)
    try:
        with presence.claim(settings.data_dir):
            start_logging(settings)
            _run(settings, supervisor, signals, progress, restart is not None)
    except Stopped:
        pass
    except _Restart:
        if restart and not asked_to_stop.is_set():
            restart()
