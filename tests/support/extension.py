"""Browsers that have the extension and reach only a test's servers; and its protocol."""

import hmac
import itertools
import json
import os
import secrets
import socket
from contextlib import contextmanager

import httpx2
from playwright.sync_api import sync_playwright

from memex import clock
from tests.support import browsers, needs

HOST = browsers.HOST


def article(phrase, title="Notes from the estuary", extra=""):
    """A page with furniture, and `phrase` in the middle of its article."""
    return (
        f"<!doctype html><title>{title}</title><nav><a href=/>Up</a> <a href=/a>Masthead</a></nav>"
        f"<main><article>{story(phrase)}{extra}</article></main><footer>Imprint</footer>"
    )


def story(phrase):
    filler = "<p>On day {} of survey {} the tide left the mud bare, and waders came to feed.</p>"
    lines = [filler.format(day, sum(phrase.encode())) for day in range(12)]
    return "".join(
        [*lines[:6], f"<p>Everyone remarked on the {phrase} that morning.</p>", *lines[6:]]
    )


class Caller:
    """Signs requests as docs/http.md says."""

    def __init__(self, url, key):
        self.key, self.port = key, int(url.rpartition(":")[2])
        self.http = httpx2.Client(base_url=url, timeout=60, trust_env=False, verify=False)

    def sign(self, signer, action, nonce):
        message = f"{signer} {self.port} {action} {nonce}"
        return hmac.new(self.key.encode(), message.encode(), "sha256").hexdigest()

    def token(self, action, age=0):
        self.nonce = f"{clock.now() - age}-{secrets.token_hex(16)}"
        return f"{self.nonce}.{self.sign('extension', action, self.nonce)}"

    def post(self, action, body=None, headers=(), token=None):
        content = body if isinstance(body, bytes) else json.dumps(body or {})
        headers = {"Authorization": f"Bearer {token or self.token(action)}"} | dict(headers)
        return self.http.post(f"/extension/{action}", content=content, headers=headers)

    def page(self, url, html, **fields):
        page = {"url": url, "title": "A page", "html": html, "browser": "Chrome", "at": clock.now()}
        return self.post("page", page | fields)


@contextmanager
def chromium(home, folder, web):
    """Playwright's context. `web` counts as a public site, whose pages may not call loopback."""
    flags = [
        f"--load-extension={folder}",
        "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--ip-address-space-overrides=127.0.0.1:{web.port}=public",
        "--no-proxy-server",
    ]
    with sync_playwright() as playwright:
        context = playwright.chromium.launch_persistent_context(
            home / ".config/chromium",
            executable_path=needs.chromium(),
            args=flags,
            ignore_default_args=["--disable-extensions"],
            env=dict(os.environ),
        )
        try:
            if not context.service_workers:
                context.wait_for_event("serviceworker")
            yield context
        finally:
            context.close()


@contextmanager
def firefox(home, web):
    """A function that sends a command of Marionette, Firefox's own remote protocol."""
    preferences = {
        "marionette.port": 0,
        "network.lna.address_space.public.override": f"127.0.0.1:{web.port}",
        "xpinstall.signatures.required": False,
    }
    command = browsers.firefox(home, web.port, preferences)
    announced = command[-1] / "MarionetteActivePort"
    with browsers.running([*command, "--marionette"]):
        port = needs.eventually(lambda: announced.exists() and announced.read_text(), 120)
        with (
            socket.create_connection(("127.0.0.1", int(port))) as line,
            line.makefile("rb") as file,
        ):
            numbers = itertools.count()

            def receive():
                return json.loads(file.read(int(b"".join(iter(lambda: file.read(1), b":")))))

            def send(name, **parameters):
                message = json.dumps([0, next(numbers), name, parameters])
                line.sendall(f"{len(message)}:{message}".encode())
                *_, error, result = receive()
                assert not error, error
                return result

            receive()
            send("WebDriver:NewSession")
            yield send
