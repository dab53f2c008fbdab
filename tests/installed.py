"""Uses an installed Memex as a new user would. `.ci/check-wheel` runs it.

    python -m tests.installed FOLDER_OF_PROGRAMS NEW_HOME

It runs on the installed Python, so it may import Memex's dependencies but not pytest.
"""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.documents import pdf_bytes, text_image
from tests.support.mcp import connect

KEY = "test-key-" + "0123456789" * 3
COPY = "The plumber comes on Thursday at half past nine"
PDF = "The lease lets the tenant keep one tortoise"


def memex(*arguments):
    done = subprocess.run(["memex", *arguments], capture_output=True, text=True, timeout=180)
    assert done.returncode == 0, f"memex {arguments[0]} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def expect(wanted, output):
    assert wanted in output, f"{wanted!r} is not in:\n{output}"


def tries(failure):
    """Repeats a loop until it breaks. The limit is a guard, not a speed test."""
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        yield
        time.sleep(0.5)
    sys.exit(f"{failure}\n{memex('status')}")


@contextmanager
def running(*command, **options):
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def clipboard():
    """The command that copies its input."""
    if sys.platform == "darwin":
        yield ["pbcopy"]
        return
    xvfb = ("Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset")
    with running(*xvfb, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
        yield ["xclip", "-selection", "clipboard"]


def check_commands():
    expect("doctor", memex("--help"))
    expect("[ID: ", memex("add", "The spare key is under the heron statue"))
    expect("heron", memex("search", "spare keys"))
    Path("picture.png").write_bytes(text_image(["Ferry leaves at noon"]))
    expect("[ID: ", memex("add", "./picture.png"))
    expect("leaves at noon", memex("search", "ferry"))


def daemon_url():
    info = Path(".omnicontext/daemon.json")
    for _ in tries("The daemon did not start."):
        if info.exists() and (url := json.loads(info.read_bytes()).get("url")):
            break
    return url


def check_capture(url, copy):
    def copies(assistant):
        return assistant.ask("search_vault", query="plumber", type="clipboard")

    def downloads(assistant):
        return assistant.ask("search_vault", query="tortoise", type="download")

    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {KEY}"}, timeout=60)
    with connect(streamable_http_client(f"{url}/mcp", http_client=http)) as assistant:
        Path("Downloads/agreement.pdf").write_bytes(pdf_bytes([PDF]))
        for _ in tries("The copy was not captured."):
            # Again each time, since the daemon may listen before it watches the clipboard.
            subprocess.run(copy, input=COPY.encode(), stderr=subprocess.DEVNULL, check=True)
            if COPY in copies(assistant):
                break
        for _ in tries("The PDF was not captured."):
            if PDF in downloads(assistant):
                break
    with connect(StdioServerParameters(command="memex-mcp", env=dict(os.environ))) as assistant:
        expect(COPY, copies(assistant))
        expect(PDF, downloads(assistant))


def check_page(url):
    with httpx2.Client(base_url=url, follow_redirects=True, timeout=60) as browser:
        browser.get(memex("open", "--print").strip()).raise_for_status()
        page = browser.get("/").raise_for_status().text
        files = re.findall(r'(?:src|href)="([^"]+\.(?:js|css|svg))"', page)
        assert any(name.endswith(".js") for name in files), "the page has no script"
        for name in [*files, "/docs/swagger-ui-bundle.js"]:
            assert browser.get(name).raise_for_status().content, f"{name} is empty"


def main(programs, home):
    Path(home, "Downloads").mkdir(parents=True)
    os.chdir(home)
    # None of the user's files, displays or settings. Apple Notes would ignore HOME.
    os.environ.clear()
    os.environ.update(
        HOME=home,
        PATH=f"{programs}:/usr/bin:/bin",
        OMNICONTEXT_API_KEY=KEY,
        OMNICONTEXT_PORT="0",
        OMNICONTEXT_FETCH_LINKS="0",
        OMNICONTEXT_NO_NOTES="1",
        OMNICONTEXT_LOG_LEVEL="warning",
    )
    check_commands()
    with clipboard() as copy, running("memex", "run"):
        url = daemon_url()
        check_capture(url, copy)
        check_page(url)
        expect("No faults", memex("doctor"))


if __name__ == "__main__":
    main(*sys.argv[1:])
