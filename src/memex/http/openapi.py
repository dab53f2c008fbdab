"""The OpenAPI document. `python -m memex.http.openapi > openapi.json` renews the checked-in one."""

import json

from memex import __version__
from memex.http.calls import Route
from memex.http.routes import ROUTES
from memex.http.schemas import SCHEMAS, ref
from memex.model import Json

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


def _operation(route: Route) -> Json:
    operation: Json = {
        "operationId": route.operation_id,
        "summary": route.summary,
        "description": f"Needs the {route.scope} scope." if route.scope else "Takes any key.",
        "x-openai-isConsequential": route.scope in ("write", "delete"),
        "parameters": [
            {
                "name": parameter.names[0],
                "in": "query",
                "required": parameter.required,
                "description": parameter.description,
                "schema": parameter.schema,
            }
            for parameter in route.parameters
        ],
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
