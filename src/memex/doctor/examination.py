"""Every check, in order. None needs the settings or the vault to be sound."""

import os
from collections.abc import Iterator
from functools import partial

from memex import presence
from memex.doctor import running, sources, storage
from memex.doctor.findings import Finding, guarded, report
from memex.errors import SettingsError
from memex.model import Json
from memex.settings import SETTING_NAMES, Settings, find_data_dir, load_settings, read_env_file


def _settings_fault(error: SettingsError) -> Finding:
    name = str(error).partition(" ")[0]
    if name not in SETTING_NAMES:
        fix = "Save the file as UTF-8, readable by your user, or move it away."
    elif os.environ.get(name, "").strip():
        fix = f"Correct it in your shell's start-up file, or `unset {name}`."
    else:
        fix = f"`memex config set {name} VALUE`, or `memex config unset {name}`."
    return Finding("Settings", "fault", str(error), fix)


def _check_settings(settings: Settings) -> Iterator[Finding]:
    # Only names of our own form are shown: a stray line could be a pasted key.
    given = {*read_env_file(settings.env_file), *os.environ}
    unknown = {name for name in given if name.startswith("OMNICONTEXT_")} - set(SETTING_NAMES)
    if unknown:
        message = f"These are not settings, and do nothing: {', '.join(sorted(unknown))}."
        yield Finding("Settings", "warning", message, "`memex config` lists the right names.")
    else:
        yield Finding("Settings", "ok", "Valid.")
    if bool(settings.tunnel_token) != settings.allow_remote:
        message = "Only one of CLOUDFLARE_TUNNEL_TOKEN and API_ALLOW_REMOTE is set, so none runs."
        yield Finding("Tunnel", "warning", message, "Set both, or neither.")


def _findings() -> Iterator[Finding]:
    data_dir, settings = find_data_dir(), None
    try:
        settings = load_settings()
    except SettingsError as error:
        yield _settings_fault(error)
    except OSError as error:
        yield Finding("Settings", "skipped", f"The data folder cannot be read: {error.strerror}.")
    else:
        yield from guarded("Settings", partial(_check_settings, settings))
    daemon = presence.find_daemon(data_dir)
    yield from guarded("Data folder", partial(storage.check_folder, data_dir))
    yield from guarded("Vault", partial(storage.check_vault, data_dir))
    yield from guarded("Daemon", partial(running.check_daemon, data_dir, daemon, settings))
    yield from guarded("Service", partial(running.check_service, data_dir))
    if settings:
        yield from guarded("Sources", partial(sources.check_sources, settings, daemon is not None))
    else:
        yield Finding("Sources", "skipped", "Not checked until the settings can be used.")
    yield from guarded("OCR", sources.check_ocr)
    yield from guarded("Assistants", partial(running.check_assistants, data_dir))


def examine() -> Json:
    return report(_findings())
