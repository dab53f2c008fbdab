"""Which visited pages may be fetched, and queuing those of new visits."""

from collections.abc import Iterable

import apsw

from memex import clock
from memex.ingest import pages
from memex.model import BROWSER_SEEN_AT, Item
from memex.settings import Settings
from memex.store import items, jobs
from memex.text.urls import video_id

HOLDS_A_SECRET = "not fetched: the link holds a secret, or acts when it is opened"
ONLY_IMPORTED = "not fetched: an import fetches nothing"
# Between two requests to one host.
REST = 2 * clock.SECOND
# A first sync brings years of visits, which are not new.
_NEW_FOR = 3 * clock.DAY


def is_unsafe(page: Item) -> bool:
    from memex.privacy.links import acts_when_opened  # Loads secret rules.

    # The stored address may no longer show that it held a secret.
    return page.reason == HOLDS_A_SECRET or acts_when_opened(page.url or "")


def why_skipped(sql: apsw.Connection, settings: Settings, page: Item) -> str | None:
    """A code for why this visited page is not fetched unless it is asked for by its id."""
    if page.has_text:
        return "has text"
    if is_unsafe(page):
        return "unsafe"
    if page.status == "failed":
        return "failed"
    if withheld := pages.why_not(sql, settings, page.url or "", page.title):
        return withheld.code
    days = settings.page_text_max_age_days
    if days and page.type == "history" and page.seen[0].at < clock.now() - days * clock.DAY:
        return "expired"
    # The extension saw the page itself, with its password or card field, and kept its text back.
    # It never takes a video's, whose transcript is not on the page.
    return "private" if BROWSER_SEEN_AT in page.metadata and not video_id(page.url or "") else None


def queue_new(sql: apsw.Connection, settings: Settings, keys: Iterable[int]) -> bool:
    """Of these items, which were just synced. False if none was queued."""
    queued = False
    for key in keys:
        page = items.load(sql, key, chars=0, seen=1)
        if not page or (page.type, page.form) != ("history", "page"):
            continue
        if page.seen[0].at > clock.now() - _NEW_FOR and not why_skipped(sql, settings, page):
            jobs.queue_visit(sql, key)
            queued = True
    return queued
