import socket
import threading

import httpx2
import pytest

from memex import clock
from memex.http.server import serve
from tests.connectors.support import Assistant


@pytest.fixture
def url(vault):
    """The daemon's own HTTP server, in this process."""
    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = threading.Thread(target=serve, args=(vault, listener, stop))
        server.start()
        yield address
        stop.set()
        server.join()


@pytest.fixture
def http(url):
    with httpx2.Client(base_url=url, trust_env=False, verify=False, timeout=60) as client:
        yield client


@pytest.fixture
def assistant(http, vault):
    return Assistant(http, vault)


@pytest.fixture
def let_pass(monkeypatch):
    def let_pass(milliseconds):
        now = clock.now
        monkeypatch.setattr(clock, "now", lambda: now() + milliseconds)

    return let_pass
