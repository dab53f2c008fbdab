"""What the vault answers."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from memex.ingest.offers import STORED, Outcome
from memex.model import Hit, Item, Timeline, TimeRange
from memex.search.digest import Digest
from memex.text.display import counted, one_line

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
    # The query's words that no hit has in any form, and the ids of hits that have half at most.
    unmatched: Sequence[str] = ()
    weak: Collection[str] = ()
    # It only asks for a summary, of this time if it names one.
    asks_for_digest: bool = False
    hinted_range: TimeRange | None = None
    # The ids of hits that would be weak but for their meaning.
    by_meaning: Sequence[str] = ()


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
    # Pages such as an inbox, with their visits. They are left out of the sessions.
    habits: Sequence[tuple[Item, int]] = ()


@dataclass
class DigestResult:
    digest: Digest
    range: TimeRange
    gaps: list[str]


@dataclass
class Fetched:
    """What came of reading a page on request. Only the code "read" means that it was."""

    id: str
    code: str
    # A site can have worded it.
    reason: str | None
    had_text: bool

    @property
    def ok(self) -> bool:
        return self.code == "read"

    @property
    def message(self) -> str:
        reason = one_line(self.reason or "", 300).removesuffix(".")
        if self.ok:
            return f"Read, but not all of it: {reason}." if reason else "Read."
        again = " Try again later." if self.code == "later" else ""
        stays = self.had_text and self.code != "superseded"
        return f"Not read: {reason}.{' Its earlier text stays.' * stays}{again}"


class _Answer(NamedTuple):
    ok: bool
    message: str
    id: str | None = None


class Saved(_Answer):
    """Programs go by `outcome`, whose verdict and cause are codes. `message` is made from it."""

    outcome = Outcome("added")

    @property
    def is_secret(self) -> bool:
        return self.outcome.verdict == "secret"

    @classmethod
    def of(cls, outcome: Outcome, ending: str | None = None) -> "Saved":
        if outcome.verdict == "secret":
            saved = cls(False, f"Not saved: looks like a secret ({outcome.cause}).")
        elif outcome.verdict not in STORED:
            saved = cls(False, f"Not saved: its {outcome.cause} is excluded (`memex exclude`).")
        else:
            message = "Saved" if outcome.verdict in ("added", "updated") else "Saved (it was known)"
            if outcome.redacted:
                message += f", with {counted(outcome.redacted, 'secret')} redacted"
            ending = ending or (_BEING_READ if outcome.queued else "")
            saved = cls(True, f"{message}{ending.removesuffix('.')}.", outcome.id)
        saved.outcome = outcome
        return saved

    def after_reading(self, item: Item | None) -> "Saved":
        if item is None:
            return Saved.of(Outcome("secret", cause="a file of credentials"))
        endings = {
            "ready": ".",
            "partial": f", but not all of it could be read: {item.reason}",
            "failed": f" by {'address' if item.form == 'page' else 'name'} only: {item.reason}",
            "pending": f"; it will be tried again: {item.reason}" if item.reason else _BEING_READ,
        }
        return Saved.of(self.outcome._replace(id=item.id), endings[item.status])
