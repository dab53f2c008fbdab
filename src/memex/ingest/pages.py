"""Whether a visited page's text may be kept, and letting it go when it is old."""

from collections.abc import Iterable
from contextlib import nullcontext
from typing import Literal, NamedTuple

import apsw

from memex import clock
from memex.filters import in_domain, parse_domain
from memex.ingest.exclusions import excluding_rule
from memex.ingest.forms import without_visits_text
from memex.model import Record, Sighting
from memex.settings import Settings
from memex.store import controls, items, listing
from memex.store.database import Database

_BATCH_PAGES = 100


class Withheld(NamedTuple):
    code: Literal["off", "paused", "excluded", "noise", "private", "not listed"]
    # The kind of rule, or of private page.
    detail: str = ""

    @property
    def keeps_the_visit(self) -> bool:
        return self.code in ("private", "not listed")


def _is_on_any(url: str, sites: Iterable[str]) -> bool:
    return any(in_domain(url, parse_domain(site)) for site in sites)


def why_not(
    sql: apsw.Connection,
    settings: Settings,
    url: str,
    title: str | None = None,
    *,
    browser: str | None = None,
) -> Withheld | None:
    from memex.privacy.pages import private_kind
    from memex.sources.history.noise import is_noise

    visit = Record("history", url, [Sighting(clock.now(), "visited", browser)], url=url)
    if rule := excluding_rule(visit, controls.rules(sql)):
        return Withheld("excluded", rule.kind)
    if settings.no_browser_history:
        return Withheld("off")
    if controls.current_pause(sql, clock.now()):
        return Withheld("paused")
    if is_noise(url):
        return Withheld("noise")
    if _is_on_any(url, (site for site in settings.private_sites if not site.startswith("-"))):
        return Withheld("private", "listed")
    is_cleared = _is_on_any(url, (site[1:] for site in settings.private_sites if site[0] == "-"))
    if not is_cleared and (kind := private_kind(url, title)):
        return Withheld("private", kind)
    if settings.page_text_sites and not _is_on_any(url, settings.page_text_sites):
        return Withheld("not listed")
    return None


def text_cutoff(settings: Settings) -> int:
    return clock.now() - settings.page_text_max_age_days * clock.DAY


def with_old_text(database: Database, before: int) -> list[int]:
    with database.read() as sql:
        return listing.visited_pages_with_text(sql, before)


def expire_texts(database: Database, settings: Settings) -> int:
    """Returns how many visited pages lost their text. A saved link keeps its own."""
    if not settings.page_text_max_age_days:
        return 0
    keys = with_old_text(database, before := text_cutoff(settings))
    with database.in_steps() if keys else nullcontext():
        for start in range(0, len(keys), _BATCH_PAGES):
            with database.write(settle=False) as tx:
                for key in keys[start : start + _BATCH_PAGES]:
                    page = items.load(tx.sql, key, seen=1)
                    if page and page.type == "history" and page.seen[0].at < before:
                        items.update(tx, without_visits_text(page))
                        items.set_pictures(tx, key, ())
    return len(keys)
