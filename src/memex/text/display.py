"""Captured text on its way to the vault, a terminal or an assistant, where it must stay text."""

import re
import shlex

from memex import clock
from memex.model import Item, TimeRange

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_LINE_END = re.compile("\r\n?|[\v\f\x85]")
# They can reverse what follows. Ordinary Arabic, Hebrew and copied phone numbers have them too.
_DIRECTION_MARK = re.compile("[\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    return _CONTROL.sub("\ufffd", _LINE_END.sub("\n", _DIRECTION_MARK.sub("", text)))


def one_line(text: str, width: int) -> str:
    line = harmless(" ".join(text[: width * 4].split()))
    return line if len(line) <= width else line[: width - 1] + "…"


def label(item: Item, width: int = 80) -> str:
    """What to call an item in a list."""
    return one_line(item.title or item.content or item.url or item.file_path or "(empty)", width)


def kind_of(item: Item) -> str:
    return item.type if item.subtype == "text" else f"{item.type}/{item.subtype}"


def lack_of(item: Item) -> str:
    """The mark of an item whose text is not in the vault; empty for any other."""
    if item.has_text:
        return ""
    if item.form != "page":
        return "no text"
    return "title only" if item.title else "address only"


def read_command(item: Item, can_fetch: bool) -> str | None:
    return f"`memex read {shlex.quote(item.id)}`" if can_fetch else None


def why_no_text(item: Item, fetcher: str | None) -> str:
    """`fetcher` is what this interface calls reading a page now; None if link fetching is off."""
    if item.status == "pending":
        return "Its text is not captured yet: it is waiting to be read."
    if item.form != "page" and item.status == "ready":
        return "No text was found in it."
    if item.form != "page":
        return "Its text was not captured, so Memex does not know what it says."
    how = (
        f"{fetcher} fetches it now, without cookies."
        if fetcher
        else "Open its address, or turn on OMNICONTEXT_FETCH_LINKS and run `memex read`."
    )
    return f"Its text was not captured, so Memex does not know what the page says. {how}"


def window(text: str, focus: int, width: int) -> str:
    """At most `width` characters around `focus`, cut between words, with the cuts marked."""
    if len(text) <= width:
        return text.strip()
    start = max(0, min(focus - width // 4, len(text) - width + 2))
    end = start + width - 2
    if start:
        start = text.find(" ", start, min(focus, start + 30)) + 1 or start
    if end >= len(text):
        return f"…{text[start:].strip()}"
    if (space := text.rfind(" ", end - 30, end)) > start:
        end = space
    return f"{'…' * bool(start)}{text[start:end].strip()}…"


def place(page: int | None, seconds: int | None) -> str:
    if seconds is not None:
        minutes, second = divmod(seconds, 60)
        hour, minute = divmod(minutes, 60)
        return f"at {hour}:{minute:02}:{second:02}" if hour else f"at {minute}:{second:02}"
    return f"page {page}" if page else ""


def describe_range(span: TimeRange) -> str:
    first = "the beginning" if span.after is None else clock.describe(span.after)
    last = "now" if span.before is None else clock.describe(span.before)
    return f"{first} to {last}"


def describe_stretch(first: int, last: int) -> str:
    is_one_day = clock.to_local(first).date() == clock.to_local(last).date()
    return f"{clock.describe(first)} to {clock.describe(last)[-5 if is_one_day else 0 :]}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def counted_are(count: int, noun: str) -> str:
    return f"{counted(count, noun)} {'is' if count == 1 else 'are'}"


_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def storable(text: str) -> str:
    """Without NULs and halves of characters, which SQLite and JSON cannot carry."""
    if text.isascii() and "\0" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def label_with_kind(item: Item) -> str:
    return f"{kind_of(item)}: {label(item)}"
