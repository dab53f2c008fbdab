"""Checks of each source. A running daemon's word counts: its permissions are not the terminal's."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from importlib import import_module

import apsw

from memex.desktop import folders
from memex.desktop.clipboard import open_clipboard
from memex.desktop.permissions import PANES, permission_advice
from memex.doctor.findings import Finding
from memex.doctor.running import RESTART
from memex.errors import SourceUnavailable, VaultError, cause_of
from memex.ingest.sync import clipboard, history
from memex.ingest.sync.files import folder_name
from memex.ingest.sync.report import NAMES, Report
from memex.ingest.sync.sources import is_on
from memex.model import TYPES, ItemType
from memex.settings import SOURCE_SWITCHES, Settings
from memex.sources.files import find_folders, scan
from memex.sources.history import Profile, find_profiles, read_visits
from memex.sources.notes import NoteSource, find_note_sources
from memex.sources.snapshot import AccessDenied
from memex.store import progress
from memex.store.integrity import UntouchedDatabase
from memex.vault import status_text

_Probe = Callable[[], object]

_PASS_DISPLAY = (
    "For the service, run `systemctl --user import-environment DISPLAY WAYLAND_DISPLAY XAUTHORITY` "
    "and then `memex service install`. Otherwise start `memex run` from this terminal."
)


def _try_clipboard() -> str | None:
    with closing(open_clipboard()) as board:
        return board.note


def _try_notes(source: NoteSource) -> None:
    next(source.read({}), None)


def _try_history(settings: Settings, profile: Profile, profiles: list[Profile]) -> None:
    try:
        next(read_visits(profile, None), None)
    except AccessDenied as denied:
        earlier = history.last_read(profile, profiles, _health(settings))
        raise history.refusal(profile, denied, earlier is not None) from None


def _probes(settings: Settings, kind: ItemType) -> dict[str, _Probe]:
    """By the names under which the daemon records their health."""
    if kind == "clipboard":
        return {clipboard.NAME: _try_clipboard}
    if kind == "note":
        notes = find_note_sources(settings, may_launch=False)
        return {source.name: partial(_try_notes, source) for source in notes}
    if kind == "history":
        profiles = find_profiles(settings)
        return {p.label: partial(_try_history, settings, p, profiles) for p in profiles}
    return {folder_name(folder): partial(scan, folder) for folder in find_folders(settings, kind)}


def _try(name: str, kind: ItemType, probe: _Probe) -> Report:
    try:
        limit = probe()
    except Exception as error:
        state: progress.State = "unavailable" if isinstance(error, SourceUnavailable) else "failing"
        return Report(name, kind, state, cause_of(error))
    return Report(name, kind, "ok", limit if isinstance(limit, str) else None)


def _health(settings: Settings) -> list[progress.Health]:
    with suppress(VaultError, apsw.Error), UntouchedDatabase(settings.data_dir).read() as sql:
        return progress.health(sql)
    return []


def _daemon_reports(settings: Settings) -> list[Report]:
    return [Report(row.name, row.type, row.state, row.message) for row in _health(settings)]  # type: ignore[arg-type]


def fix_for(kind: ItemType, cause: str) -> str:
    permission = next((name for name in PANES if name in cause), None)
    if permission and folders.on_macos():
        advice = permission_advice(permission)
        pane = f"x-apple.systempreferences:com.apple.preference.security?{PANES[permission]}"
        way = f'`open "{pane}"` shows that pane. {status_text.RESTART}'
        return way if advice in cause else f"{advice} {way}"
    return (
        f"Put that right, or switch the source off: `memex config set {SOURCE_SWITCHES[kind]} 1`."
    )


def _finding(name: str, report: Report) -> Finding:
    message = report.message or "Readable."
    if report.state == "failing":
        return Finding(name, "fault", message, fix_for(report.type, message))
    if report.state == "ok":
        return Finding(name, "warning" if report.message else "ok", message)
    return Finding(name, "skipped", message)


def _findings(reports: list[Report]) -> Iterator[Finding]:
    """Browser profiles are numbered, since their names are people's."""
    counts: Counter[str] = Counter()
    for report in reports:
        browser, _, profile = report.source.partition(" (")
        if report.type != "history" or not profile:
            yield _finding(report.source, report)
            continue
        counts[browser] += 1
        if report.message and profile.startswith("/"):
            report.message = report.message.replace(
                profile[:-1], "its OMNICONTEXT_HISTORY_FILES path"
            )
        yield _finding(f"{browser} (profile {counts[browser]})", report)


def _worth_telling(settings: Settings, kind: ItemType, reports: list[Report]) -> list[Report]:
    """A missing folder is a fault if the user named it, and no news if Memex only guessed it."""
    named = {"screenshot": settings.screenshot_dirs, "download": settings.download_dirs}
    if kind not in named:
        return reports
    if named[kind]:
        return [replace(r, state="failing") if r.state == "unavailable" else r for r in reports]
    return [report for report in reports if report.state != "unavailable"] or reports[:1]


def _daemon_lacks_display(reports: list[Report]) -> bool:
    """It has no clipboard although this session has one, so copies are being missed."""
    is_blind = any(r.type == "clipboard" and r.state == "unavailable" for r in reports)
    return is_blind and _try(clipboard.NAME, "clipboard", _try_clipboard).state == "ok"


def check_sources(settings: Settings, daemon_is_running: bool) -> Iterator[Finding]:
    told = _daemon_reports(settings) if daemon_is_running else []
    for kind in TYPES:
        title, switch = NAMES[kind], SOURCE_SWITCHES[kind]
        reports = [report for report in told if report.type == kind]
        if reports and all(report.state == "off" for report in reports) == is_on(settings, kind):
            message = f"The daemon was started with another value of {switch}."
            yield Finding(title, "warning", message, RESTART)
        if _daemon_lacks_display(reports):
            message = "The daemon was started without this display, so copies are not captured."
            yield Finding(title, "fault", message, _PASS_DISPLAY)
            continue
        if not reports and is_on(settings, kind):
            reports = [_try(name, kind, probe) for name, probe in _probes(settings, kind).items()]
        if reports:
            yield from _findings(_worth_telling(settings, kind, reports))
        else:
            why = "None was found." if is_on(settings, kind) else f"Switched off by {switch}."
            yield Finding(title, "skipped", why)


def check_ocr() -> Iterator[Finding]:
    engine, module = (
        ("Apple Vision", "apple") if sys.platform == "darwin" else ("RapidOCR", "rapid")
    )
    try:
        import_module(f"memex.extract.ocr.{module}")
    except (ImportError, OSError) as error:
        yield Finding("OCR", "fault", f"{engine} does not load: {error}", "Install Memex again.")
    else:
        yield Finding("OCR", "ok", f"{engine} loads. `memex doctor --self-test` tries it.")
