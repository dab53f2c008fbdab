from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from memex import clock
from memex.auth import keys, tokens
from memex.auth.connections import list_connections, revoke_connection
from memex.http import guards
from memex.vault import Grant
from tests.connectors.support import CALLBACK, Assistant, call, query_of, rpc
from tests.support.program import files_holding

SERVER_METADATA = "/.well-known/oauth-authorization-server"
TUNNEL = "quiet-otter.trycloudflare.com"


def works(http, issued):
    return rpc(http, issued["access_token"]).status_code == 200


def test_the_issuer_follows_the_checked_host_unless_there_is_a_public_address(http, url, vault):
    metadata = http.get(SERVER_METADATA).json()
    assert (metadata["issuer"], metadata["token_endpoint"]) == (url, f"{url}/token")
    assert metadata["code_challenge_methods_supported"] == ["S256"]
    assert (
        http.get(SERVER_METADATA, headers={"Host": TUNNEL}).json()["issuer"] == f"https://{TUNNEL}"
    )
    assert http.get(SERVER_METADATA, headers={"Host": "other.example"}).status_code == 403
    assert http.get(SERVER_METADATA, headers={"Host": "localhost:99999"}).status_code == 400
    vault.settings = replace(vault.settings, public_url="https://Memex.example:443")
    resource = http.get("/.well-known/oauth-protected-resource").json()
    assert resource["resource"] == "https://memex.example/mcp"
    assert resource["authorization_servers"] == ["https://memex.example"]


def test_the_owners_choice_of_scope_holds_whatever_the_client_asks(http, vault, assistant):
    note = vault.save_text("A heron in the reeds.")
    issued = assistant.connect(scope="read write delete offline_access")
    assert issued["scope"] == "read"
    assert (
        note.id in call(http, issued["access_token"], "search", query="heron")["content"][0]["text"]
    )
    assert call(http, issued["access_token"], "delete_asset", id=note.id)["isError"]
    assert (
        assistant.refresh(issued["refresh_token"], scope="delete").json()["error"]
        == "invalid_scope"
    )
    assert vault.owner.accesses(5, None)[0]["client"] == "Helper (OAuth)"

    narrow = assistant.connect(Grant(scopes=frozenset({"read"}), types=("history",)))
    assert call(http, narrow["access_token"], "fetch", id=note.id)["isError"]
    full = assistant.connect(Grant())
    narrowed = assistant.refresh(full["refresh_token"], scope="read").json()
    assert call(http, narrowed["access_token"], "delete_asset", id=note.id)["isError"]
    assert not call(http, full["access_token"], "delete_asset", id=note.id)["isError"]


def test_tokens_are_good_only_for_mcp_at_the_address_that_issued_them(http, url, assistant):
    assert "invalid_target" in assistant.authorize(resource="https://other.example/mcp").text
    code = assistant.approved(resource=f"{url}/mcp")
    foreign = assistant.exchange(code, resource="https://other.example/mcp")
    assert foreign.json()["error"] == "invalid_target"
    issued = assistant.exchange(code, resource=f"{url}/mcp").json()
    assert works(http, issued)
    bearer = {"Authorization": f"Bearer {issued['access_token']}"}
    assert http.get("/recent", headers=bearer).status_code == 401
    assert rpc(http, issued["refresh_token"]).status_code == 401
    http.headers["Host"] = TUNNEL
    assert not works(http, issued)
    assert assistant.refresh(issued["refresh_token"]).json()["error"] == "invalid_grant"


def test_a_code_needs_its_verifier_its_redirect_and_its_client(http, vault, assistant):
    code = assistant.approved()
    other = Assistant(http, vault)
    other.verifier = assistant.verifier
    refusals = [
        assistant.exchange(code, code_verifier="x" * 50),
        assistant.exchange(code, redirect_uri=CALLBACK + "2"),
        assistant.exchange(code, client_secret="wrong"),
        assistant.exchange(code, client_secret=""),
        assistant.refresh(code),
        other.exchange(code),
    ]
    assert [reply.status_code for reply in refusals] == [400, 400, 401, 401, 400, 400]
    assert rpc(http, code).status_code == 401
    issued = assistant.exchange(code).json()
    assert works(http, issued)
    assert assistant.exchange(code).json()["error"] == "invalid_grant"
    assert not works(http, issued)


def test_a_secret_can_come_in_the_basic_header(http, vault):
    client = Assistant(http, vault, token_endpoint_auth_method="client_secret_basic")
    code = client.approved()
    http.auth, client.credentials = tuple(client.credentials.values()), {}
    assert client.exchange(code).status_code == 200


def test_parallel_refreshes_with_one_token_all_get_tokens_that_last(http, assistant, let_pass):
    spent = assistant.connect()["refresh_token"]
    with ThreadPoolExecutor(4) as pool:
        replies = [reply.json() for reply in pool.map(assistant.refresh, [spent] * 12)]
    assert all(works(http, issued) for issued in replies)
    assert len({issued["refresh_token"] for issued in replies}) == 1
    newer = assistant.refresh(replies[0]["refresh_token"]).json()
    let_pass(tokens.REFRESH_GRACE - 10 * clock.SECOND)
    straggler = assistant.refresh(spent).json()
    assert straggler["refresh_token"] == newer["refresh_token"]
    let_pass(tokens.ACCESS_LIFE)
    assert works(http, assistant.refresh(straggler["refresh_token"]).json())


def test_a_spent_refresh_token_ends_its_connection_after_the_grace(http, assistant, let_pass):
    other, first = assistant.connect(), assistant.connect()
    assistant.refresh(first["refresh_token"])
    let_pass(tokens.REFRESH_GRACE // 2)
    second = assistant.refresh(first["refresh_token"]).json()
    third = assistant.refresh(second["refresh_token"]).json()
    let_pass(tokens.REFRESH_GRACE // 2)
    assert works(http, third)
    assert assistant.refresh(first["refresh_token"]).json()["error"] == "invalid_grant"
    assert not works(http, third)
    for ended in (second, third):
        assert assistant.refresh(ended["refresh_token"]).json()["error"] == "invalid_grant"
    assert works(http, other)


@pytest.mark.parametrize("origin", ["https://claude.ai", "https://chatgpt.com"])
def test_an_assistants_origin_reaches_what_its_program_calls(http, vault, origin):
    named = {"Origin": origin}
    assistant = Assistant(http, vault)
    page = assistant.consent_page()
    code = assistant.owners_code(page)
    assert http.post(page, data={"code": code}, headers=named).status_code == 403
    for path in ("/", "/app/api/status", "/recent", "/authorize"):
        assert http.get(path, headers=named).status_code == 403
    approved = query_of(http.post(page, data={"code": code}).headers["location"])["code"]
    http.headers.update(named)
    assert http.get(SERVER_METADATA).status_code == 200
    assert Assistant(http, vault).registered.status_code == 201
    assert rpc(http, None, path="/api/mcp/").status_code == 401
    issued = assistant.exchange(approved).json()
    assert works(http, issued)
    revoked = http.post("/revoke", data=assistant.credentials | {"token": issued["access_token"]})
    assert revoked.status_code == 200
    assert http.get(SERVER_METADATA, headers={"Origin": f"{origin}.example"}).status_code == 403


def test_codes_and_tokens_expire(http, vault, assistant, let_pass):
    code, issued = assistant.approved(), assistant.connect()
    let_pass(tokens.ACCESS_LIFE)
    assert assistant.exchange(code).json()["error"] == "invalid_grant"
    assert not works(http, issued)
    let_pass(30 * clock.DAY)
    renewed = assistant.refresh(issued["refresh_token"]).json()
    assert works(http, renewed)
    let_pass(tokens.REFRESH_LIFE)
    assert assistant.refresh(renewed["refresh_token"]).json()["error"] == "invalid_grant"
    assert list_connections(vault) == []


def test_a_flood_of_wrong_keys_does_not_hide_that_a_token_has_expired(
    http, assistant, let_pass, monkeypatch
):
    async def is_full(brake):
        return False

    issued = assistant.connect()
    monkeypatch.setattr(guards.WrongKeyBrake, "hold", is_full)
    assert rpc(http, "wrong").status_code == 429
    assert works(http, issued)
    let_pass(tokens.ACCESS_LIFE)
    assert rpc(http, issued["access_token"]).status_code == 401


def test_the_client_or_the_owner_can_revoke(http, vault, assistant):
    for kind in ("access_token", "refresh_token"):
        issued = assistant.connect()
        stranger = Assistant(http, vault).credentials
        http.post("/revoke", data=stranger | {"token": issued[kind]})
        assert works(http, issued)
        revoked = http.post("/revoke", data=assistant.credentials | {"token": issued[kind]})
        assert revoked.status_code == 200
        assert not works(http, issued)
        assert assistant.refresh(issued["refresh_token"]).status_code == 400

    first, second = assistant.connect(), assistant.connect()
    listed = [(c["name"], c["scopes"]) for c in list_connections(vault)]
    assert listed == [("Helper 2", ["read"]), ("Helper", ["read"])]
    assert revoke_connection(vault, "helper")
    assert not revoke_connection(vault, "Helper")
    assert (works(http, first), works(http, second)) == (False, True)


def test_a_client_cannot_take_a_keys_name(http, vault):
    keys.create_key(vault, "phone")
    for name in ("main", "phone"):
        Assistant(http, vault, client_name=name).connect()
    assert [c["name"] for c in list_connections(vault)] == ["phone 2", "main 2"]


def test_no_code_token_or_secret_is_on_disk(http, memex, assistant):
    waiting = assistant.consent_page()
    issued = assistant.connect()
    for secret in (
        query_of(waiting)["request"],
        assistant.owners_code(waiting).replace("-", ""),
        assistant.approved().partition(".")[2],
        assistant.credentials["client_secret"],
        *issued["access_token"].split("."),
        issued["refresh_token"].partition(".")[2],
    ):
        assert not files_holding(memex.data_dir, secret)


def test_malformed_requests_get_a_client_error(http, assistant):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    for path in ("/register", "/authorize", "/token", "/revoke", "/oauth/consent"):
        for body, headers in (
            (b"{", {"Content-Type": "application/json"}),
            (b"[" * 9000, {"Content-Type": "application/json"}),
            (b"--x", {"Content-Type": "multipart/form-data"}),
            (b"client_id=%ff%00&code=\xff", form),
            (b"a=1&" * 3000, form),
            (b"client_id=a", form | {"Authorization": "Basic !"}),
        ):
            assert http.post(path, content=body, headers=headers).is_client_error, (path, body[:20])
        assert http.post(path, content=b"a" * 20_000, headers=form).status_code == 413
        assert http.delete(path).status_code == 405
    assert http.get("/.well-known/other").status_code == 404
    assert works(http, assistant.connect())
