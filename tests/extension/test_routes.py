"""The daemon's side of the extension, and the commands around it."""

import json
import os
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from memex import clock
from memex.extension import packages, pairing
from memex.http import extension, guards
from memex.ingest import visit_jobs
from memex.vault import inbox
from tests.http.conftest import api, start  # noqa: F401
from tests.support.extension import Caller, article
from tests.support.needs import eventually
from tests.support.program import KEY, files_holding

URL = "https://birds.example/estuary"


@pytest.fixture
def caller(api, memex):  # noqa: F811
    caller = Caller(str(api.base_url).rstrip("/"), pairing.new_key(memex.data_dir))
    with caller.http:
        yield caller


def test_a_page_is_read_filtered_and_told_of(caller, vault, memex):
    secret = "ghp_" + "aB3dE5fG7hI9" * 3
    assert caller.post("ask", {"url": URL}).json()["remembered"] is False
    reply = caller.page(URL, article(f"café godwit {secret}"))
    assert reply.json() == {"ok": True, "reason": None}
    assert reply.headers["memex-proof"] == caller.sign("daemon", "page", caller.nonce)
    [hit] = vault.search("café godwit").hits
    assert hit.item.type == "history" and "Masthead" not in vault.get(hit.item.id).content
    assert caller.post("ask", {"url": URL}).json()["remembered"] is True
    assert not files_holding(memex.data_dir, secret)
    assert list(vault.status()["extension"]["lastDelivery"]) == ["Chrome"]
    assert "Chrome last delivered a page" in memex.run("doctor", status=None).stdout

    wall = "<title>Just a moment</title><p>Verify you are human to go on.</p>"
    assert "captcha" in caller.page(URL, wall).json()["reason"]
    assert "godwit" in vault.get(hit.item.id).content

    mail = "https://mail.google.com/mail/u/0/"
    assert "looks private" in caller.page(mail, article("private snipe")).json()["reason"]
    assert not files_holding(memex.data_dir, "snipe")
    caller.page(mail, article("private snipe"), anyway=True)
    assert vault.search("snipe").hits

    video = "https://www.youtube.com/watch?v=abcdefghijk"
    assert "transcript" in caller.page(video, article("suggested videos")).json()["reason"]
    with vault.database.read() as sql:  # So its transcript can still be fetched.
        assert visit_jobs.why_skipped(sql, vault.settings, vault.pages.stored(video)) is None


def test_the_extensions_key_opens_nothing_else_and_no_other_key_opens_its_routes(caller, api):  # noqa: F811
    for token in (caller.key, caller.token("search")):
        headers = {"Authorization": f"Bearer {token}"}
        assert api.get("/search?q=a", headers=headers).status_code == 401
    wrong = Caller(str(caller.http.base_url).rstrip("/"), KEY)
    for_another_port = Caller("http://127.0.0.1:1", caller.key).token("hello")
    old = caller.token("hello", age=2 * clock.MINUTE)
    for token in (
        KEY,
        caller.key,
        wrong.token("hello"),
        caller.token("ask"),
        for_another_port,
        old,
    ):
        reply = caller.post("hello", token=token)
        assert reply.status_code == 401 and "memex-proof" not in reply.headers


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "some-words.trycloudflare.com"},
        {"CF-Connecting-IP": "203.0.113.9"},
        {"X-Forwarded-For": "203.0.113.9"},
        {"Origin": "https://birds.example"},
        {"Origin": "null"},
    ],
)
def test_its_routes_are_closed_to_tunnels_and_sites(caller, headers):
    assert caller.post("hello", headers={"Origin": "moz-extension://any"}).status_code == 200
    assert caller.post("hello", headers=headers).status_code == 403


def test_bad_input_is_refused_with_its_cause(caller, vault):
    reply = caller.page(URL, "x" * extension.MAX_PAGE_BYTES)
    assert reply.status_code == 413 and "8 MB" in reply.json()["error"]
    for body in (b"{", b"[]", b"\xff", b"[" * 100_000):
        assert "JSON object" in caller.post("page", body).json()["error"]
    for name, value in [
        ("url", "file:///etc/hosts"),
        ("url", URL + "a" * 9000),
        ("title", 7),
        ("html", ["<p>"]),
        ("browser", "\x1b[2J"),
        ("at", "now"),
        ("at", -1),
    ]:
        page = {"url": URL, "browser": "Chrome", "at": clock.now(), name: value}
        reply = caller.post("page", page)
        assert reply.status_code == 400 and reply.json()["error"].startswith(name)
    assert caller.post("never", {"url": "https://example/"}).status_code == 400
    assert caller.post("pause", {"duration": "soon"}).status_code == 400
    assert vault.stats()["total"] == 0 and not vault.owner.rules()
    for html in ("\0\ud800<<<>", "<div>" * 5000 + "deep"):
        assert caller.page(URL, html, title="\ud800", at=10**30).status_code == 200


def test_a_page_that_takes_too_long_keeps_its_visit(caller, vault, monkeypatch):
    monkeypatch.setattr(inbox, "READ_SECONDS", 0.01)
    assert "longer than the limit" in caller.page(URL, article("slow knot")).json()["reason"]
    assert not vault.pages.stored(URL).has_text


def test_a_flood_is_refused_and_holds_up_nothing_else(caller, api, vault):  # noqa: F811
    with ThreadPoolExecutor(12) as pool:
        with vault.database.write():  # No page can be stored, so they pile up.
            calls = [pool.submit(caller.page, f"{URL}/{n}", None) for n in range(12)]
            refused = 12 - extension.MAX_WAITING_PAGES
            eventually(lambda: sum(call.done() for call in calls) == refused)
            assert api.get("/search?q=a").status_code == 200
        assert [call.result().status_code for call in calls].count(429) == refused
    replies = (caller.post("ask") for _ in range(10 * guards.REQUESTS_A_MINUTE))
    refusal = next(reply for reply in replies if reply.status_code == 429)
    assert "300 requests a minute" in refusal.json()["error"]


def test_a_code_works_once_and_not_for_long(caller, memex):
    def with_a_new_code():
        code = pairing.offer_code(memex.data_dir, 4322).replace("-", "")
        return Caller(str(caller.http.base_url).rstrip("/"), code)

    pairer = with_a_new_code()
    assert pairer.post("hello").status_code == 401
    assert pairer.post("pair").json()["key"] == caller.key
    assert pairer.post("pair").status_code == 401
    pairer = with_a_new_code()
    os.utime(memex.data_dir / "extension.code", (0, clock.now() / 1000 - 601))
    assert pairer.post("pair").status_code == 401


def test_the_command_writes_it_privately_and_removes_it(caller, memex):
    reply = memex.json("extension")
    paired = Path(reply["folder"]) / "pairing.json"
    assert json.loads(paired.read_text())["key"] == caller.key
    assert {stat.S_IMODE(p.stat().st_mode) for p in (paired, Path(reply["xpi"]))} == {0o600}
    assert "no browser has delivered" in memex.run("status").stdout
    memex.run("extension", "--remove")
    assert caller.post("hello").status_code == 401 and not files_holding(memex.data_dir, caller.key)


def test_store_packages_hold_no_key(memex, tmp_path):
    packages.write_paired(memex.data_dir, 4322)
    key = pairing.stored_key(memex.data_dir).encode()
    for path in packages.write_for_stores(tmp_path / "stores"):
        with zipfile.ZipFile(path) as archive:
            assert not any(key in archive.read(name) for name in archive.namelist())
            assert json.loads(archive.read("manifest.json"))["incognito"] == "not_allowed"
