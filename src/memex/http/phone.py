"""What the server has to do with a phone: reaching it, and Android's HTTP Shortcuts file."""

from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, uuid5

from memex import presence
from memex.auth.phone import drawbacks
from memex.http.guards import Hosts
from memex.model import Json
from memex.settings import Settings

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


def obstacles(settings: Settings, url: str) -> list[str]:
    host = urlsplit(url).netloc
    troubles = {
        "The daemon is not running; start it with `memex run` before you use the phone.": (
            not presence.find_daemon(settings.data_dir)
        ),
        f"The daemon refuses the host {host} unless it is in OMNICONTEXT_ALLOWED_HOSTS or "
        "OMNICONTEXT_PUBLIC_URL. Set one with `memex config set`.": (
            not Hosts(settings).allows(host)
        ),
    }
    return [trouble for trouble, applies in troubles.items() if applies] + drawbacks(url)
