import pytest

from memex.auth import approvals, clients, keys, tokens
from memex.auth.connections import list_connections
from memex.errors import Forbidden, InvalidInput
from memex.http.routes import ROUTES
from memex.vault.grants import SCOPES, Grant
from tests.http.helpers import bearer, keep
from tests.support.program import KEY, files_holding


def test_each_route_needs_its_scope(api, vault):
    for scope in SCOPES:
        key = bearer(keys.create_key(vault, scope, [scope]))
        for route in ROUTES:
            status = api.request(route.method, route.path, headers=key).status_code
            assert (status == 403) == (route.scope not in (scope, None)), (scope, route.path)


def test_a_limited_key_sees_only_its_types_and_days(api, vault):
    within = keep(vault, "note", "fresh ferry")
    beyond = [keep(vault, "note", "old ferry", days_ago=9), keep(vault, "clipboard", "ferry clip")]
    api.headers.update(bearer(keys.create_key(vault, "narrow", SCOPES, ["note"], 7)))
    for path in ("/search?q=ferry", "/recent", "/timeline?after=2020-01-01"):
        text = api.get(path).text
        assert within in text and not any(item in text for item in beyond)
    for item in beyond:
        for method in ("GET", "DELETE"):
            assert api.request(method, f"/assets?id={item}").status_code == 404
    assert api.get("/stats").json()["total"] == 1
    assert "dataDir" not in api.get("/status").json()


def test_the_commands_take_effect_in_a_running_server(api, memex):
    def status(token):
        return api.get("/recent", headers=bearer(token)).status_code

    options = ["--scope", "read,write", "--type", "note", "--days", "7"]
    first = memex.run("keys", "create", "laptop", *options).stdout.strip()
    assert status(first) == 200
    assert "read, write · only note · the last 7 days" in memex.run("keys").stdout
    second = memex.json("keys", "rotate", "Laptop")["key"]
    assert (status(first), status(second)) == (401, 200)
    assert files_holding(memex.data_dir, second) == []
    memex.run("keys", "revoke", "laptop")
    assert status(second) == 401
    assert "No key" in memex.run("keys", "revoke", "laptop", status=1).stderr


def test_the_main_key_is_made_once_and_can_be_rotated(memex):
    assert "environment" in memex.run("keys", "rotate", "main", status=1).stderr
    del memex.env["OMNICONTEXT_API_KEY"]
    first = memex.run("keys", "show").stdout.strip()
    with memex.daemon() as daemon:
        assert daemon.request("/health", key=first)[0] == 200
        rotated = memex.json("keys", "rotate", "main")
        assert daemon.request("/health", key=first)[0] == 401
        assert daemon.request("/health", key=rotated["key"])[0] == 200
    assert first != rotated["key"] == memex.json("keys", "show")["key"]


def test_bad_keys_are_not_made(vault):
    keys.create_key(vault, "taken")
    for arguments in (
        ["TAKEN"],
        ["main key"],
        [""],
        ["a\x1b[2J"],
        ["a" * 41],
        ["a", []],
        ["a", ["admin"]],
        ["a", ["read"], ["pdf"]],
        ["a", ["read"], [], 0],
    ):
        with pytest.raises(InvalidInput):
            keys.create_key(vault, *arguments)
    with pytest.raises(Forbidden):
        keys.create_key(vault.as_client(Grant("reader", frozenset(["read"]))), "mine")
    assert [key["name"] for key in keys.list_keys(vault)] == ["taken"]


def test_only_the_very_key_is_accepted(vault):
    assert keys.authenticate(vault, KEY).client == "main key"
    for token in ("", KEY[:-1], KEY.upper(), "ключ", "\ud800"):
        assert keys.authenticate(vault, token) is None


def test_access_shows_who_saw_what_but_no_query(api, vault, memex):
    kept, forgotten = keep(vault, "note", "one ferry"), keep(vault, "note", "another ferry")
    api.get("/api/search?q=ferry+zanzibar", headers=bearer(keys.create_key(vault, "laptop")))
    api.delete(f"/assets?id={forgotten}")
    assert len(vault.owner.accesses()) == 2
    (entry,) = memex.json("access", "--client", "laptop")["accesses"]
    assert (entry["action"], entry["ids"], entry["forgotten"]) == ("GET /search", [kept], 1)
    assert "main key  DELETE /assets" in memex.run("access").stdout
    assert files_holding(memex.data_dir, "zanzibar") == []


def test_an_oauth_connection_is_listed_and_revoked_like_a_key(vault, memex):
    clients.register(vault, "id", {}, name="Helper", secret=None, source="")
    issuer = "https://me.example.org"
    handle = approvals.begin(vault, "id", issuer, {}, "")
    ((_, code),) = approvals.offer_codes(vault, Grant(scopes=frozenset(["read"])))
    tokens.redeem(vault, approvals.approve(vault, handle, code), "id", issuer, ["read"])
    assert "Helper  OAuth · read" in memex.run("keys", "list").stdout
    assert "OAuth connection" in memex.run("keys", "revoke", "Helper").stdout
    assert list_connections(vault) == []


def test_a_new_key_does_not_get_the_calls_of_an_old_one_with_its_name(api, vault, memex):
    def calls(client):
        return [(each["action"], each["former"]) for each in vault.owner.accesses(client=client)]

    api.get("/recent", headers=bearer(keys.create_key(vault, "laptop")))
    keys.revoke_key(vault, "Laptop")
    assert calls("laptop") == [("GET /recent", True)]
    token = keys.create_key(vault, "laptop")
    assert calls("laptop") == []
    api.get("/search?q=ferry", headers=bearer(token))
    keys.rotate_key(vault, "laptop")
    assert calls("laptop") == [("GET /search", False)]
    assert calls("laptop (former)") == [("GET /recent", True)]
    shown = memex.run("access").stdout
    assert "laptop  GET /search" in shown and "laptop (former)  GET /recent" in shown
