"""Every resolver here answers with loopback, so even a broken guard reaches only our server."""

import gzip
import itertools
import logging
import socket
import threading
import time
import tracemalloc
from ipaddress import ip_address

import pytest

from memex.errors import TryLater, Unreadable
from memex.net import Net
from memex.net.guard import Guard, is_public
from memex.net.requests_session import guarded_session
from tests.support.webserver import Answer, WebServer


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "127.9.9.9", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1"),
        *("169.254.1.1", "100.64.0.1", "192.0.0.100", "198.18.0.1", "224.0.0.1", "255.255.255.255"),
        *("::", "::1", "fe80::1", "fe80::1%en0", "fc00::1", "fec0::1", "ff0e::1", "::127.0.0.1"),
        *("::ffff:127.0.0.1", "::ffff:10.0.0.1", "64:ff9b::a00:1", "2002:7f00:1::", "2001::1"),
    ],
)
def test_addresses_that_are_not_public(address):
    assert not is_public(ip_address(address))


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"])
def test_public_addresses(address):
    assert is_public(ip_address(address))


def test_only_the_permitted_part_of_a_mixed_answer_is_offered():
    answer = [("10.0.0.1", 80), ("93.184.216.34", 80)]
    assert Guard((), lambda *_: answer).endpoints("site.test", 80, 30) == answer[1:]


def test_a_name_that_resolves_to_loopback_is_refused_without_a_connection(web):
    with pytest.raises(Unreadable, match="OMNICONTEXT_FETCH_ALLOW_HOSTS"):
        web.net(allow_hosts=["other.test"]).fetch("http://site.test/")
    assert web.connections == 0


@pytest.mark.parametrize(
    "host", ["127.0.0.1", "localhost", "2130706433", "0x7f.1", "[::ffff:127.0.0.1]"]
)
def test_every_spelling_of_loopback_is_refused_with_the_real_resolver(web, host):
    with pytest.raises(Unreadable):
        Net().fetch(web.url("/", host))
    assert web.connections == 0


@pytest.mark.parametrize("allowed", ["wiki.test", "WIKI.test.", "127.0.0.1", "127.0.0.0/8"])
def test_an_allowed_name_or_address_is_fetched_on_any_port(web, allowed):
    web.add("/", "hello")
    assert web.net([allowed]).fetch("http://wiki.test:8123/") == b"hello"
    assert web.requests[0].headers["Host"] == "wiki.test:8123"


def test_every_hop_is_checked(web):
    web.redirect("/out", "http://inner.test/private")
    with pytest.raises(Unreadable, match="private"):
        web.net(["wiki.test"]).fetch("http://wiki.test/out")
    assert web.connections == 1


def test_the_checked_address_is_the_one_that_is_used(web):
    web.add("/", "hello")
    asked = []

    def resolver(host, port):
        asked.append(host)
        return web.resolve(host, port)

    assert Net(["127.0.0.1"], resolver).fetch("http://site.test/") == b"hello"
    assert asked == ["site.test"]


def test_the_next_address_is_tried_when_one_is_down(web):
    web.add("/", "hello")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        net = Net(["127.0.0.1"], lambda *_: [deaf.getsockname(), ("127.0.0.1", web.port)])
        assert net.fetch("http://site.test/") == b"hello"


def test_the_certificate_must_match_the_name_in_the_link():
    with WebServer(["site.test"]) as web:
        web.add("/", "hello")
        assert web.net().fetch("https://site.test/") == b"hello"
        untrusting = Net(["127.0.0.1"], web.resolve)
        for net, url in ((web.net(), "https://other.test/"), (untrusting, "https://site.test/")):
            with pytest.raises(TryLater, match="certificate"):
                net.fetch(url)
        assert len(web.requests) == 1


@pytest.mark.parametrize(
    "url", ["file:///notes.txt", "ftp://site.test/", "http://site.test:99999/", "http://[x]/"]
)
def test_other_schemes_and_bad_addresses_are_refused_also_in_a_redirect(web, url):
    for start in (url, web.redirect("/out", url)):
        with pytest.raises(Unreadable):
            web.net().fetch(start)
    assert web.paths == ["/out"]


def test_no_cookie_or_credential_is_sent(web, home):
    (home / ".netrc").write_text("default login me password mine")
    web.add("/in", status=302, headers={"Location": "/page", "Set-Cookie": "id=1"})
    web.add("/page", "hello")
    web.net().fetch("http://me:mine@site.test/in")
    with guarded_session(web.net()) as session:
        assert session.get("http://site.test/in", auth=("me", "mine"), cookies={"a": "b"}).ok
    assert web.paths == ["/in", "/page"] * 2
    for request in web.requests:
        assert not {"cookie", "authorization", "referer"} & set(map(str.lower, request.headers))
        assert "mine" not in str(request.headers)


def test_a_library_session_is_guarded(web):
    with guarded_session(web.net(allow_hosts=())) as session, pytest.raises(Unreadable):
        session.get(web.url("/"))
    assert web.connections == 0


def test_proxies_in_the_environment_are_not_used_and_a_failure_says_so(web, monkeypatch):
    for name in ("http_proxy", "HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(name, web.url(""))
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        net = Net(["site.test"], lambda *_: [deaf.getsockname()])
        with pytest.raises(TryLater, match="does not use the proxy"):
            net.fetch("http://site.test/", seconds=3)
    assert web.connections == 0


def test_redirects_are_limited(web):
    with pytest.raises(Unreadable, match="more than 10"):
        web.net().fetch(web.redirect("/loop", "/loop"))
    assert len(web.requests) == 11


@pytest.mark.parametrize(("status", "then"), [(303, ("GET", b"")), (307, ("POST", b"data"))])
def test_a_redirected_post(web, status, then):
    with web.net().open(web.redirect("/a", "/b", status), body=b"data") as reply:
        assert reply.url == web.url("/b")
    assert (web.requests[1].method, web.requests[1].body) == then


def test_size_is_limited_after_decompression_without_holding_it_all(web):
    packed = {"Content-Encoding": "gzip"}
    assert web.net().fetch(web.add("/small", gzip.compress(b"hi"), headers=packed)) == b"hi"
    url = web.add("/large", gzip.compress(bytes(50_000_000), 1), headers=packed)
    tracemalloc.start()
    try:
        with pytest.raises(Unreadable, match="limit of 1 MB"):
            web.net().fetch(url, max_bytes=1_000_000)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (Answer(itertools.repeat(bytes(65536))), Unreadable),
        (Answer(iter([]), headers={"Content-Length": "99000000"}), Unreadable),
        (Answer(iter([b"half"]), headers={"Content-Length": "100"}), TryLater),
        (Answer(b"not gzip", headers={"Content-Encoding": "gzip"}), Unreadable),
        (Answer(b"?", headers={"Content-Encoding": "br"}), Unreadable),
        *((Answer(status=status), TryLater) for status in (408, 429, 500, 503)),
        *((Answer(status=status), Unreadable) for status in (302, 401, 403, 404, 410, 999)),
    ],
)
def test_bad_answers(web, answer, error):
    web.routes["/"] = answer
    with pytest.raises(error):
        web.net().fetch(web.url("/"))


def test_a_dripping_server_meets_the_deadline(web):
    def drip():
        while True:
            time.sleep(0.02)
            yield b"."

    with pytest.raises(TryLater, match="timed out"):
        web.net().fetch(web.add("/", drip()), seconds=1)


def test_offline_and_a_hanging_resolver_are_passing_failures():
    released = threading.Event()

    def offline(*_):
        raise socket.gaierror(socket.EAI_NONAME, "unknown")

    for resolver in (offline, lambda *_: released.wait()):
        with pytest.raises(TryLater, match="offline"):
            Net((), resolver).fetch("http://site.test/", seconds=0.3)
    released.set()


def test_a_reply_streams_under_the_callers_own_limit(web):
    url = web.add("/model", itertools.repeat(bytes(1_000_000), 12))
    with web.net().open(url, seconds=60) as reply:
        assert sum(map(len, reply.chunks(12_000_000))) == 12_000_000


def test_neither_logs_nor_errors_name_the_link(web, caplog):
    caplog.set_level(logging.DEBUG)
    with pytest.raises(Unreadable) as failure:
        web.net().fetch("http://diary.test/diary")
    assert "diary" not in caplog.text + str(failure.value)


@pytest.mark.parametrize("entry", ["wiki.example:8080", "http://wiki.example:8080/start"])
def test_an_allowed_host_with_a_port_allows_only_that_port(entry):
    guard = Guard([entry], lambda host, port: [("10.0.0.5", port)])
    assert guard.endpoints("wiki.example", 8080, 5) == [("10.0.0.5", 8080)]
    with pytest.raises(Unreadable):
        guard.endpoints("wiki.example", 22, 5)
