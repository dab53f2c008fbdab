import os
import socket
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from memex.auth import sign_in
from memex.http.server import serve
from tests.support import needs

_GUARD_MS = 30_000


@pytest.fixture
def site(vault):
    """The address of the daemon's own HTTP server, run in this process on the test's vault."""
    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=serve, args=(vault, listener, stop))
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        stop.set()
        thread.join()


# Not for the whole session: Playwright keeps an event loop running, which other tests mind.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    program = needs.chromium()
    environment = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.environ["PATH"]}
    expect.set_options(timeout=_GUARD_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, env=environment)


@pytest.fixture
def page(browser, site):
    """A tab that must see no script error, break no policy and ask nothing of another server."""
    faults = []

    def check_request(request):
        if not request.url.removeprefix("blob:").startswith(
            ("http://127.0.0.1:", "http://localhost:")
        ):
            faults.append(request.url)

    def check_message(message):
        if "Content Security Policy" in message.text:
            faults.append(message.text)

    with browser.new_context(locale="en-GB", reduced_motion="reduce") as context:
        tab = context.new_page()
        tab.on("pageerror", lambda error: faults.append(error))
        tab.on("request", check_request)
        tab.on("console", check_message)
        yield tab
    assert not faults


@pytest.fixture
def visit(page, vault, site):
    """Signs in, and goes to a view."""

    def go(view=None):
        page.goto(sign_in.new_link(vault, site), wait_until="commit")
        page.wait_for_selector(".capture .state")
        if view:
            page.get_by_role("link", name=view, exact=True).click()
        return page

    return go
