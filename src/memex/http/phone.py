"""Setting up a phone: its address, and the import file for Android's HTTP Shortcuts."""

from urllib.parse import urlsplit
from uuid import NAMESPACE_URL, uuid5

from memex import presence
from memex.errors import InvalidInput, MemexError
from memex.http.guards import Hosts, is_loopback
from memex.model import Json
from memex.presence import public_address
from memex.settings import Settings, base_address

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


_NO_ADDRESS = (
    "A phone needs a public address, and there is none. Run `memex tunnel` in another terminal "
    "and try again; or, if you have a lasting address, give it with --url or keep it with "
    "`memex config set OMNICONTEXT_PUBLIC_URL https://...`."
)


def phone_address(settings: Settings, given: str | None) -> str:
    if not (url := given or public_address(settings)):
        raise MemexError(_NO_ADDRESS)
    try:
        parts = urlsplit(base_address(url))
        is_plain = parts.hostname and not (parts.query or parts.fragment or parts.username)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https"):
        raise InvalidInput("Give the address in the form https://memex.example.com.")
    return parts.geturl()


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
        "A phone cannot reach a loopback address.": is_loopback(host),
        "This address is not HTTPS, so the key travels unencrypted.": url.startswith("http:"),
        "A quick tunnel gets a new address each time, and the phone must then be set up again.": (
            host.endswith(".trycloudflare.com")
        ),
    }
    return [trouble for trouble, applies in troubles.items() if applies]
