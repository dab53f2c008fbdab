"""What the vault answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memex.ingest.identity import is_page
from memex.ingest.offers import STORED, Outcome
from memex.model import Item, TimeRange
from memex.search.engine import Hit
from memex.search.timeline import Timeline
from memex.text.display import counted

_SECRET = "Not saved: looks like a secret"
_BEING_READ = "; its text is still to be read."


@dataclass
class SearchResult:
    hits: list[Hit]
    range: TimeRange | None
    # What the vault may be missing in that range, in words for the user.
    gaps: list[str]
    corrections: dict[str, str]
    # The types that the query names, which can be listed if its words find nothing.
    kinds: Sequence[str] = ()


@dataclass
class Listing:
    items: list[Item]
    range: TimeRange | None
    gaps: list[str]


@dataclass
class TimelineResult:
    timeline: Timeline
    range: TimeRange
    gaps: list[str]


class Saved(NamedTuple):
    ok: bool
    message: str
    id: str | None = None

    @property
    def is_secret(self) -> bool:
        return self.message.startswith(_SECRET)

    @classmethod
    def of(cls, outcome: Outcome) -> "Saved":
        if outcome.verdict == "secret":
            return cls(False, f"{_SECRET} ({outcome.cause}).")
        if outcome.verdict not in STORED:
            return cls(False, f"Not saved: its {outcome.cause} is excluded (`memex exclude`).")
        message = "Saved" if outcome.verdict in ("added", "updated") else "Saved (it was known)"
        if outcome.redacted:
            message += f", with {counted(outcome.redacted, 'secret')} redacted"
        return cls(True, message + (_BEING_READ if outcome.queued else "."), outcome.id)

    def after_reading(self, item: Item | None) -> "Saved":
        if item is None:
            return Saved(False, f"{_SECRET} (a file of credentials).")
        endings = {
            "ready": ".",
            "partial": f", but not all of it could be read: {item.reason}.",
            "failed": f" by {'address' if is_page(item) else 'name'} only: {item.reason}.",
            "pending": f"; it will be tried again: {item.reason}." if item.reason else _BEING_READ,
        }
        message = self.message.removesuffix(_BEING_READ).removesuffix(".")
        return self._replace(message=(message + endings[item.status]).replace("..", "."))
