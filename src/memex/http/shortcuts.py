"""The import file for HTTP Shortcuts, the Android app that puts Memex in the share sheet."""

from uuid import NAMESPACE_URL, uuid5

from memex.model import Json

PICKUP_PATH = "/phone/"
_FORMAT = 90


def _id(name: str) -> str:
    """The same in every file, so that a second import replaces the first."""
    return str(uuid5(NAMESPACE_URL, f"memex:{name}"))


def shortcuts_file(url: str, token: str) -> Json:
    shared = _id("shared text")
    request = {
        "executionType": "app",
        "method": "POST",
        "url": f"{url}/ingest",
        "authentication": "bearer",
        "authToken": token,
    }
    text = {
        "id": _id("text"),
        "name": "Save to Memex",
        "requestBodyType": "custom_text",
        "contentType": "text/plain",
        "bodyContent": "{{" + shared + "}}",
    }
    file = {
        "id": _id("file"),
        "name": "Save file to Memex",
        "requestBodyType": "file",
        "timeout": 120_000,
    }
    return {
        "version": _FORMAT,
        "compatibilityVersion": _FORMAT,
        "categories": [
            {"id": _id("category"), "name": "Memex", "shortcuts": [text | request, file | request]}
        ],
        "variables": [{"id": shared, "key": "memex_shared", "type": "text", "isShareText": True}],
    }
