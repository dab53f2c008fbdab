"""Who gets in, and what the page's JSON does with bad input."""

import re

import httpx2
import pytest

from memex import clock
from memex.auth import sign_in
from tests.support.program import KEY, files_holding


@pytest.fixture
def stranger(site):
    with httpx2.Client(base_url=site, trust_env=False, timeout=60) as client:
        yield client


@pytest.fixture
def owner(vault, site):
    with httpx2.Client(base_url=site, trust_env=False, timeout=60) as client:
        reply = client.get(sign_in.new_link(vault, site))
        client.headers["X-Memex-Token"] = re.search(r'token" content="(\w+)"', reply.text)[1]
        yield client


def test_nothing_is_served_without_a_session(stranger):
    front = stranger.get("/")
    assert front.status_code == 401 and "memex open" in front.text
    stranger.headers["Authorization"] = f"Bearer {KEY}"
    for path in ("/", "/app/static/js/main.js", "/app/api/items", "/app/sign-in?code=wrong"):
        assert stranger.get(path).status_code == 401


def test_a_link_works_once_and_sets_a_strict_cookie(stranger, vault, site):
    link = sign_in.new_link(vault, site)
    stranger.head(link)
    cookie = stranger.get(link).headers["set-cookie"].lower()
    assert "httponly" in cookie and "samesite=strict" in cookie
    front = stranger.get("/")
    assert front.status_code == 200
    assert "default-src 'none'" in front.headers["content-security-policy"]
    assert "unsafe" not in front.headers["content-security-policy"]
    assert front.headers["cache-control"] == "no-store"
    assert stranger.get(link).headers["location"] == "/"
    stranger.cookies.clear()
    assert stranger.get(link).status_code == 401


def test_codes_and_sessions_expire_and_are_kept_only_as_hashes(vault, monkeypatch):
    late, used = (sign_in.new_link(vault, "").partition("=")[2] for _ in range(2))
    session = sign_in.redeem(vault, used)
    assert not sign_in.is_session(vault, late) and sign_in.redeem(vault, session) is None
    for secret in (late, session, sign_in.page_token(vault, session)):
        assert not files_holding(vault.settings.data_dir, secret)
    now = clock.now()
    monkeypatch.setattr(clock, "now", lambda: now + sign_in.CODE_LIFETIME)
    assert sign_in.redeem(vault, late) is None and sign_in.is_session(vault, session)
    monkeypatch.setattr(clock, "now", lambda: now + sign_in.SESSION_LIFETIME)
    assert not sign_in.is_session(vault, session)


def test_a_session_is_worth_nothing_through_a_tunnel_or_a_proxy(owner, vault, site):
    owner.headers["Cookie"] = "; ".join(f"{name}={value}" for name, value in owner.cookies.items())
    link = sign_in.new_link(vault, site)
    for headers in (
        {"Host": "some-name.trycloudflare.com"},
        {"X-Forwarded-For": "192.0.2.1"},
        {"Forwarded": "for=192.0.2.1"},
        {"CF-Connecting-IP": "192.0.2.1"},
    ):
        for path in ("/", "/app/api/items", link):
            assert owner.get(path, headers=headers).status_code == 403
    assert owner.get(link).status_code == 200


def test_the_cookie_alone_gives_no_data_and_changes_nothing(owner, vault):
    for headers in ({"Origin": "http://127.0.0.1:1"}, {"Sec-Fetch-Site": "same-site"}):
        assert owner.post("/app/api/pause", json={}, headers=headers).status_code == 403
    assert owner.get("/app/api/pause").status_code == 405
    token = owner.headers.pop("X-Memex-Token")
    assert token not in owner.get("/").text
    assert owner.get("/app/api/items").status_code == 401
    assert owner.post("/app/api/pause", json={}).status_code == 401
    assert owner.get("/recent").status_code == 401
    assert not vault.status()["paused"]


def test_signing_out_ends_the_session_itself(owner, vault):
    (session,) = owner.cookies.values()
    assert owner.post("/app/api/sign-out").json()["ok"]
    assert not sign_in.is_session(vault, session)


def test_bad_input_is_refused_with_its_cause(owner):
    for path, body, status, cause in (
        ("items?offset=-1", None, 400, "offset"),
        ("items?offset=" + "9" * 30, None, 400, "offset"),
        ("items?type=films", None, 400, "Unknown type"),
        ("items", '{"shown": ["a"]}', 400, "shown"),
        ("counts?of=colour", None, 400, "Unknown facet"),
        ("activity", '{"edges": [1]}', 400, "edges"),
        ("import?size=big", None, 400, "size"),
        ("item?id=nothing", None, 404, "No item"),
        ("picture?id=nothing", None, 404, "No item"),
        ("forget", "[1", 400, "JSON object"),
        ("forget", '{"ids": [1]}', 400, "ids"),
        ("pause", '{"duration": 5}', 400, "duration"),
        ("rules/add", '{"kind": "app", "value": "\\ud800"}', 400, "Unicode"),
        ("rules/add", '{"kind": "colour", "value": "red"}', 400, "kind"),
        ("rules/add", '{"kind": "path", "value": "Taxes"}', 400, "whole path"),
        ("rules/forget", '{"kind": "app", "value": "mail"}', 404, "no such rule"),
    ):
        reply = owner.request("POST" if body else "GET", f"/app/api/{path}", content=body)
        assert (reply.status_code, cause in reply.json()["error"]) == (status, True), path
