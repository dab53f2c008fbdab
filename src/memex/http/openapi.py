"""The OpenAPI document. `python -m memex.http.openapi > openapi.json` renews the checked-in one."""

import json
from collections.abc import Sequence

from memex import __version__
from memex.http.calls import Parameter, Route
from memex.http.routes import ROUTES
from memex.model import TYPES, Json
from memex.vault.shapes import ITEM_SCHEMA, SIGHTING_SCHEMA, STATE_SCHEMA

_TEXT: Json = {"type": "string"}
_COUNT: Json = {"type": "integer", "minimum": 0}
_FLAG: Json = {"type": "boolean"}
_INSTANT: Json = {"type": "string", "format": "date-time"}


def ref(name: str) -> Json:
    return {"$ref": f"#/components/schemas/{name}"}


def _object(always: Json, **sometimes: Json) -> Json:
    return {"type": "object", "properties": always | sometimes, "required": list(always)}


def _extended(schema: Json, always: Json, **sometimes: Json) -> Json:
    properties = schema["properties"] | always | sometimes
    return schema | {"properties": properties, "required": [*schema["required"], *always]}


def _list(each: Json) -> Json:
    return {"type": "array", "items": each}


def _by_name(each: Json) -> Json:
    return {"type": "object", "properties": {}, "additionalProperties": each}


def _one_of(values: Sequence[str]) -> Json:
    return _TEXT | {"enum": list(values)}


def _or_null(schema: Json) -> Json:
    return schema | {"type": [schema["type"], "null"]}


def _said(schema: Json, description: str) -> Json:
    return schema | {"description": description}


_OK = {"ok": _FLAG}
_GAPS = {"gaps": _said(_list(_TEXT), "What the vault may be missing. Tell the user.")}
_COVERAGE = {
    "range": _or_null(_object({"after": _or_null(_INSTANT), "before": _or_null(_INSTANT)}))
} | _GAPS
_SAVE = _object(_OK | {"message": _TEXT}, id=_TEXT)
_HEALTH = _OK | {"status": _TEXT, "version": _TEXT, "schemaVersion": _COUNT}
_STATS = _OK | {
    "total": _COUNT,
    "byType": _object(dict.fromkeys(TYPES, _COUNT)),
    "waiting": _said(_COUNT, "Items whose text is still to be read."),
    "clipboard": ref("Tally"),
    "bySource": _by_name(ref("Tally")),
    "skipped": _by_name(_COUNT),
    "redacted": _by_name(_COUNT),
}
_ITEM = _extended(
    ITEM_SCHEMA,
    {},
    imageUrl=_said(_TEXT, "From /screenshot: the PNG's path on this server."),
    thumbnailUrl=_said(_TEXT, "From /screenshot: the thumbnail's path on this server."),
)
_HIT = {
    "asset": ref("Item"),
    "score": {"type": "number"},
    "passages": _list(
        _object(
            {"text": _TEXT, "offset": _COUNT},
            matchOffset=_said(_COUNT, "Where the match begins, if that is after offset."),
            page=_COUNT,
            seconds=_COUNT,
        )
    ),
    "words": _said(_list(_TEXT), "The words that matched."),
}
_SESSION = {
    "first": _INSTANT,
    "last": _INSTANT,
    "counts": _by_name(_COUNT),
    "entries": _list(_extended(SIGHTING_SCHEMA, {"asset": ref("Item")})),
}
_SOURCE = {
    "name": _TEXT,
    "type": _one_of(TYPES),
    "state": STATE_SCHEMA,
    "message": _or_null(_TEXT),
    "since": _or_null(_INSTANT),
    "lastSuccess": _or_null(_INSTANT),
}
_CONDITION = {
    "sources": _list(_object(_SOURCE)),
    "paused": _or_null(_object({"since": _INSTANT, "until": _or_null(_INSTANT)})),
    "daemon": _object({"running": _FLAG}),
    "erasurePending": _FLAG,
    "encrypted": _FLAG,
    "chores": _said(_list(_TEXT), "Work on stored items that is not finished."),
}

_UNMATCHED = {
    "unmatched": _said(_list(_TEXT), "The query's words that no result has, in any form.")
}
_IGNORED = _said(_list(_TEXT), "Unknown arguments. Any reply can have this.")
_WITH_TIMES = _list(_object({"asset": ref("Item"), "times": _COUNT}))
_DIGEST = {
    "total": _COUNT,
    "byType": _by_name(_COUNT),
    "sites": _list(_object({"site": _TEXT, "visits": _COUNT})),
    "apps": _list(_object({"app": _TEXT, "count": _COUNT})),
    "mostSeen": _WITH_TIMES,
    "topics": _list(
        _object({"words": _list(_TEXT), "count": _COUNT, "assets": _list(ref("Item"))})
    ),
}

SCHEMAS = {
    "Item": _ITEM,
    "Search": _object(
        _OK
        | {"results": _list(_object(_HIT, weak=_said(_FLAG, "It has half of the words at most.")))}
        | _COVERAGE
        | {"corrections": _by_name(_TEXT)}
        | _UNMATCHED,
        ignored=_IGNORED,
    ),
    "Listing": _object(_OK | {"assets": _list(ref("Item"))} | _COVERAGE),
    "Timeline": _object(
        _OK
        | {"sessions": _list(_object(_SESSION)), "omitted": _COUNT, "habits": _WITH_TIMES}
        | _COVERAGE
    ),
    "Digest": _object(_OK | _DIGEST | _COVERAGE),
    "OneItem": _object(_OK | {"asset": ref("Item")}),
    "Saved": _object(
        _OK | {"message": _TEXT},
        id=_TEXT,
        saves=_said(_list(_SAVE), "Each result, if the request held several things."),
    ),
    "Fetched": _object(_OK | {"id": _TEXT, "message": _TEXT}),
    "Removal": _object(
        _OK | {"deleted": _COUNT, "trimmed": _COUNT, "erased": _FLAG, "message": _TEXT},
        items=_list(_object({"id": _TEXT, "label": _TEXT})),
    ),
    "Tally": _object({"kept": _COUNT, "collapsed": _COUNT, "skipped": _by_name(_COUNT)}),
    "Health": _object(_HEALTH),
    "Stats": _object(_STATS),
    "Status": _object(
        _HEALTH | _STATS | _GAPS | _CONDITION,
        limits=_said(
            _object({"types": _list(_one_of(TYPES)), "days": _or_null(_COUNT)}),
            "What this key is limited to. No types means all, and no days all time.",
        ),
        putOff=_said(
            _list(_object({"id": _TEXT, "reason": _or_null(_TEXT)})),
            "For the owner: some items whose reading will be tried again.",
        ),
        tunnel=_said(_or_null(_TEXT), "For the owner: the address of a running tunnel."),
        needsRestart=_said(_FLAG, "For the owner: settings changed since the daemon started."),
    ),
    "Error": _object(_OK | {"error": _said(_TEXT, "The cause.")}),
}


_ERRORS = {
    "400": "The request cannot be used.",
    "401": "The key is missing, wrong or revoked.",
    "403": "The key, the Host or the Origin is not allowed.",
    "429": "Too many requests; Retry-After says how long to wait.",
    "503": "The vault cannot be read or written now.",
}
_ITEM_ERRORS = {"404": "There is no such item within the key's reach."}
_BODY_ERRORS = {
    "408": "The body stopped arriving.",
    "413": "The body is over its limit.",
    "415": "The body is compressed.",
}


def _response(description: str, schema: str | None) -> Json:
    content = {"application/json": {"schema": ref(schema)}} if schema else {"image/png": {}}
    return {"description": description, "content": content}


def _responses(route: Route) -> Json:
    names_an_item = any(p.argument in ("item_id", "around") for p in route.parameters)
    errors = _ERRORS | (_ITEM_ERRORS if names_an_item else {})
    errors |= _BODY_ERRORS if route.bodies else {}
    return {"200": _response("Done.", route.reply)} | {
        status: _response(errors[status], "Error") for status in sorted(errors)
    }


def _parameter(parameter: Parameter) -> Json:
    described = {
        "name": parameter.names[0],
        "in": "query",
        "required": parameter.required,
        "description": parameter.description,
        "schema": parameter.schema,
    }
    # /docs fills a parameter in from its own example, not from its schema's.
    examples = parameter.schema.get("examples")
    return described | {"example": examples[0]} if examples else described


def _operation(route: Route) -> Json:
    operation: Json = {
        "operationId": route.operation_id,
        "summary": route.summary,
        "description": f"Needs the {route.scope} scope." if route.scope else "Takes any key.",
        "x-openai-isConsequential": route.scope in ("write", "delete"),
        "parameters": list(map(_parameter, route.parameters)),
    }
    if route.bodies:
        content = {kind: {"schema": schema} for kind, schema in route.bodies.items()}
        operation["requestBody"] = {"required": True, "content": content}
    return operation | {"responses": _responses(route)}


def document(server: str = "http://127.0.0.1:4322") -> Json:
    paths: Json = {}
    for route in ROUTES:
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "Memex",
            "version": __version__,
            "description": "A private memory of what its user read, copied and saved.",
        },
        "servers": [{"url": server}],
        "security": [{"key": []}],
        "paths": paths,
        "components": {
            "schemas": SCHEMAS,
            "securitySchemes": {"key": {"type": "http", "scheme": "bearer"}},
        },
    }


if __name__ == "__main__":
    print(json.dumps(document(), indent=2))
