"""Every route that takes a key. Each answers at its path and under /api."""

from memex.http import bodies, handlers, shares
from memex.http import parameters as takes
from memex.http.calls import Parameter, Route
from memex.model import Json

_FILE = {"type": "string", "format": "binary"}
_PLAIN = {"type": "string", "minLength": 1}
_NOTE = "The ferry leaves at noon."


def _object(parameters: tuple[Parameter, ...], example: Json, **more: Json) -> Json:
    """Left to itself, /docs would send "string" for each text and the first of each choice."""
    properties = {p.names[0]: p.schema | {"description": p.description} for p in parameters}
    for name, schema in properties.items():
        if schema["type"] == "string" and "enum" not in schema:  # A form is filled in from these.
            schema["examples"] = [example.get(name, "")]
    required = [p.names[0] for p in parameters if p.required]
    return {"type": "object", "properties": properties | more, "examples": [example]} | (
        {"required": required} if required else {}
    )


ROUTES = (
    Route(
        "POST",
        "/search",
        handlers.search_by_body,
        "searchVault",
        "Search what the user copied, read, downloaded, captured and noted",
        "Search",
        bodies={
            "application/json": _object(takes.SEARCH_IN_BODY, {"query": "ferry"}),
            "text/plain": _PLAIN | {"examples": ["ferry"]},
        },
    ),
    Route(
        "GET",
        "/search",
        handlers.search,
        "searchVaultByUrl",
        "The same search, with its arguments in the address",
        "Search",
        takes.SEARCH_IN_QUERY,
    ),
    Route(
        "GET",
        "/recent",
        handlers.recent,
        "getRecentAssets",
        "List the items that the user met last",
        "Listing",
        (*takes.FILTERS, takes.LIST_ORDER, takes.limit(10), takes.OFFSET),
    ),
    Route(
        "GET",
        "/timeline",
        handlers.timeline,
        "getTimeline",
        "What the user did at some time, grouped into sessions; today unless a time is given",
        "Timeline",
        (*takes.FILTERS, takes.AROUND, takes.limit(50)),
    ),
    Route(
        "GET",
        "/digest",
        handlers.digest,
        "getDigest",
        "A time in summary: totals, top sites and apps, and topics. By default, the past week",
        "Digest",
        takes.FILTERS,
    ),
    Route(
        "GET",
        "/assets",
        handlers.get_asset,
        "getAssetById",
        "Read one item, whole or in part",
        "OneItem",
        takes.PART_OF_ITEM,
    ),
    Route(
        "DELETE",
        "/assets",
        handlers.delete_asset,
        "deleteAsset",
        "Erase one item for good",
        "Removal",
        (takes.ID,),
        scope="delete",
    ),
    Route(
        "GET",
        "/screenshot",
        handlers.screenshots,
        "getScreenshots",
        "List screenshots, each with the addresses of its PNG and its thumbnail",
        "Listing",
        (*takes.TIMES, takes.limit(10), takes.OFFSET),
    ),
    Route(
        "GET",
        "/picture",
        handlers.picture,
        "getPicture",
        "An item's picture as a PNG, with its secrets painted out",
        None,
        takes.PICTURE,
    ),
    Route(
        "POST",
        "/ingest",
        handlers.ingest,
        "ingestAsset",
        "Save text, a link, a photo or a file; a secret is refused with ok: false",
        "Saved",
        takes.UPLOAD,
        scope="write",
        bodies={
            "application/json": _object(shares.FIELDS, {"content": _NOTE}),
            "text/plain": _PLAIN | {"examples": [_NOTE]},
            bodies.FORM: _object(shares.FIELDS, {"content": _NOTE}),
            bodies.MULTIPART: _object(shares.FIELDS, {}, file=_FILE),
            "application/octet-stream": _FILE,
        },
        max_bytes=shares.max_bytes,
    ),
    Route(
        "POST",
        "/read",
        handlers.read_page,
        "readPage",
        "Fetch the text of a visited or imported page now; ok: false if it was not read",
        "Fetched",
        (takes.ID,),
        scope="write",
    ),
    Route(
        "GET",
        "/health",
        handlers.health,
        "getHealth",
        "Check that Memex is running and that the key works",
        "Health",
        scope=None,
    ),
    Route(
        "GET",
        "/stats",
        handlers.stats,
        "getStats",
        "Counts by type, and what the clipboard filter kept, collapsed and skipped",
        "Stats",
    ),
    Route(
        "GET",
        "/status",
        handlers.status,
        "getVaultStatus",
        "The counts, each source's last success or trouble, and pauses",
        "Status",
    ),
)
