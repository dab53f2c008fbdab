import asyncio
from contextlib import ExitStack

import pytest

from memex.auth import keys
from memex.http import connection, exchange, guards, public
from memex.http.exchange import MB
from memex.http.mounts import MOUNTS
from memex.http.routes import ROUTES
from tests.http.helpers import bearer, connect, raw, read_reply
from tests.support.program import KEY

HEAD = f"Host: localhost\r\nAuthorization: Bearer {KEY}\r\n"
PUBLIC = {
    *("/openapi.json", "/docs"),
    *("/docs/start.js", "/docs/swagger-ui.css", "/docs/swagger-ui-bundle.js"),
}
OAUTH = {"/authorize", "/token", "/register", "/revoke"}


def test_nothing_but_the_public_list_answers_without_a_key(api):
    del api.headers["Authorization"]
    requests = [(route.method, route.path) for route in ROUTES]
    requests += [("GET", path) for path in public.PAGES]
    requests += [(method, f"/api{path}") for method, path in requests]
    requests += [
        (method, path)
        for mount in MOUNTS
        for path in set(mount.paths) - OAUTH
        for method in ("GET", "POST")
        if (method, path) != ("POST", "/")
    ]
    for method, path in requests:
        reply = api.request(method, path)
        assert reply.status_code == (200 if path.removeprefix("/api") in PUBLIC else 401), path
    assert api.get("/health", params={"key": KEY, "access_token": KEY}).status_code == 401


def test_hosts(start):
    api = start(public_url="https://me.example.org", allowed_hosts=("*.ts.net", "box.lan:8443"))
    allowed = "localhost:1 LOCALHOST. [::1]:80 a-b.trycloudflare.com me.example.org a.b.ts.net"
    for host in (*allowed.split(), "box.lan"):
        assert api.get("/health", headers={"Host": host}).status_code == 200, host
    refused = "example.org localhost.example.org xtrycloudflare.com localhost:1@example.org"
    for host in (*refused.split(), "example.org/.trycloudflare.com", ""):
        for path in ("/health", "/docs", "/mcp", "/"):
            assert api.get(path, headers={"Host": host}).status_code == 403, (host, path)


def test_origins(start):
    api = start(public_url="https://me.example.org")
    for origin in (str(api.base_url).rstrip("/"), "https://me.example.org"):
        assert api.get("/health", headers={"Origin": origin}).status_code == 200
    own_form = {"Origin": "null", "Sec-Fetch-Site": "same-origin"}
    assert api.get("/health", headers=own_form).status_code == 200
    for origin in (
        "https://example.org",
        "null",
        "http://127.0.0.1:1",
        "https://a.cfargotunnel.com",
    ):
        for path in ("/ingest", "/mcp", "/register", "/app/x"):
            for method in ("POST", "OPTIONS"):
                reply = api.request(method, path, headers={"Origin": origin})
                assert reply.status_code == 403
                assert "access-control-allow-origin" not in reply.headers


def test_a_setting_admits_more_assistants_origins(start):
    api = start(allowed_origins=("https://chat.example",))
    api.headers["Origin"] = "https://chat.example"
    assert api.get("/.well-known/oauth-authorization-server").status_code == 200
    assert api.get("/health").status_code == 403


def test_a_named_key_is_rate_limited_and_the_main_key_is_not(start, vault, monkeypatch):
    monkeypatch.setattr(guards, "REQUESTS_A_MINUTE", 2)
    api = start()
    busy, other = (bearer(keys.create_key(vault, name)) for name in ("busy", "other"))
    replies = [api.get("/health", headers=busy) for _ in range(3)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert 0 < int(replies[-1].headers["Retry-After"]) <= 30
    assert api.get("/health", headers=other).status_code == 200
    assert {api.get("/health").status_code for _ in range(5)} == {200}


def test_turns_come_back(monkeypatch):
    now = 0
    monkeypatch.setattr(guards.time, "monotonic", lambda: now)
    limiter = guards.RateLimiter(2, 60)
    assert [limiter.take("a") for _ in range(4)] == [0, 0, 30, 30]
    now = 30
    assert [limiter.take("a") for _ in range(2)] == [0, 30]


def test_wrong_keys_are_held_back_and_the_right_one_is_not(start, monkeypatch):
    brake = guards.WrongKeyBrake(seconds=1000, most_held=0)
    monkeypatch.setattr(guards, "WrongKeyBrake", lambda: brake)
    api = start()
    statuses = [api.get("/health", headers=bearer(f"{KEY}{n}")).status_code for n in range(15)]
    assert (statuses[:10], statuses[-1]) == ([401] * 10, 429)
    assert api.get("/health").status_code == 200


def test_the_brake_holds_only_so_many():
    async def guess():
        brake = guards.WrongKeyBrake(seconds=1000, most_held=2)
        tries = [asyncio.create_task(brake.hold()) for _ in range(13)]
        await asyncio.sleep(0)
        return [each.result() if each.done() else "held" for each in tries]

    assert asyncio.run(guess()) == [True] * 10 + ["held", "held", False]


def test_a_body_over_its_limit_is_refused_before_it_is_sent(api):
    for path, size in {"/ingest": 50, "/search": 1, "/mcp": 4, "/register": 1}.items():
        request = f"POST {path} HTTP/1.1\r\n{HEAD}Content-Length: {size * MB + 1}\r\n\r\n"
        status, reply = raw(api, request.encode())
        assert (status, f"{size} MB" in reply["error"]) == (413, True)


def test_a_client_that_sends_it_all_first_still_gets_the_refusal(api):
    head = f"POST /search HTTP/1.1\r\n{HEAD}Connection: close\r\nContent-Length: {20 * MB}\r\n\r\n"
    assert raw(api, head.encode() + b"a" * 20 * MB)[0] == 413
    assert api.post("/search", content=iter([b"a" * MB] * 3)).status_code == 413


def test_malformed_requests(api):
    for request in (
        f"GET // HTTP/1.1\r\n{HEAD}\r\n",
        f"OPTIONS * HTTP/1.1\r\n{HEAD}\r\n",
        "hello\r\n\r\n",
        "GET /health HTTP/1.1\r\n\r\n",
        f"GET /health HTTP/1.1\r\n{HEAD}Host: example.org\r\n\r\n",
        f"POST /ingest HTTP/1.1\r\n{HEAD}Content-Length: -1\r\n\r\n",
        f"POST /ingest HTTP/1.1\r\n{HEAD}Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\nzz\r\n",
    ):
        status, reply = raw(api, request.encode())
        assert (status, reply["ok"]) == (400, False), request
    assert api.get("/stats").json()["total"] == 0


@pytest.mark.parametrize("rest", ["", "Content-Length: 99\r\n\r\nthe beginning"])
def test_a_stalled_request_gets_408_and_disturbs_no_one(api, monkeypatch, rest):
    monkeypatch.setattr(exchange, "STALL_SECONDS", 1)
    with connect(api) as stalled, connect(api) as gone:
        for client in (stalled, gone):
            client.sendall(f"POST /ingest HTTP/1.1\r\n{HEAD}{rest}".encode())
        gone.close()
        assert api.get("/health").status_code == 200
        assert read_reply(stalled)[0] == 408
    assert api.get("/stats").json()["total"] == 0


def test_idle_connections_make_way(api, monkeypatch):
    monkeypatch.setattr(connection, "MAX_CONNECTIONS", 5)
    monkeypatch.setattr(exchange, "STALL_SECONDS", 1000)
    with ExitStack() as stack:
        idle = [stack.enter_context(connect(api)) for _ in range(10)]
        assert api.get("/health").status_code == 200
        assert idle[0].recv(1) == b""
