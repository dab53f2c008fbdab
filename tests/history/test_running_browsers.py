"""Real browsers visit pages on loopback, and their history is read while they run."""

import json
import os
import signal
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memex.errors import SourceError
from memex.settings import load_settings
from memex.sources.history import find_profiles, read_visits
from tests.support.needs import eventually, program

HOST = "pages.test"
PAGES = {
    "/article": "<title>Marées 潮汐</title><iframe src=/frame></iframe>",
    "/frame": "<title>Advert</title>",
}


class Site(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(302 if self.path == "/hop" else 200 if self.path in PAGES else 404)
        self.send_header("Location", "/article")
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, "").encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def port():
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server.server_port
        server.shutdown()


def chromium(home, port):
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --no-proxy-server --remote-debugging-port=0 "
        "--password-store=basic --use-mock-keychain"
    )
    return [
        program("chromium", "chromium-browser", "google-chrome"),
        *flags.split(),
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={home}/.config/chromium",
        f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND",
    ]


def firefox(home, port):
    profile = home / ".mozilla/firefox/test.default"
    profile.mkdir(parents=True)
    # Whatever else Firefox asks for goes to the test's server as a proxy, which refuses it.
    preferences = {
        "network.dns.localDomains": HOST,
        "network.dns.forceResolve": "127.0.0.1",
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": port,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": port,
        "network.proxy.no_proxies_on": HOST,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "dom.security.https_first": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "browser.startup.homepage_override.mstone": "ignore",
    }
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))
    return [program("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", profile]


@contextmanager
def running(command):
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, start_new_session=True) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("launch", [chromium, firefox])
def test_a_visit_is_read_while_the_browser_runs(launch, home, port):
    site = f"http://{HOST}:{port}"
    titles, cursors = {}, {}

    def sync():
        for profile in find_profiles(load_settings()):
            with suppress(SourceError):  # A new database has no tables for a moment.
                for batch in read_visits(profile, cursors.get(profile)):
                    titles.update({record.url: record.title for record in batch.records})
                    cursors[profile] = batch.cursor
        return titles.get(f"{site}/article")

    with running([*launch(home, port), f"{site}/hop"]) as browser:
        eventually(sync, seconds=120)
        assert browser.poll() is None
    assert {url: title for url, title in titles.items() if HOST in url} == {
        f"{site}/article": "Marées 潮汐"
    }
