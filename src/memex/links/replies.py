"""Reads the JSON of services that are unofficial and may change shape without notice."""

import json
from typing import Any

from memex.model import Json


def parse_object(data: bytes) -> Json:
    """The JSON object in `data`; empty if it holds anything else."""
    try:
        return object_at(json.loads(data))
    except (ValueError, RecursionError):
        return {}


def object_at(value: Any, *keys: str) -> Json:
    found = _at(value, keys)
    return found if isinstance(found, dict) else {}


def list_at(value: Any, *keys: str) -> list[Any]:
    found = _at(value, keys)
    return found if isinstance(found, list) else []


def text_at(value: Any, *keys: str) -> str:
    found = _at(value, keys)
    return found.strip() if isinstance(found, str) else ""


def _at(value: Any, keys: tuple[str, ...]) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value
