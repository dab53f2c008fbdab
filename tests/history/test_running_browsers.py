"""Real browsers visit pages on loopback, and their history is read while they run."""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from memex.errors import SourceError
from memex.settings import load_settings
from memex.sources.history import find_profiles, read_visits
from tests.support.browsers import HOST, chromium, firefox, running
from tests.support.needs import eventually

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
