"""The daemon's life: claim the folder, start every part, and stop cleanly."""

import logging
import os
import signal
from functools import partial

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
from memex.settings import Settings, with_api_key
from memex.vault import Vault

log = logging.getLogger(__name__)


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


def _serve(vault: Vault, supervisor: Supervisor, signals: int) -> None:
    supervisor.announce(settingsStamp=presence.settings_stamp(vault.settings))
    log.info("Memex %s started; its vault is in %s", __version__, vault.settings.data_dir)
    _start_capture(vault, supervisor)
    # Last, so that whoever gets an answer can count on capture and on the carried-over items.
    start_http(vault, supervisor)
    start_tunnel(vault, supervisor)
    while not supervisor.stop.is_set():
        os.read(signals, 512)
        supervisor.wake()


def run_daemon(settings: Settings, *, progress: Progress = _no_progress) -> None:
    """Returns once SIGTERM or Ctrl-C has stopped it."""
    os.umask(0o077)
    info = {
        "pid": os.getpid(),
        "version": __version__,
        "startedAt": clock.to_iso(clock.now()),
        "fetchesLinks": settings.fetch_links,
    }
    supervisor = Supervisor(settings.data_dir, info)
    # Whichever thread the system gives a signal to, this pipe wakes the main one.
    signals, notify = os.pipe()
    os.set_blocking(notify, False)
    signal.set_wakeup_fd(notify, warn_on_full_buffer=False)
    signal.signal(presence.WAKE_SIGNAL, lambda *_: None)
    on_stop_signals(supervisor.stop.set, signal.SIGINT)
    with (
        presence.claim(settings.data_dir),
        Vault.open(with_api_key(settings), progress=progress) as vault,
    ):
        start_logging(settings)
        try:
            _serve(vault, supervisor, signals)
        finally:
            supervisor.shut_down()
            log.info("Memex stopped")
