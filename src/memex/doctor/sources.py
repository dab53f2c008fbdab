"""Checks of each source. A running daemon's word counts: its permissions are not the terminal's."""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import apsw

from memex import clock
from memex.desktop import folders
from memex.desktop.permissions import PANES, permission_holder
from memex.doctor.findings import RESTART, Finding, guarded
from memex.errors import VaultError
from memex.extension import pairing
from memex.ingest.sync.report import BEFORE_NAMES, Report, last_read
from memex.settings import Settings
from memex.sources import SOURCES, Source
from memex.sources.feed import Feed, Known
from memex.store import deliveries, progress
from memex.store.opening import UntouchedDatabase
from memex.vault.syncing import worth_telling

_LONG_SILENCE = 7 * clock.DAY


def check_sources(settings: Settings, daemon_is_running: bool) -> Iterator[Finding]:
    for source in SOURCES:
        yield from guarded(source.name, partial(_check, source, settings, daemon_is_running))


def _check(source: Source, settings: Settings, daemon_is_running: bool) -> Iterator[Finding]:
    health, reports = _stored(source, settings)
    reports = reports if daemon_is_running else []
    is_on, switch = source.is_on(settings), source.switch.setting
    if reports and all(report.state == "off" for report in reports) == is_on:
        message = f"The daemon was started with another value of {switch}."
        yield Finding(source.name, "warning", message, RESTART)
    feeds = source.feeds(settings) if is_on else []
    lacking = {report.source for report in reports if report.state == "unavailable"}
    for feed in feeds:
        advice = feed.name in lacking and feed.if_daemon_lacks_it
        if advice and _try(source, feed, health).state == "ok":
            yield Finding(feed.name, "fault", *advice)
            return
    reports = reports or [_try(source, feed, health) for feed in feeds]
    if not reports:
        why = source.if_none if is_on else f"Switched off by {switch}."
        yield Finding(source.name, "skipped", why)
    reports = worth_telling(reports)
    for report in _numbered(reports) if source.has_profiles else reports:
        # The report is for pasting, so it names no file.
        message, has_names, _ = (report.message or "Readable.").partition(BEFORE_NAMES)
        message += " `memex status` names them." if has_names else ""
        if report.state == "failing":
            yield Finding(report.source, "fault", message, fix(source, report.permission))
        elif report.state == "ok":
            yield Finding(report.source, "warning" if report.message else "ok", message)
        else:
            yield Finding(report.source, "skipped", message)


def _stored(source: Source, settings: Settings) -> tuple[list[progress.Health], list[Report]]:
    """The health of every feed, and what this source's feeds last reported."""
    health, reports = [], []
    with suppress(VaultError, apsw.Error), UntouchedDatabase(settings.data_dir).read() as sql:
        health = progress.health(sql)  # A vault of an older format gives no more than this.
        for row, withheld in progress.health_of(sql, source.id).items():
            reports += [Report(row.name, source.type, row.state, row.message, permission=withheld)]
    return health, reports


def _try(source: Source, feed: Feed, health: list[progress.Health]) -> Report:
    report = Report(feed.name, source.type)
    try:
        report.message = feed.check(Known(was_read=last_read(feed, health) is not None))
    except Exception as error:
        report.fail(error)
    return report


def fix(source: Source, withheld: str | None) -> str:
    """`withheld` is the permission that the failure named as its cause."""
    setting = source.switch.setting
    usual = f"Put that right, or switch the source off: `memex config set {setting} 1`."
    pane = next((PANES[name] for name in PANES if name == (withheld or source.permission)), None)
    if not (pane and folders.on_macos()):
        return usual
    address = f"x-apple.systempreferences:com.apple.preference.security?{pane}"
    way = f'`open "{address}"` shows where to allow {permission_holder()}. {RESTART}'
    return way if withheld else f"{usual} If macOS denied access, {way}"


def _numbered(reports: list[Report]) -> Iterator[Report]:
    """Browser profiles are numbered, since their names are people's."""
    counts: Counter[str] = Counter()
    for report in reports:
        browser, _, profile = report.source.removesuffix(")").partition(" (")
        if profile:
            counts[browser] += 1
            report.source = f"{browser} (profile {counts[browser]})"
        if report.message and profile.startswith("/"):
            report.message = report.message.replace(profile, "its OMNICONTEXT_HISTORY_FILES path")
        yield report


def check_extension(data_dir: Path) -> Iterator[Finding]:
    name, delivered = "Extension", {}
    if not pairing.stored_key(data_dir):
        fix = "`memex extension` remembers the text of the pages that you read."
        yield Finding(name, "skipped", "Not set up.", fix)
        return
    with suppress(VaultError, apsw.Error), UntouchedDatabase(data_dir).read() as sql:
        delivered = deliveries.latest(sql)
    fix = "`memex extension` says how to load it; its popup says why a page is not taken."
    if not delivered:
        yield Finding(name, "warning", "No browser has delivered a page yet.", fix)
    for browser, at in delivered.items():
        message = f"{browser} last delivered a page on {clock.describe(at)}."
        if clock.now() - at > _LONG_SILENCE:
            yield Finding(name, "warning", message, fix)
        else:
            yield Finding(name, "ok", message)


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
