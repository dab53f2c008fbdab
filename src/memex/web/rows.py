"""An item as one row of a list: just what the page draws."""

from memex.model import Hit, Item, Json, TimeRange
from memex.text.display import harmless, label, lack_of, place, window
from memex.vault import Vault, shapes

_EXCERPT_CHARS = 240
_PASSAGES = 2


def _text(item: Item, text: str, focus: int = 0) -> str:
    """A stretch of the text, without the title and address that the row shows anyway."""
    body = text.strip().removeprefix(item.title or "").removesuffix(item.url or "")
    return harmless(window(body, max(0, focus - text.find(body)), _EXCERPT_CHARS))


def _opening(item: Item) -> str:
    """A picture's summary names its colours, which are there to be searched for."""
    if item.subtype == "image":
        return item.content or ", ".join(map(str, item.metadata.get("labels") or ()))
    return item.summary or item.content


def listed(vault: Vault, item: Item, kind: str, span: TimeRange | None) -> Json:
    return {
        "id": item.id,
        "type": item.type,
        "subtype": item.subtype,
        "title": item.title and label(item, 200),
        "label": label(item),
        "url": item.url,
        "status": item.status,
        "lack": lack_of(item),
        "pictures": item.pictures,
        "timesSeen": item.times_seen,
        "seen": shapes.sighting(item.seen[0]),
        "passages": [{"text": _text(item, _opening(item)), "offset": 0}],
        "words": [],
    }


def found(vault: Vault, hit: Hit, kind: str, span: TimeRange | None) -> Json:
    passages = [
        {
            "text": _text(hit.item, passage.text, passage.focus),
            "offset": passage.offset + passage.focus,
            "place": place(passage.page, passage.seconds),
        }
        for passage in hit.passages[:_PASSAGES]
    ]
    return listed(vault, hit.item, kind, span) | {"passages": passages, "words": hit.words}
