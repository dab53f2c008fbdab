"""What a short text is or holds. Rules and libraries are loaded when a text first needs them."""

from memex.model import Record, form_of

HOLDINGS = ("address", "phone", "email", "link", "command", "code", "error")
MAX_CHARS = 5_000

_NOTHING: frozenset[str] = frozenset()


def holdings_of(text: str) -> frozenset[str]:
    """In time that is linear in the text's length."""
    from memex.text.signs import read_signs

    return read_signs(text)


def examine(record: Record) -> frozenset[str]:
    """What an item holds. The record remembers it, so it can be done before a transaction."""
    if form_of(record) == "page":
        if record.type != "download":
            return _NOTHING
        # The words that came with a link, as a place's address does when a map shares it.
        return _remembered(record, record.metadata.get("words") or "") | {"link"}
    if record.type in ("download", "history"):
        return _NOTHING
    if len(record.content) <= MAX_CHARS or record.type == "screenshot":
        return _remembered(record, record.content)
    # A stack trace or a program is one at any length; a long text is not "my address".
    is_clip = record.type == "clipboard"
    return _remembered(record, record.content) & {"code", "error"} if is_clip else _NOTHING


def _remembered(record: Record, text: str) -> frozenset[str]:
    if record.examined is None or record.examined[0] != text:
        record.examined = text, holdings_of(text[:MAX_CHARS]) if text else _NOTHING
    return record.examined[1]


def holds_column(record: Record) -> str:
    """As `items.holds` has it: ' link phone ', or ''."""
    holds = examine(record)
    return f" {' '.join(sorted(holds))} " if holds else ""
