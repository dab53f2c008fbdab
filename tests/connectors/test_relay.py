"""As the daemon serves them, MCP and OAuth run in a child that comes and goes."""

import logging
import os
import signal
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import httpx2
import pytest

from memex.auth import keys
from memex.http import guards, relay
from memex.http.connectors.authorization import REGISTRATIONS_A_MINUTE
from memex.http.server import serve
from tests.connectors.support import CALLBACK, Assistant, call, rpc
from tests.support.needs import eventually
from tests.support.program import KEY
from tests.support.vaults import found

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It reads /proc.")


@pytest.fixture
def children(monkeypatch):
    """Every child that has been started."""
    started, start_child = [], relay.start_child

    def start(code):
        process, pipe = start_child(code)
        started.append(process)
        return process, pipe

    monkeypatch.setattr(relay, "start_child", start)
    return started


@pytest.fixture
def url(vault, children):
    stop = threading.Event()
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        server = threading.Thread(target=lambda: serve(vault, listener, stop, relay=True))
        server.start()
        yield address
        stop.set()
        server.join()
    assert all(child.returncode is not None for child in children)


@pytest.fixture
def no_rest(monkeypatch):
    monkeypatch.setattr(relay, "REST_SECONDS", 0)


def await_end(children):
    eventually(lambda: children[-1].returncode is not None)


def test_a_sign_in_goes_on_though_each_step_has_a_new_child(no_rest, http, vault, children):
    token = Assistant(http, vault).connect()["access_token"]
    await_end(children)
    before = len(children)
    assert not call(http, token, "get_vault_status")["isError"]
    await_end(children)
    assert len(children) == before + 1


def test_no_request_is_lost_or_mixed_up_as_children_come_and_go(no_rest, http, vault, children):
    def save_and_read(number):
        text = f"Heron number{number} " + "stands in the reeds. " * 500
        saved = call(http, KEY, "save_to_vault", content=text)["content"][0]["text"]
        item = saved.rpartition("[ID: ")[2].rstrip("]")
        return f"number{number} " in call(http, KEY, "fetch", id=item)["structuredContent"]["text"]

    with ThreadPoolExecutor(8) as pool:
        for burst in range(3):
            assert all(pool.map(save_and_read, range(8 * burst, 8 * burst + 8)))
    assert len(children) > 1
    assert vault.stats()["total"] == 24


def test_one_child_answers_until_it_is_killed_and_then_another(http, children):
    assert [rpc(http, KEY).status_code for _ in range(3)] == [200] * 3
    (child,) = children
    child.kill()
    await_end(children)
    assert rpc(http, KEY).status_code == 200


def test_a_request_whose_child_dies_is_told_so(http, children):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(relay, "_START", "raise SystemExit")
        reply = rpc(http, KEY)
    assert (reply.status_code, "ended unexpectedly" in reply.json()["error"]) == (503, True)
    assert rpc(http, KEY).status_code == 200


def test_a_keys_limit_counts_the_child_and_the_routes_together(http, vault, monkeypatch):
    monkeypatch.setattr(guards, "REQUESTS_A_MINUTE", 2)
    key = keys.create_key(vault, "busy")
    health = http.get("/health", headers={"Authorization": f"Bearer {key}"})
    replies = [health, rpc(http, key), rpc(http, key)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]
    assert "Retry-After" in replies[-1].headers
    assert [rpc(http, KEY).status_code for _ in range(3)] == [200] * 3
    assert "resource_metadata" in rpc(http, "wrong").headers["WWW-Authenticate"]


def test_the_limit_on_registrations_outlasts_the_child(http, children, monkeypatch):
    limiter = guards.RateLimiter
    monkeypatch.setattr(guards, "RateLimiter", lambda count: limiter(count, seconds=10**6))

    def register():
        return http.post("/register", json={"redirect_uris": [CALLBACK]}).status_code

    assert {register() for _ in range(REGISTRATIONS_A_MINUTE)} == {201}
    children[0].kill()
    await_end(children)
    assert register() == 429


def test_what_the_child_logs_reaches_the_daemons_log(http, caplog):
    with caplog.at_level(logging.INFO, "memex"):
        call(http, KEY, "save_to_vault", content="Egrets nest in colonies.")
        eventually(lambda: any(record.process != os.getpid() for record in caplog.records))
    assert "Egrets" not in caplog.text


def test_a_moved_vault_is_named_and_no_empty_one_is_made(http, vault):
    path = vault.database.path
    moved = path.rename(path.with_name("elsewhere"))
    reply = rpc(http, KEY)
    assert not path.exists()
    moved.rename(path)
    assert (reply.status_code, "was moved or deleted" in reply.json()["error"]) == (503, True)


@on_linux
def test_the_child_gets_settings_and_secrets_over_its_pipe_only(http, vault, children, monkeypatch):
    key = "another-" + KEY
    monkeypatch.setenv("OMNICONTEXT_API_KEY", key)
    vault.settings = replace(vault.settings, api_key=key)
    assert rpc(http, key).status_code == 200
    for name in ("environ", "cmdline"):
        assert key.encode() not in Path(f"/proc/{children[0].pid}/{name}").read_bytes()


@on_linux
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_the_daemon_never_loads_the_sdk_and_leaves_no_child(memex, vault, ending):
    def has_pydantic(pid):
        try:
            return "pydantic_core" in Path(f"/proc/{pid}/maps").read_text()
        except OSError:
            return False

    with memex.daemon() as daemon, httpx2.Client(base_url=daemon.url, trust_env=False) as http:
        http.timeout, pid = 60, daemon.process.pid
        call(http, KEY, "save_to_vault", content="Storks")
        Assistant(http, vault).connect()
        lists = Path(f"/proc/{pid}/task").glob("*/children")
        started = " ".join(path.read_text() for path in lists).split()
        (child,) = filter(has_pydantic, started)
        assert not has_pydantic(pid)
        daemon.process.send_signal(ending)
        eventually(lambda: not has_pydantic(child))
    assert found(vault, "storks")
