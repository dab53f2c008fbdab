"""When each browser's extension last delivered a page."""

import json

import apsw

from memex.store import meta

_NAME = "extension_deliveries"
_MOST_BROWSERS = 20


def latest(sql: apsw.Connection) -> dict[str, int]:
    return dict(json.loads(meta.get(sql, _NAME) or "{}"))


def note(sql: apsw.Connection, browser: str, at: int) -> None:
    newest_first = sorted((latest(sql) | {browser: at}).items(), key=lambda pair: -pair[1])
    meta.put(sql, _NAME, json.dumps(dict(newest_first[:_MOST_BROWSERS])))
