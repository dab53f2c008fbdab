"""Puts dated items into a vault, through the gate."""

from memex import clock
from memex.ingest.importing.shape import read_item
from memex.ingest.offers import Arrival


def item(id, content, type="note", days_ago=400, seen=None, **fields):
    at = clock.to_iso(clock.now() - int(days_ago * clock.DAY))
    metadata = {name: fields.pop(name) for name in ("title", "sourceUrl") if name in fields}
    shape = {"id": id, "type": type, "content": content, "metadata": {"createdAt": at} | metadata}
    if seen:
        shape["seen"] = [{"at": at, "via": via} for at, via in seen]
    return shape | fields


def put(vault, *items, **contents):
    """Items from `item`, and notes as id=content."""
    shapes = [*items, *(item(id, content) for id, content in contents.items())]
    return vault.gate.admit(list(map(read_item, shapes)), Arrival.IMPORTED)


def ids(vault, query, **options):
    return [hit.item.id for hit in vault.search(query, **options).hits]
