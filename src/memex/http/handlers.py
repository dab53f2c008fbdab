"""Each route's call on the vault."""

from typing import Any
from urllib.parse import urlencode

from starlette.responses import Response

from memex.http import bodies
from memex.http.calls import Call, ignored, read_arguments
from memex.http.parameters import SEARCH_IN_BODY
from memex.http.shares import read_share
from memex.model import Json
from memex.vault import shapes
from memex.vault import status as vault_status

# Some clients, and tunnels, give up on a call soon after.
_READ_SECONDS = 40


def search(call: Call, **arguments: Any) -> Json:
    return shapes.search(call.vault.search(**arguments), call.vault.assets)


def search_by_body(call: Call) -> Json:
    bodies.refuse_compressed(call.headers)
    text = bodies.text_of(call.body, call.headers)
    fields = bodies.fields_of(text, bodies.media_type(call.headers), ("query", "q"))
    given = call.query | ({"query": text.strip()} if fields is None else fields)
    return search(call, **read_arguments(SEARCH_IN_BODY, given)) | ignored(SEARCH_IN_BODY, given)


def recent(call: Call, **arguments: Any) -> Json:
    return shapes.listing(call.vault.recent(**arguments), call.vault.assets)


def timeline(call: Call, **arguments: Any) -> Json:
    return shapes.timeline(call.vault.timeline(**arguments), call.vault.assets)


def digest(call: Call, **arguments: Any) -> Json:
    return shapes.digest(call.vault.digest(**arguments), call.vault.assets)


def get_asset(call: Call, **arguments: Any) -> Json:
    return shapes.one(call.vault.get(**arguments), call.vault.assets)


def delete_asset(call: Call, item_id: str) -> Json:
    labels = call.vault.labels([item_id])
    return shapes.removal(call.vault.forget([item_id]), labels)


def screenshots(call: Call, **arguments: Any) -> Json:
    listing = call.vault.recent(type="screenshot", **arguments)
    reply = shapes.listing(listing, call.vault.assets)
    for item, shape in zip(listing.items, reply["assets"], strict=True):
        if item.pictures:
            address = f"/picture?{urlencode({'id': item.id})}"
            shape |= {"imageUrl": address, "thumbnailUrl": f"{address}&thumbnail=true"}
    return reply


def picture(call: Call, **arguments: Any) -> Response:
    return Response(call.vault.picture(**arguments), media_type="image/png")


def ingest(call: Call, name: str | None, title: str | None) -> Json:
    share = read_share(call.body, call.headers, name)
    saves = call.vault.save_share(share.files, share.text, share.title or title)
    reply = shapes.saved_together(saves)
    if share.unread:
        reply["message"] += f" These fields were left out: {', '.join(share.unread)}."
    return reply


def read_page(call: Call, item_id: str) -> Json:
    return shapes.fetched(call.vault.read_page(item_id, seconds=_READ_SECONDS))


def health(call: Call) -> Json:
    return vault_status.health()


def stats(call: Call) -> Json:
    return call.vault.stats()


def status(call: Call) -> Json:
    return call.vault.status()
