"""The daemon's log. Only Memex's own lines go in it, and those never hold captured text."""

import logging
import os
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from memex.desktop.services.launchd import LaunchAgent
from memex.ingest.importing.original import LOG_MARK, is_original_log
from memex.settings import Settings

_MAX_BYTES = 2_000_000
_OLD_LOGS = 2


def _is_stderr_kept() -> bool:
    """launchd never rotates the file that it gives as stderr, so that is only for crashes."""
    with suppress(OSError):
        return os.path.samestat(os.fstat(2), Path(LaunchAgent().errors).stat())
    return False


def start_logging(settings: Settings) -> None:
    path = settings.data_dir / "daemon.log"
    if is_original_log(path):
        # It quotes what that program captured, so it must not pass for ours.
        path.rename(path.with_name("daemon.typescript.log"))
    logging.raiseExceptions = False  # A full disk must not print the record that failed.
    logging.getLogger().addHandler(logging.NullHandler())
    logger = logging.getLogger("memex")
    logger.setLevel(settings.log_level.upper())
    logger.propagate = False
    for handler in (
        RotatingFileHandler(path, maxBytes=_MAX_BYTES, backupCount=_OLD_LOGS, encoding="utf-8"),
        logging.NullHandler() if _is_stderr_kept() else logging.StreamHandler(),
    ):
        handler.setFormatter(logging.Formatter(f"%(asctime)s{LOG_MARK}%(levelname)s %(message)s"))
        logger.addHandler(handler)
