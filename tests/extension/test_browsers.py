"""The extension in real browsers, with the real daemon."""

import json
import zipfile

import pytest

from memex.settings import load_settings
from memex.sources.history import find_profiles, read_visits
from tests.support.extension import HOST, article, chromium, firefox, story
from tests.support.mcp import over_stdio
from tests.support.needs import eventually
from tests.support.program import files_holding
from tests.support.webserver import WebServer


@pytest.fixture
def web():
    with WebServer() as server:
        yield server


def serve(web, path, html, host=HOST, **answer):
    web.add(path, html, **answer)
    return web.url(path, host)


def text_at(vault, url):
    item = vault.pages.stored(url)
    return vault.get(item.id).content if item and item.has_text else ""


def open_tab(browser, url):
    """Under Playwright every tab counts as visible, so pages can be read side by side."""
    tab = browser.new_page()
    tab.goto(url)
    return tab


def open_popup(browser, tab):
    popup = open_tab(browser, browser.service_workers[0].url.replace("background.js", "popup.html"))
    tab.bring_to_front()
    popup.reload()
    return popup


def found_by_an_assistant(memex, url):
    with over_stdio(memex) as assistant:
        eventually(lambda: url in assistant.ask("search_vault", query='"marbled godwit"'))


def assert_it_is_one_visit(memex, url, browser):
    """Once the browser has quit, its history has the visit too."""
    [before] = memex.found("marbled godwit")
    [profile] = find_profiles(load_settings())
    assert url in [record.url for batch in read_visits(profile, None) for record in batch.records]
    memex.run("sync", "history")
    [item] = [item for item in memex.json("recent")["assets"] if url in str(item)]
    assert (item["id"], item["type"]) == (before["id"], "history")
    assert len(item["seen"]) == 1 and browser in str(item["seen"])
    assert f"last delivery from {browser}" in memex.run("status").stdout


def test_an_article_read_in_chromium_is_found_as_its_visit(memex, home, web):
    url = serve(web, "/birds", article("marbled godwit"))
    folder = memex.json("extension")["folder"]
    with memex.daemon(), chromium(home, folder, web) as browser:
        open_tab(browser, url)
        found_by_an_assistant(memex, url)
    assert_it_is_one_visit(memex, url, "Chromium")


def test_an_article_read_in_firefox_is_found_as_its_visit(memex, vault, home, web):
    url = serve(web, "/birds", article("marbled godwit"))
    behind = serve(web, "/behind", article("unread dunlin"))
    with memex.daemon(), firefox(home, web) as send:
        send("Addon:Install", path=memex.json("extension")["folder"], temporary=True)
        front = send("WebDriver:GetWindowHandle")["value"]
        other = send("WebDriver:NewWindow", type="tab")["handle"]
        for handle, address in ((other, behind), (front, url)):
            send("WebDriver:SwitchToWindow", handle=handle, focus=False)
            send("WebDriver:Navigate", url=address)
        found_by_an_assistant(memex, url)
        assert not text_at(vault, behind)
    assert_it_is_one_visit(memex, url, "Firefox")


PRIVATE_PARTS = """
<script>window.state = "canary-script"</script><!-- canary-comment -->
<p data-token="canary-attribute" title="canary-title">A <a href="/?canary-link">plain link</a>.</p>
<p hidden>canary-hidden</p><p class=gone>canary-styled</p><style>.gone { display: none }</style>
<p style="visibility: hidden">canary-invisible</p><div contenteditable>canary-draft</div>
<form><p>canary-form</p><input value=canary-value><textarea>canary-typed</textarea></form>
<form hidden><input type=password></form><iframe src=/frame></iframe>
<p><template shadowrootmode=open>The shadowed curlew stood <slot></slot></template>apart.</p>
"""


def test_only_what_was_shown_leaves_the_browser(memex, vault, home, web):
    serve(web, "/frame", article("canary-frame"))
    plain = serve(web, "/plain", article("grey plover", extra=PRIVATE_PARTS))
    fields = ["<form><input type=password></form>", "<input autocomplete=cc-number>"]
    secret = [serve(web, f"/f{n}", article("canary-field", extra=f)) for n, f in enumerate(fields)]
    failed = serve(web, "/failed", article("canary-error"), status=500)
    unseen = serve(web, "/unseen", article("canary-incognito"))
    huge = serve(
        web,
        "/huge",
        article("first redshank", extra="<p>" + "wader " * 500_000),
    )
    with memex.daemon(), chromium(home, memex.json("extension")["folder"], web) as browser:
        worker = browser.service_workers[0]
        worker.evaluate(
            "self.heard = []; chrome.runtime.onMessage.addListener((m) => void heard.push(m))"
        )
        browser.browser.new_context().new_page().goto(unseen)
        for url in (failed, *secret, plain, huge):
            open_tab(browser, url)
        eventually(lambda: all(map(vault.pages.stored, (*secret, plain, huge))))
        assert "canary" not in json.dumps(worker.evaluate("heard"))
    assert "grey plover" in text_at(vault, plain)
    assert "The shadowed curlew stood apart." in text_at(vault, plain)
    for url in secret:
        assert vault.pages.stored(url).title == "Notes from the estuary" and not text_at(vault, url)
    assert "first redshank" in text_at(vault, huge) and vault.pages.stored(huge).status == "partial"
    assert not files_holding(memex.data_dir, "canary")
    assert not files_holding(memex.data_dir, "<article>")


def test_a_single_page_site_never_files_old_text_under_a_new_address(memex, vault, home, web):
    ticking = "<p id=t></p><script>setInterval(() => t.textContent = Date.now(), 200)</script>"
    slow, early, tidied = (
        serve(web, f"/{name}", article(f"{name} avocet") + ticking)
        for name in ("slow", "early", "tidied")
    )
    draw = "document.querySelector('article').innerHTML = html"
    with memex.daemon(), chromium(home, memex.json("extension")["folder"], web) as browser:
        tabs = [open_tab(browser, url) for url in (slow, early, tidied)]
        tabs[2].wait_for_timeout(500)
        tabs[0].evaluate("history.pushState(0, '', '/slow-next')")
        tabs[1].evaluate(
            f"html => {{ {draw}; history.pushState(0, '', '/early-next') }}", story("early snipe")
        )
        tabs[2].evaluate("history.replaceState(0, '', '/tidied/with-a-slug')")
        eventually(lambda: "early snipe" in text_at(vault, f"{early}-next"))
        eventually(lambda: "tidied avocet" in text_at(vault, tidied))
        assert not text_at(vault, f"{slow}-next")
        tabs[0].evaluate(f"html => {{ {draw} }}", story("slow snipe"))
        eventually(lambda: "slow snipe" in text_at(vault, f"{slow}-next"))
    assert [hit.item.url for hit in vault.search("avocet").hits] == [tidied]


def test_a_stranger_on_the_port_gets_no_text_and_pages_wait(memex, vault, home, web):
    url = serve(web, "/birds", article("patient heron"))
    with WebServer() as stranger:
        stranger.add("/extension/hello", {"ok": True}, headers={"Memex-Proof": "0" * 64})
        memex.env["OMNICONTEXT_PORT"] = stranger.port
        folder = memex.json("extension")["folder"]
        key = (memex.data_dir / "extension.key").read_text()
        with chromium(home, folder, web) as browser:
            popup = open_popup(browser, open_tab(browser, url))
            popup.get_by_text("Waiting in memory").wait_for()
            assert "does not know this extension's key" in popup.inner_text("#why")
            assert {(r.path, r.body) for r in stranger.requests} == {("/extension/hello", b"{}")}
            assert not any(key in str(request.headers) for request in stranger.requests)
            assert not files_holding(
                home / ".config/chromium/Default/Local Extension Settings", "heron"
            )
            memex.env["OMNICONTEXT_PORT"] = 0
            with memex.daemon():
                eventually(lambda: "patient heron" in text_at(vault, url))
                popup.get_by_text("Waiting in memory").wait_for(state="hidden")


def test_a_store_package_is_paired_and_worked_from_its_popup(memex, vault, home, web, tmp_path):
    url = serve(web, "/birds", article("wary bittern", extra="<input type=password>"))
    zipfile.ZipFile(memex.json("extension", "--package", tmp_path)["packages"][0]).extractall(
        tmp_path / "unpacked"
    )
    with memex.daemon(), chromium(home, tmp_path / "unpacked", web) as browser:
        popup = open_popup(browser, open_tab(browser, url))

        def press(name, then):
            popup.get_by_role("button", name=name, exact=True).click()
            popup.get_by_text(then).wait_for()

        popup.fill("#code", memex.json("extension", "--pair")["code"].lower())
        press("Pair", then="password or card field")
        press("Remember anyway", then="Its text is in your vault")
        assert "wary bittern" in text_at(vault, url)
        press("Never this site, and forget it", then=f"{HOST} or its subdomains, and erase 1 item")
        press("Exclude and forget", then="One of your exclusions")
        assert not vault.pages.stored(url) and not files_holding(memex.data_dir, "bittern")
        press("Pause for an hour", then="Nothing is captured")
        assert vault.status()["paused"]["until"]
        press("Resume", then="One of your exclusions")
