import socket
import threading
from contextlib import ExitStack
from dataclasses import replace

import httpx2
import pytest

from memex.http.server import serve
from tests.support.program import KEY


@pytest.fixture
def start(vault):
    """Serves the test's vault as the daemon does, and gives a client that has the main key."""
    stop = threading.Event()
    with ExitStack() as stack:

        def start(**settings):
            vault.settings = replace(vault.settings, **settings)
            listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=serve, args=(vault, listener, stop), daemon=True)
            thread.start()
            stack.callback(thread.join, 30)
            stack.callback(stop.set)
            headers = {"Authorization": f"Bearer {KEY}"}
            client = httpx2.Client(
                base_url=url, headers=headers, timeout=60, trust_env=False, verify=False
            )
            return stack.enter_context(client)

        yield start


@pytest.fixture
def api(start):
    return start()
