"""Letting a phone in, with a key that can save and nothing else."""

from typing import NamedTuple
from urllib.parse import urlsplit

from memex.auth import keys
from memex.auth.local import is_direct
from memex.errors import InvalidInput, MemexError
from memex.presence import public_address
from memex.settings import Settings, base_address
from memex.vault import Vault

PICKUP_PATH = "/phone/"
ANDROID_STEPS = [
    "Install the app HTTP Shortcuts.",
    "Scan the code, or open the address. It downloads shortcuts.json.",
    "In HTTP Shortcuts, open Import / Export and import that file.",
    "Delete the file from Downloads: it holds the key.",
    "Share text, a link or a file with HTTP Shortcuts.",
]


def ios_steps(url: str, token: str | None) -> list[str]:
    return [
        *([] if token else ["Run `memex phone --ios` for the iPhone's own KEY."]),
        "In Shortcuts, make a shortcut named Save to Memex and turn on Show in Share Sheet.",
        f"Add the action Get Contents of URL, with {url}/ingest and the method POST.",
        f"Add the header Authorization, with the value: Bearer {token or 'KEY'}",
        "Set Request Body to File, and choose Shortcut Input.",
        "Add the action Show Notification with Contents of URL, to see what was saved.",
    ]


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


def drawbacks(url: str) -> list[str]:
    host = urlsplit(url).netloc
    troubles = {
        "A phone cannot reach a loopback address.": is_direct({"host": host}),
        "This address is not HTTPS, so the key travels unencrypted.": url.startswith("http:"),
        "A quick tunnel gets a new address each time, and the phone must then be set up again.": (
            host.endswith(".trycloudflare.com")
        ),
    }
    return [trouble for trouble, applies in troubles.items() if applies]


class Invitation(NamedTuple):
    name: str
    url: str
    # Where Android fetches its key, once. An iPhone's is typed in, so it is made at once.
    address: str
    token: str | None


def invite(vault: Vault, url: str | None, name: str | None, *, ios: bool) -> Invitation:
    name, url = name or ("iphone" if ios else "phone"), phone_address(vault.settings, url)
    address = url + PICKUP_PATH + keys.offer_pickup(vault, name, url)
    return Invitation(name, url, address, keys.rotate_key(vault, name) if ios else None)
