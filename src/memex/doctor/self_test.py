"""Drive this machine's real clipboard, OCR, Notes and keychain against a scratch vault."""

import io
import secrets
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from memex import presence
from memex.desktop import folders, inspection
from memex.desktop.clipboard.macos import MacClipboard
from memex.desktop.permissions import permission_holder
from memex.desktop.services.launchd import LaunchAgent
from memex.doctor import sources
from memex.doctor.findings import Finding, guarded, report
from memex.encryption import keychain
from memex.encryption.unlocking import copy_header
from memex.errors import SourceError, SourceUnavailable
from memex.ingest.runner import TIME_LIMITS
from memex.ingest.worker import MEMORY_LIMIT_MB, Task, Worker
from memex.model import Json
from memex.settings import Settings, load_settings
from memex.sources import source_of
from memex.sources.clipboard import Clip, read_text, watch_clipboard, write_text
from memex.vault import Vault

_THROTTLED = 20
_REPORT = "Report this output."
_NO_DAEMON = "The daemon is not running. Run `memex service install` and try again."

_COPY_SECONDS = 15
_DAEMON_SECONDS = 2
_PHRASE = "Purple lighthouse at dawn"


def try_vision(worker: Worker, picture: Path) -> Iterator[Finding]:
    """A new worker's first picture is its slowest."""
    began, limit = time.monotonic(), TIME_LIMITS["file"]
    [read] = worker.run(Task("file", limit, (picture,)), lambda: False)
    seconds = time.monotonic() - began
    message = (
        f"A 5K screenshot took {seconds:.0f} of {limit} seconds "
        f"and {worker.peak_mb:.0f} of {MEMORY_LIMIT_MB} MB."
    )
    if read.reason:
        message += f" It was read only in part: {read.reason}."
    if read.reason or seconds > limit / 2 or not worker.is_running:  # Ended as near its limit.
        yield Finding("Vision", "warning", message, _REPORT)
    else:
        yield Finding("Vision", "ok", message)


def try_dock(worker: Worker) -> Iterator[Finding]:
    with closing(MacClipboard()) as clipboard:
        clipboard.front_apps()  # The call that meets the window server.
        shows = clipboard.shows_in_dock() or clipboard.shows_in_dock(worker.pid)
    if shows:
        yield Finding("Dock", "warning", "A process of Memex shows a Python icon.", _REPORT)
    else:
        yield Finding("Dock", "ok", "Memex shows no icon.")


def try_permissions(daemon: int | None) -> Iterator[Finding]:
    name = "Permission holder"
    if not daemon:
        yield Finding(name, "skipped", _NO_DAEMON)
        return
    actual, advised = inspection.responsible_program(daemon), permission_holder()
    message = f"The daemon has the permissions of {actual}."
    if actual.is_relative_to(advised) or LaunchAgent().pid() != daemon:
        yield Finding(name, "ok", message)
    else:
        fix = f"Give permissions to that program, not to {advised}, or run `memex service install`."
        yield Finding(name, "fault", message, fix)


def try_priority(daemon: int | None) -> Iterator[Finding]:
    if not daemon or LaunchAgent().pid() != daemon:
        yield Finding("Priority", "skipped", "The daemon is not running under launchd.")
    elif (priority := inspection.priority(daemon)) > _THROTTLED:
        yield Finding("Priority", "ok", f"launchd runs the daemon at priority {priority}.")
    else:
        message = f"launchd throttles the daemon: its priority is {priority}, where 31 is usual."
        yield Finding("Priority", "warning", message, "Run `memex service install` again.")


@contextmanager
def _hidden_from_daemon(settings: Settings, probe: str) -> Iterator[None]:
    """Neither the probe nor the text that is put back is a copy that the user made."""
    if not presence.find_daemon(settings.data_dir):
        yield
        return
    with Vault.open(settings) as vault, ExitStack() as afterwards:
        if not vault.status()["paused"]:
            vault.owner.pause("1m")  # It ends by itself should this process be killed.
            afterwards.callback(vault.owner.resume)
        try:
            yield
        finally:
            time.sleep(_DAEMON_SECONDS)
            if (stored := vault.owner.preview(query=probe)).count:
                vault.owner.forget(stored)


def _copy_and_catch(text: str) -> bool:
    stop = threading.Event()
    timer = threading.Timer(_COPY_SECONDS, stop.set)
    timer.start()
    try:
        clips = watch_clipboard(stop, lambda _: write_text(text))
        return any(isinstance(clip, Clip) and clip.text == text for clip in clips)
    finally:
        timer.cancel()


def _try_clipboard(settings: Settings, scratch: Vault) -> Iterator[Finding]:
    name = "Clipboard"
    try:
        before = read_text()
    except SourceError as error:
        yield Finding(
            name, "skipped" if isinstance(error, SourceUnavailable) else "fault", str(error)
        )
        return
    probe = f"Memex selftest {secrets.randbelow(10**6)}"
    with _hidden_from_daemon(settings, probe):
        try:
            caught = _copy_and_catch(probe)
        finally:
            write_text(before or "")
    if caught and scratch.save_text(probe, type="clipboard").id and scratch.search(probe).hits:
        yield Finding(name, "ok", "A copy was noticed, saved and found. Your text was put back.")
    else:
        message = f"A copy was not noticed within {_COPY_SECONDS} seconds."
        fix = "If a password manager is in front, switch to another app and try again."
        yield Finding(name, "fault", message, fix)


def _picture_of(text: str, size: tuple[int, int] = (800, 200)) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text((40, 70), text, "black", ImageFont.load_default(48))
    image.save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _try_ocr(scratch: Vault) -> Iterator[Finding]:
    saved = scratch.await_reading(scratch.save_upload(_picture_of(_PHRASE), "probe.png"))
    if any(hit.item.id == saved.id for hit in scratch.search(_PHRASE).hits):
        yield Finding("OCR", "ok", "The words in a picture were read and found.")
    else:
        message = f"The words in a picture were not read. {saved.message}"
        yield Finding("OCR", "fault", message, "Install Memex again.")


def _try_notes(scratch: Vault) -> Iterator[Finding]:
    for result in scratch.sync("note"):
        message = result.message or f"Notes read: {result.added:,}."
        if result.state == "failing":
            advice = sources.fix(source_of(result.source_id or result.type), result.permission)
            yield Finding(result.source, "fault", message, advice)
        else:
            yield Finding(result.source, "ok" if result.state == "ok" else "skipped", message)


def try_keychain() -> Iterator[Finding]:
    name, probe = "self-test", secrets.token_hex(32)
    try:
        keychain.read(name)
    except keychain.NoKeychain:
        return
    except keychain.KeychainLocked as error:
        yield Finding("Keychain", "skipped", str(error))
        return
    try:
        keychain.store(name, probe, "Memex self-test")
    finally:
        keychain.remove(name)
    yield Finding("Keychain", "ok", "A made-up secret was stored, read back and removed.")


def _try_mac(settings: Settings, folder: Path) -> Iterator[Finding]:
    screenshot = folder / "screenshot.png"
    screenshot.write_bytes(_picture_of(f"{_PHRASE} {_PHRASE}\n" * 40, (5120, 2880)))
    with closing(Worker()) as worker:
        yield from guarded("Vision", partial(try_vision, worker, screenshot))
        yield from guarded("Dock", partial(try_dock, worker))
    daemon = presence.daemon_fact(settings.data_dir, "pid")
    yield from guarded("Permission holder", partial(try_permissions, daemon))
    yield from guarded("Priority", partial(try_priority, daemon))


def _findings() -> Iterator[Finding]:
    settings = load_settings()
    with tempfile.TemporaryDirectory(prefix="memex-self-test-") as folder, ExitStack() as stack:
        copy_header(settings.data_dir, Path(folder))  # It is about to hold real notes.
        apart = replace(settings, data_dir=Path(folder), fetch_links=False)
        scratch = stack.enter_context(Vault.open(apart))
        yield from guarded("Clipboard", partial(_try_clipboard, settings, scratch))
        yield from guarded("OCR", partial(_try_ocr, scratch))
        yield from guarded("Notes", partial(_try_notes, scratch))
        yield from guarded("Keychain", try_keychain)
        if folders.on_macos():
            yield from _try_mac(settings, Path(folder))


def run_self_test() -> Json:
    return report(guarded("Self-test", _findings))
