"""Pages read in a real Chromium with the extension: `python -m bench.reading`. Linux only."""

import json
import sys
import time
from contextlib import closing
from html import escape
from statistics import median

from bench import library
from bench.capture import measure_idle
from bench.harness import Client, scratch
from memex import clock
from memex.ingest.forms import BROWSER_SEEN_AT
from memex.settings import Settings
from memex.vault import Vault
from memex.vault.inbox import Inbox, Page
from tests.support.extension import HOST, article, chromium
from tests.support.needs import SHARED, eventually
from tests.support.webserver import WebServer

_READ_PAGES, _STORED_PAGES = 200, 1000
# Each page takes three seconds to count as read. Under Playwright all tabs are in view at once.
_TABS = 5
_LONG_TASKS = """window.longest = 0;
new PerformanceObserver((list) => {
  for (const task of list.getEntries()) longest = Math.max(longest, task.duration);
}).observe({ type: "longtask" })"""


def as_html(number, item):
    lines = item["content"].splitlines()
    lines.insert(len(lines) // 2, f"The marker of this page is quillwort{number}x.")
    body = "".join(f"<p>{escape(line)}</p>" for line in lines)
    return f"<title>Page {number}</title><nav><a href=/>Home</a></nav><article>{body}</article>"


def read_in_a_row(browser, web, client, pages):
    tabs, seconds = [browser.new_page() for _ in range(_TABS)], []
    for first in range(0, len(pages), _TABS):
        opened = {}
        for number, tab in enumerate(tabs, first):
            web.add(f"/{number}", pages[number])
            opened[number] = time.monotonic()
            tab.goto(web.url(f"/{number}", HOST))
        for number, began in opened.items():
            eventually(lambda n=number: client.ids(f'"quillwort{n}x"'))
            seconds.append(time.monotonic() - began)
    distinct = {client.ids(f'"quillwort{number}x"')[0] for number in range(len(pages))}
    print(
        f"{len(distinct)} of {len(pages)} pages found; from opening one to finding it: "
        f"median {median(seconds):.1f} s, slowest {max(seconds):.1f} s"
    )


def delivered(vault, url):
    """The history's own sync may bring the visit first."""
    eventually(lambda: (item := vault.pages.stored(url)) and BROWSER_SEEN_AT in item.metadata, 120)
    return vault.pages.stored(url)


def read_a_huge_page(browser, web, vault):
    web.add(
        "/huge", article("huge page", extra="<p>A <b>small</b> <i>paragraph</i>.</p>" * 100_000)
    )
    tab = browser.new_page()
    tab.goto(url := web.url("/huge", HOST), timeout=120_000)
    tab.evaluate("new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn, 500)))")
    tab.evaluate(_LONG_TASKS)
    item = delivered(vault, url)
    print(
        f"a page of 300,000 elements: {item.length:,} characters kept; "
        f"the tab's longest task over 50 ms: {tab.evaluate('longest') or 'none'}"
    )
    tab.close()


def read_samples(browser, web, vault, folder):
    kept = phrases = 0
    tab = browser.new_page()
    # A saved page must not go looking for its site.
    headers = {"Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'"}
    for name, expected in json.loads((folder / "expected.json").read_text())["files"].items():
        web.add(f"/{name}", (folder / name).read_bytes(), headers=headers)
        tab.goto(url := web.url(f"/{name}", HOST))
        item = delivered(vault, url)
        text = " ".join(vault.get(item.id).content.split())
        if missing := [phrase for phrase in expected["phrases"] if phrase not in text]:
            print(f"  {name}: {len(missing)} missing{'' if item.has_text else ', no text'}")
        phrases += len(expected["phrases"])
        kept += len(expected["phrases"]) - len(missing)
    print(f"sample pages: {kept} of {phrases} article phrases kept")


def measure_disk(folder, pages):
    with Vault.open(Settings(folder)) as vault, closing(Inbox(vault)) as inbox:
        for number, html in enumerate(pages):
            inbox.take(Page(f"https://{HOST}/{number}", None, html, "Chromium", clock.now()))
    text, size = sum(map(len, pages)) / 1e6, (folder / "memex.db").stat().st_size / 1e6
    print(f"{len(pages):,} pages, {text:.1f} million characters: {size:.1f} MB on disk")


def main():
    sys.stdout.reconfigure(line_buffering=True)
    pages = [as_html(*pair) for pair in enumerate(library.pages(_STORED_PAGES))]
    with scratch() as (memex, home), WebServer() as web:
        with memex.daemon() as daemon, Vault.open(Settings(memex.data_dir)) as vault:
            with chromium(home, memex.json("extension")["folder"], web) as browser:
                read_in_a_row(browser, web, Client(daemon), pages[:_READ_PAGES])
                read_a_huge_page(browser, web, vault)
                if (samples := SHARED / "samples/pages").exists():
                    read_samples(browser, web, vault, samples)
            measure_idle(daemon, "afterwards")
        measure_disk(home / "disk", pages)


if __name__ == "__main__":
    main()
