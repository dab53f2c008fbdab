"""The daemon's life: claim the folder, start every part, and stop cleanly."""

import logging
import os
import select
import signal
import threading
from contextlib import suppress
from functools import partial

from memex import __version__, clock, presence
from memex.advance import Progress, Stopped, _no_progress
from memex.daemon import housekeeping
from memex.daemon.capture import Capture
from memex.daemon.listening import start_http
from memex.daemon.logs import start_logging
from memex.daemon.meaning import start_embedding
from memex.daemon.restarting import Handover
from memex.daemon.supervisor import Supervisor
from memex.daemon.tunnel import start_tunnel
from memex.desktop.processes import on_stop_signals
from memex.encryption import staging, unlocking
from memex.errors import MemexError, VaultLocked
from memex.model import Json
from memex.settings import Settings, load_settings, vault_key, with_api_key, with_sealed
from memex.store.opening import FILE_NAME, require_own_key
from memex.vault import Vault

log = logging.getLogger(__name__)

# How often `.env` is looked at, for an edit by hand. Memex's own changes wake the daemon.
_SETTINGS_SECONDS = 5
_FIRST_RETRY_SECONDS, _LAST_RETRY_SECONDS = 2, 600


class _Restart(Exception):
    """The daemon has to begin again from its settings."""


def _start_capture(vault: Vault, supervisor: Supervisor) -> None:
    capture = Capture(vault, supervisor)
    capture.start_clipboard()
    # Before the other sources, so that what they find merges into the items carried over.
    for line in vault.owner.import_original(supervisor.advance):
        log.info("%s", line)
    capture.start_the_rest()
    start_embedding(vault, supervisor)
    supervisor.start(housekeeping.NAME, partial(housekeeping.keep_house, vault, supervisor))


class _Daemon:
    def __init__(self, settings: Settings, handover: Handover | None) -> None:
        self._settings, self._handover = settings, handover
        self._stamp: object = None if handover else presence.settings_stamp(settings)
        info: Json = {
            "pid": os.getpid(),
            "version": __version__,
            "startedAt": clock.to_iso(clock.now()),
            "fetchesLinks": settings.fetch_links,
            "restarts": handover is not None,
        }
        if handover and handover.listener:  # Or `memex tunnel` would take it for a stranger's.
            info["port"] = handover.listener.getsockname()[1]
        self._supervisor = Supervisor(settings.data_dir, info)
        self._asked_to_stop = threading.Event()
        # Whichever thread the system gives a signal to, this pipe wakes the main one.
        self._signals, notify = os.pipe()
        os.set_blocking(notify, False)
        signal.set_wakeup_fd(notify, warn_on_full_buffer=False)
        signal.signal(presence.WAKE_SIGNAL, lambda *_: None)
        on_stop_signals(self._stop, signal.SIGINT)

    def _stop(self) -> None:
        self._asked_to_stop.set()
        self._supervisor.stop.set()

    def _is_woken(self, seconds: float | None) -> bool:
        return bool(
            select.select([self._signals], [], [], seconds)[0] and os.read(self._signals, 512)
        )

    def _follow_settings(self, *, sealed: bool) -> None:
        """Settings that cannot be used are told of, and the old ones stay in force."""
        if not self._handover or self._stamp == (stamp := presence.settings_stamp(self._settings)):
            return
        try:
            if load_settings(sealed=sealed) != self._settings:
                raise _Restart
        except MemexError as error:
            self._supervisor.set_trouble(presence.SETTINGS_PART, str(error))
        else:
            self._supervisor.set_trouble(presence.SETTINGS_PART, None)
            if sealed:
                self._supervisor.announce(settingsStamp=stamp)
        self._stamp = stamp

    def _wait_for_the_key(self) -> None:
        """Or for a conversion. At login, the keychain may be locked."""
        settings, supervisor = self._settings, self._supervisor
        data_dir, seconds, has_waited = settings.data_dir, _FIRST_RETRY_SECONDS, False
        while not supervisor.stop.is_set():
            try:
                if is_converting := staging.is_under_way(data_dir):
                    raise staging.busy(data_dir)
                require_own_key(data_dir / FILE_NAME, vault_key(data_dir, settings.key_command))
            except VaultLocked as error:
                supervisor.set_trouble("Vault", str(error))
                supervisor.announce(waiting="conversion" if is_converting else "key")
            else:
                if has_waited:
                    supervisor.set_trouble("Vault", None)
                    supervisor.announce(waiting=None)
                return
            has_waited = True
            if self._handover and not is_converting:
                self._handover.close_port()
                supervisor.announce(port=None)
            self._is_woken(seconds)
            if not is_converting:
                self._follow_settings(sealed=False)
                if settings.key_command:  # It may show a dialog of its own each time.
                    seconds = min(2 * seconds, _LAST_RETRY_SECONDS)
        raise Stopped

    def _serve(self, vault: Vault) -> None:
        supervisor, handover = self._supervisor, self._handover
        self._stamp = None
        self._follow_settings(sealed=True)
        supervisor.announce(settingsStamp=self._stamp or presence.settings_stamp(self._settings))
        log.info("Memex %s started; its vault is in %s", __version__, vault.settings.data_dir)
        _start_capture(vault, supervisor)
        # Last, so that whoever gets an answer can count on capture and on the carried-over items.
        start_http(vault, supervisor, handover=handover)
        start_tunnel(vault, supervisor)
        while not supervisor.stop.is_set():
            if handover and staging.is_under_way(vault.settings.data_dir):
                raise _Restart
            self._follow_settings(sealed=True)
            if self._is_woken(_SETTINGS_SECONDS if handover else None):
                supervisor.wake()

    def _open_and_serve(self, progress: Progress) -> None:
        self._wait_for_the_key()
        self._settings = with_api_key(with_sealed(self._settings))
        with Vault.open(self._settings, progress=progress) as vault:
            if self._handover:
                self._handover.key = vault.database.key
            try:
                self._serve(vault)
            finally:
                self._supervisor.shut_down()
                log.info("Memex stopped")

    def run(self, progress: Progress) -> None:
        settings, handover = self._settings, self._handover
        if handover and handover.key:
            unlocking.remember(handover.key, settings.key_command)
        with presence.claim(settings.data_dir, held=handover.lock if handover else None) as lock:
            start_logging(settings)
            try:
                with suppress(Stopped):
                    self._open_and_serve(progress)
            except _Restart:
                if handover and not self._asked_to_stop.is_set():
                    handover.lock = lock
                    handover.restart()


def run_daemon(
    settings: Settings, *, progress: Progress = _no_progress, restarts: bool = False
) -> None:
    """Returns once SIGTERM or Ctrl-C has stopped it.

    With `restarts`, the whole program runs again after a change of settings or a conversion.
    """
    os.umask(0o077)
    _Daemon(settings, Handover.received() if restarts else None).run(progress)
