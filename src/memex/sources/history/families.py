"""The three layouts of history database, each read into the same `Visit`."""

from collections.abc import Iterable
from typing import NamedTuple

from memex.errors import SourceError
from memex.sources.snapshot import Row, Snapshot, as_text

_MAX_URL_BYTES = 16_384
_MAX_TITLE_BYTES = 4096
_YEAR_2200 = 7_258_118_400_000


class Visit(NamedTuple):
    id: int
    at: int | None  # None for a time that cannot be right
    url: str  # Empty if it is missing or over the limit
    title: str
    is_page: bool  # Not a frame, a redirect hop or a failed load


class _Family(NamedTuple):
    name: str
    visits: str  # The table called `v` below
    pages: str  # The table called `p`
    page_id: str
    time: str
    to_milliseconds: str
    title: str
    # What shows that a visit is not a page, by the column needed; old versions lack some.
    not_a_page: dict[str, str]


_FAMILIES = (
    _Family(
        "Chromium",
        visits="visits",
        pages="urls",
        page_id="v.url",
        time="v.visit_time",
        to_milliseconds="/ 1000 - 11644473600000",
        title="p.title",
        not_a_page={
            "p.hidden": "p.hidden",
            # A frame or a keyword's bookkeeping; or in a redirect chain, but not at its end.
            "v.transition": "v.transition & 0xFF IN (3, 4, 10)"
            " OR (v.transition & 0xD0000000 AND NOT v.transition & 0x20000000)",
        },
    ),
    _Family(
        "Firefox",
        visits="moz_historyvisits",
        pages="moz_places",
        page_id="v.place_id",
        time="v.visit_date",
        to_milliseconds="/ 1000",
        title="p.title",
        not_a_page={
            "p.hidden": "p.hidden",
            "v.visit_type": "v.visit_type IN (4, 7, 8)",  # Embedded, a download, or in a frame
            # A page that was once shown is not hidden when it redirects; its target says so.
            "v.from_visit": "EXISTS (SELECT 1 FROM moz_historyvisits target"
            " WHERE target.id BETWEEN v.id + 1 AND v.id + 10"
            " AND target.from_visit = v.id AND target.visit_type IN (5, 6))",
        },
    ),
    _Family(
        "Safari",
        visits="history_visits",
        pages="history_items",
        page_id="v.history_item",
        time="v.visit_time",
        to_milliseconds="* 1000 + 978307200000",
        title="v.title",
        not_a_page={
            "v.load_successful": "NOT v.load_successful",
            "v.redirect_destination": "v.redirect_destination IS NOT NULL",
        },
    ),
)


class VisitTable:
    """The visits of one database, whose family is told from its schema."""

    def __init__(self, snapshot: Snapshot, what: str) -> None:
        self._snapshot = snapshot
        for family in _FAMILIES:
            columns = {f"v.{name}" for name in snapshot.columns(family.visits)}
            columns |= {f"p.{name}" for name in snapshot.columns(family.pages)}
            if columns >= {family.page_id, family.time, family.title, "p.url"}:
                self.family = family.name
                self._select = _select(family, columns)
                return
        raise SourceError(
            f"Cannot read {what}: it is not a history database of Chromium, Firefox or Safari. "
            "Use a profile's History, places.sqlite or History.db."
        )

    def after(self, visit_id: int, limit: int) -> list[Visit]:
        sql = f"{self._select} WHERE v.id > ? ORDER BY v.id LIMIT ?"
        return list(map(_visit, self._snapshot.query(sql, [visit_id, limit])))

    def among(self, visit_ids: Iterable[int]) -> list[Visit]:
        sql = f"{self._select} WHERE v.id IN (SELECT value FROM json_each(?)) ORDER BY v.id"
        return list(map(_visit, self._snapshot.query(sql, [str(list(visit_ids))])))


def _select(family: _Family, columns: set[str]) -> str:
    signs = [sql for column, sql in family.not_a_page.items() if column in columns]
    return f"""
        SELECT v.id,
            CASE WHEN {family.time} + 0 > 0 THEN {family.time} {family.to_milliseconds} END,
            CASE WHEN octet_length(p.url) <= {_MAX_URL_BYTES} THEN CAST(p.url AS BLOB) END,
            substr(CAST({family.title} AS BLOB), 1, {_MAX_TITLE_BYTES}),
            {" OR ".join(signs) or "FALSE"}
        FROM {family.visits} v LEFT JOIN {family.pages} p ON p.id = {family.page_id}"""


def _visit(row: Row) -> Visit:
    visit_id, time, url, title, not_a_page = row
    at = int(time) if time and 0 < time < _YEAR_2200 else None
    return Visit(visit_id, at, as_text(url), " ".join(as_text(title).split()), not not_a_page)
