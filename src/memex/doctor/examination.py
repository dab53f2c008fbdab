"""Every check, in order. None needs the settings or the vault to be sound."""

import os
import shutil
import socket
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from memex import __version__, clock, presence
from memex.desktop import assistants
from memex.desktop.assistants import CLIENTS, Standing
from memex.desktop.services import control, find_service, original
from memex.doctor import sources
from memex.doctor.findings import RESTART, Finding, guarded, report
from memex.encryption.file_header import needs_key
from memex.encryption.unlocking import KEY_COMMAND, is_encrypted
from memex.errors import MemexError, SettingsError, VaultDamaged, VaultError, VaultLocked
from memex.ingest.importing.original import leftovers
from memex.model import Json
from memex.settings import (
    LOOPBACK,
    SEALED_NAMES,
    SETTING_NAMES,
    Settings,
    find_data_dir,
    load_settings,
    read_env_file,
    with_sealed,
)
from memex.store import controls, jobs, listing, vectors
from memex.store.integrity import problems
from memex.store.migrations import MIGRATIONS
from memex.store.opening import FILE_NAME, UntouchedDatabase
from memex.vault import conversion, lookup

_FOLDER, _VAULT = "Data folder", "Vault"
_FULL_BYTES, _LOW_BYTES = 10_000_000, 500_000_000
_SALVAGE = "`memex doctor --salvage` copies what is readable into a new vault, with a new index."

_TROUBLES: dict[Standing, str] = {
    "not connected": "It is installed, but not connected.",
    "other vault": "It is connected to another data folder.",
    "original": "It still starts the TypeScript Memex.",
    "program missing": "Its entry for Memex names a program that is not there.",
}


def check_folder(data_dir: Path) -> Iterator[Finding]:
    nearest = next(path for path in (data_dir, *data_dir.parents) if os.path.exists(path))  # noqa: PTH110
    elsewhere = "or set OMNICONTEXT_DATA_DIR to another folder."
    if not nearest.is_dir():
        yield Finding(_FOLDER, "fault", f"{nearest} is not a folder.", f"Move it away, {elsewhere}")
        return
    for path in (nearest, data_dir / FILE_NAME):
        if os.path.exists(path) and not os.access(path, os.R_OK | os.W_OK):  # noqa: PTH110
            fix = f"`chmod -R u+rwX {path}` (after `chown`, if it is not yours), {elsewhere}"
            yield Finding(_FOLDER, "fault", f"Your user cannot write to {path}.", fix)
            return
    free = shutil.disk_usage(nearest).free
    if free < _LOW_BYTES:
        message = f"Its disk has only {free / 1e6:,.0f} MB free."
        yield Finding(_FOLDER, "fault" if free < _FULL_BYTES else "warning", message, "Free some.")
    elif nearest != data_dir:
        yield Finding(_FOLDER, "ok", f"{data_dir} will be created at the first start.")
    elif data_dir.stat().st_mode & 0o077:
        message = f"Other users can look into {data_dir}."
        yield Finding(_FOLDER, "warning", message, f"`chmod 700 {data_dir}`")
    else:
        yield Finding(_FOLDER, "ok", f"{data_dir} is private, with {free / 1e9:,.1f} GB free.")
    if nearest == data_dir and leftovers(data_dir):
        message = "The TypeScript Memex's files still hold all of its old text."
        yield Finding(_FOLDER, "warning", message, "`memex status` lists them, for you to delete.")


def _contents(database: UntouchedDatabase) -> Iterator[Finding]:
    with database.read() as sql:
        total = listing.count(sql)
        waiting = jobs.count_waiting(sql)
        pause = controls.current_pause(sql, clock.now())
        by_meaning = vectors.is_on(sql)
    counts = f"Items: {total:,}" + (f", of which {waiting:,} wait to be read." if waiting else ".")
    yield Finding(_VAULT, "ok", f"The file and its index are sound. {counts}")
    if by_meaning:
        trouble = lookup.trouble_with_model(database.path.parent, thorough=True)
        yield Finding("Search by meaning", "fault" if trouble else "ok", trouble or "On.")
    if pause:
        since = clock.describe(pause.after or 0)
        until = f", until {clock.describe(pause.before)}" if pause.before else ""
        yield Finding("Capture", "warning", f"Paused since {since}{until}.", "`memex resume`")


def check_vault(data_dir: Path) -> Iterator[Finding]:
    try:
        database = UntouchedDatabase(data_dir)
        version = database.version() if database.path.exists() else 0
    except VaultLocked as error:
        yield Finding(_VAULT, "fault", error.cause, error.fix)
        return
    except VaultError as error:
        other = "Put that right, or set OMNICONTEXT_DATA_DIR to another folder."
        fix = _SALVAGE if isinstance(error, VaultDamaged) else other
        yield Finding(_VAULT, "fault", str(error), fix)
        return
    if not version:
        yield Finding(_VAULT, "skipped", "There is none yet.", "`memex setup` makes one.")
    elif found := problems(database):
        yield Finding(_VAULT, "fault", " ".join(found), _SALVAGE)
    elif version < len(MIGRATIONS):
        yield Finding(_VAULT, "ok", f"Sound, in format {version}. Its next use upgrades it.")
    else:
        yield from _contents(database)


def check_encryption(settings: Settings) -> Iterator[Finding]:
    name = "Encryption"
    if not needs_key(settings.data_dir):
        yield Finding(name, "skipped", "Off. `memex encrypt` makes a copy of the folder useless.")
        return
    try:
        conversion.has_own_key(settings.data_dir, settings.key_command)
    except VaultLocked:
        yield Finding(name, "skipped", "On, but the vault is locked.")
        return
    yield Finding(name, "ok", "On, and this machine has the key.")
    try:
        with_sealed(settings)
    except VaultLocked as error:
        yield Finding(name, "fault", error.cause, error.fix)
    in_plain = read_env_file(settings.env_file)
    for secret in filter(in_plain.get, SEALED_NAMES):
        fix = f"`memex config set {secret} VALUE` seals it."
        yield Finding(name, "warning", f"{secret} is in .env, which is not encrypted.", fix)
    if KEY_COMMAND in in_plain and conversion.gives_passphrase_away(settings):
        yield Finding(name, "warning", conversion.GIVEN_AWAY)


def _is_taken(port: int) -> bool:
    try:
        socket.create_server((LOOPBACK, port)).close()
    except OSError:
        return True
    return False


def check_daemon(
    data_dir: Path, daemon: Json | None, settings: Settings | None
) -> Iterator[Finding]:
    if not daemon:
        service = "" if control.obstacle() else "`memex service install`, or "
        fix = f"{service}`memex run` in a terminal."
        yield Finding("Daemon", "warning", "Not running, so nothing is being captured.", fix)
        if settings and _is_taken(settings.port):
            fix = "Stop that program, or `memex config set OMNICONTEXT_PORT NUMBER`."
            yield Finding("Port", "warning", f"Another program is using {settings.port}.", fix)
        return
    port = f", port {daemon['port']}" if daemon.get("port") else ""
    yield Finding("Daemon", "ok", f"Running (process {daemon['pid']}{port}).")
    if daemon["version"] != __version__:
        message = f"It is version {daemon['version']}, but {__version__} is installed."
        yield Finding("Daemon", "warning", message, RESTART)
    if settings and presence.has_old_settings(settings):
        yield Finding("Daemon", "warning", "It has not read the latest settings.", RESTART)
    if presence.tunnel_address(data_dir):
        yield Finding("Tunnel", "ok", "`memex tunnel` is running; `memex status` has its address.")
    for part, trouble in daemon.get("trouble", {}).items():
        fix = f"Remove that cause; the daemon keeps trying. Its log is {data_dir / 'daemon.log'}."
        yield Finding(part, "fault", trouble, fix)


def check_service(data_dir: Path) -> Iterator[Finding]:
    state, fix = control.status(), "`memex service install`"
    if not state["installed"]:
        cause = control.obstacle() or ""
        message = f"Not installed, so Memex does not start at login. {cause}".strip()
        yield Finding("Service", "skipped", message)
    elif not shutil.which(state["program"] or ""):
        yield Finding("Service", "fault", "It names a program that is not there.", fix)
    elif state["dataDir"] != str(data_dir):
        yield Finding("Service", "warning", "It serves another data folder.", fix)
    elif not state["running"]:
        fix = f"Put right any other fault here, then {fix}. See also {find_service().errors}."
        yield Finding("Service", "fault", f"{state['manager']} is not running it.", fix)
    elif state["throttled"]:
        yield Finding("Service", "warning", control.THROTTLED, fix)
    else:
        yield Finding("Service", "ok", f"{state['manager']} runs it, and starts it at login.")
    if original.find_agent():
        message = f"Its agent, {original.LABEL}, still starts at login and takes the same port."
        yield Finding("TypeScript Memex", "warning", message, "`memex setup` offers to stop it.")


def check_assistants(data_dir: Path) -> Iterator[Finding]:
    installed = [client for client in CLIENTS.values() if client.is_installed()]
    if not installed:
        yield Finding("Assistants", "skipped", "None was found.")
    for client in installed:
        fix = f"`memex connect {client.name}`"
        try:
            standing = assistants.standing(client, data_dir)
        except MemexError as error:
            yield Finding(client.title, "fault", str(error), f"Correct the file, then {fix}.")
            continue
        if standing == "connected":
            yield Finding(client.title, "ok", "Connected.")
        elif standing in ("original", "program missing"):
            yield Finding(client.title, "fault", _TROUBLES[standing], fix)
        else:
            yield Finding(client.title, "warning", _TROUBLES[standing], fix)


def _settings_fault(error: SettingsError) -> Finding:
    if not (name := error.setting):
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
    is_known = settings.api_key or not is_encrypted(settings.data_dir)  # The token may be sealed.
    if is_known and bool(settings.tunnel_token) != settings.allow_remote:
        message = "Only one of CLOUDFLARE_TUNNEL_TOKEN and API_ALLOW_REMOTE is set, so none runs."
        yield Finding("Tunnel", "warning", message, "Set both, or neither.")


def _findings() -> Iterator[Finding]:
    data_dir, settings = find_data_dir(), None
    try:
        settings = load_settings(sealed=False)
        with suppress(VaultLocked):  # Later checks tell of that.
            settings = with_sealed(settings)
    except SettingsError as error:
        yield _settings_fault(error)
    except OSError as error:
        yield Finding("Settings", "skipped", f"The data folder cannot be read: {error.strerror}.")
    else:
        yield from guarded("Settings", partial(_check_settings, settings))
    daemon = presence.find_daemon(data_dir)
    yield from guarded("Data folder", partial(check_folder, data_dir))
    yield from guarded("Vault", partial(check_vault, data_dir))
    if settings:
        yield from guarded("Encryption", partial(check_encryption, settings))
    yield from guarded("Daemon", partial(check_daemon, data_dir, daemon, settings))
    yield from guarded("Service", partial(check_service, data_dir))
    if settings:
        yield from guarded("Sources", partial(sources.check_sources, settings, daemon is not None))
    else:
        yield Finding("Sources", "skipped", "Not checked until the settings can be used.")
    yield from guarded("Extension", partial(sources.check_extension, data_dir))
    yield from guarded("OCR", sources.check_ocr)
    yield from guarded("Assistants", partial(check_assistants, data_dir))


def examine() -> Json:
    return report(_findings())
