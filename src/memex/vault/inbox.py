"""Takes what the browser extension hands over. Its HTML passes through memory and a pipe only."""

from dataclasses import replace
from typing import NamedTuple

from memex import clock
from memex.desktop.processes import Interrupted
from memex.errors import InvalidInput, TryLater, Unreadable
from memex.filters import parse_domain
from memex.ingest.offers import STORED
from memex.ingest.worker import Task, Worker
from memex.model import Extracted, Json, Rule
from memex.store import controls, deliveries
from memex.text.urls import video_id
from memex.vault.vault import Vault

# The extension waits for the answer, and a browser gives it 30 seconds.
READ_SECONDS = 20
_CUT = "The page is very long, so only its start was taken."
_REASONS = {
    "off": "Browser history is switched off in Memex.",
    "paused": "Capture is paused, or was when this page was opened.",
    "excluded": "One of your exclusions covers it.",
    "noise": "Search results, sign-in steps and this computer's own pages are not kept.",
    "private": "It looks private ({detail}), so only its address and title are kept.",
    "not listed": "This site is not on your allow-list, so only its address and title are kept.",
    "video": "A video's page does not hold its words. `memex read` fetches its transcript.",
    "forgotten": "You forgot this visit.",
    "secret": "It holds a secret.",
}
_OVERRIDABLE = ("private", "not listed")


class Page(NamedTuple):
    url: str
    title: str | None
    # None if the browser held the text back.
    html: str | None
    browser: str
    # When the navigation began.
    at: int
    is_cut: bool = False
    anyway: bool = False


class Inbox:
    """`take` and `rest` are for one thread at a time."""

    def __init__(self, vault: Vault) -> None:
        self._vault = vault
        self._worker = Worker()
        self._is_stopping = False

    def rest(self) -> None:
        self._worker.close()

    def close(self) -> None:
        """From any thread. It breaks off a reading."""
        self._is_stopping = True
        self.rest()

    def _why_not(
        self, url: str, title: str | None, browser: str | None
    ) -> tuple[str | None, str | None]:
        """A code, and its sentence."""
        withheld = self._vault.pages.why_not(url, title, browser=browser)
        code, detail = withheld or (None, "")
        if video_id(url) and code in (None, *_OVERRIDABLE):
            return "video", _REASONS["video"]
        return code, code and _REASONS[code].format(detail=detail)

    def ask(self, url: str | None, title: str | None, browser: str | None) -> Json:
        """All that the extension's key may learn of the vault."""
        with self._vault.database.read() as sql:
            is_paused = controls.current_pause(sql, clock.now()) is not None
        code, reason = self._why_not(url, title, browser) if url else (None, None)
        item = self._vault.pages.stored(url) if url else None
        is_remembered = bool(item and item.has_text)
        return {
            "paused": is_paused,
            "remembered": is_remembered,
            "note": item.reason if item and is_remembered else None,
            "withheld": code,
            "reason": reason,
            "mayRemember": code in (None, *_OVERRIDABLE),
        }

    def _read(self, page: Page, html: str) -> Extracted:
        task = Task("page", READ_SECONDS, (html.encode(errors="replace"),), url=page.url)
        [read] = self._worker.run(task, lambda: self._is_stopping)
        return replace(read, status="partial", reason=_CUT) if page.is_cut else read

    def take(self, page: Page) -> Json:
        """`reason` says why its text was not kept."""
        read = None
        code, reason = self._why_not(page.url, page.title, page.browser)
        if page.anyway and code in _OVERRIDABLE:
            code = reason = None
        if page.html and not code:
            try:
                read = self._read(page, page.html)
            except Unreadable as error:
                reason = str(error)
            except Interrupted:
                raise TryLater("Memex is stopping.") from None
        outcome = self._vault.pages.keep(
            page.url, page.title, read, browser=page.browser, at=page.at, anyway=page.anyway
        )
        if outcome.verdict not in STORED:
            return {"reason": reason or _REASONS[outcome.verdict]}
        self._note_delivery(page.browser, clock.now())
        return {"reason": reason}

    def _note_delivery(self, browser: str, now: int) -> None:
        """It is shown to the minute, so it is written at most that often."""
        with self._vault.database.read() as sql:
            if abs(now - deliveries.latest(sql).get(browser, 0)) < clock.MINUTE:
                return
        with self._vault.database.write() as tx:
            deliveries.note(tx.sql, browser, now)

    def site(self, url: str) -> Json:
        """What `never` would erase."""
        rule = Rule("domain", _site_of(url))
        return {"site": rule.value, "count": self._vault.owner.preview_rule(rule).count}

    def never(self, url: str) -> Json:
        owner = self._vault.owner
        rule = owner.add_rule("domain", _site_of(url))
        return {"site": rule.value, "count": owner.forget(owner.preview_rule(rule)).items}


def _site_of(url: str) -> str:
    # A rule covers subdomains, so "com" would erase most of the vault.
    if "." not in (site := parse_domain(url)):
        raise InvalidInput(f"For a name without a dot, use `memex exclude --domain {site}`.")
    return site
