import pytest

from memex.auth import approvals, clients, oauth_table
from memex.auth.connections import list_connections
from memex.http.connectors import authorization
from tests.connectors.support import CALLBACK, READ_ONLY, Assistant, query_of
from tests.support.program import KEY


def test_only_the_code_for_that_very_request_approves_it(http, url, assistant):
    page, other = assistant.consent_page(), assistant.consent_page()
    assert http.post(page, data={"code": ""}).status_code == 400
    replaced, code = assistant.owners_code(page), assistant.owners_code(page)
    assert code not in http.get(page).text
    for wrong in (assistant.owners_code(other), replaced, KEY):
        assert "not the code" in http.post(page, data={"code": wrong}).text
    reply = http.post(page, data={"code": f" {code.lower().replace('-', ' ')} "})
    answer = query_of(reply.headers["location"])
    assert (answer["state"], answer["iss"]) == ("a b&c", url)
    assert http.post(page, data={"code": code}).status_code == 404


def test_a_request_ends_with_too_many_wrong_codes_a_denial_or_time(
    http, vault, assistant, let_pass
):
    guessed, denied, late = pages = [assistant.consent_page() for _ in range(3)]
    codes = {page: assistant.owners_code(page) for page in pages}
    for _ in range(approvals.MAX_ATTEMPTS):
        last = http.post(guessed, data={"code": "0000-0000"})
    assert "Too many wrong codes" in last.text
    denial = http.post(denied, data={"decision": "deny"})
    assert query_of(denial.headers["location"])["error"] == "access_denied"
    for page in (guessed, denied):
        assert http.post(page, data={"code": codes[page]}).status_code == 404
    let_pass(approvals.REQUEST_LIFE)
    assert http.post(late, data={"code": codes[late]}).status_code == 404
    assert approvals.offer_codes(vault, READ_ONLY) == list_connections(vault) == []


def test_a_bad_request_is_never_redirected(http, vault, assistant):
    http.headers["Accept"] = "text/html"
    for change in (
        {"code_challenge": None},
        {"code_challenge": "short"},
        {"code_challenge_method": "plain"},
        {"response_type": "token"},
        {"redirect_uri": "https://other.example/callback"},
        {"redirect_uri": "https://assistant.example:8443/callback"},
        {"client_id": "unknown"},
    ):
        reply = assistant.authorize(**change)
        assert reply.status_code == 400 and "Not connected to Memex" in reply.text, change
    assert approvals.offer_codes(vault, READ_ONLY) == []


def test_which_redirects_can_be_registered(http, vault):
    for uri, status in {
        "cursor://anysphere.cursor-mcp/oauth/callback": 201,
        "http://[::1]/callback": 201,
        "http://other.example/callback": 400,
        "http://localhost.other.example/callback": 400,
        "https://assistant.example@other.example/": 400,
        CALLBACK + "#part": 400,
        "JavaScript:alert(1)": 400,
        "file:///callback": 400,
    }.items():
        assert Assistant(http, vault, redirect_uris=[uri]).registered.status_code == status, uri
    desktop = Assistant(http, vault, redirect_uris=["http://localhost/callback"])
    assert desktop.authorize(redirect_uri="http://localhost:50123/callback").status_code == 302
    assert desktop.authorize(redirect_uri="http://localhost:50123/other").status_code == 400


def test_a_strangers_flood_is_limited_and_pushes_out_only_its_own(http, vault, monkeypatch):
    monkeypatch.setattr(oauth_table, "MAX_UNAPPROVED_CLIENTS", 4)
    monkeypatch.setattr(oauth_table, "MAX_REQUESTS", 4)
    monkeypatch.setattr(authorization, "REGISTRATIONS_A_MINUTE", 6)
    monkeypatch.setattr(authorization, "SIGN_INS_A_MINUTE", 6)
    owners = Assistant(http, vault)
    page = owners.consent_page()
    for number in range(6):
        # The caller makes up the first entry, and has a whole network to call from.
        http.headers["X-Forwarded-For"] = f"192.0.2.{number}, 2001:db8:0:{number}::1"
        stranger = Assistant(http, vault)
        stranger.consent_page()
    assert "retry-after" in Assistant(http, vault).registered.headers
    assert stranger.authorize().status_code == 429
    with vault.database.read() as sql:
        for table in ("oauth_clients", "oauth_requests"):
            assert sql.execute(f"SELECT count(*) FROM {table}").get == 4

    del http.headers["X-Forwarded-For"]
    assert http.post(page, data={"code": owners.owners_code(page)}).status_code == 303
    assert "access_token" in Assistant(http, vault).connect()


def test_a_client_that_was_never_approved_is_dropped(http, vault, assistant, let_pass):
    idle = Assistant(http, vault)
    assistant.connect()
    let_pass(clients.UNAPPROVED_LIFE)
    assert (idle.authorize().status_code, assistant.authorize().status_code) == (400, 302)


def test_approve_shows_a_clients_name_as_plain_text(http, vault, memex):
    client = Assistant(http, vault, client_name="Two\nlines\x1b[2J\u202e" + "!" * 500)
    page = client.consent_page()
    lines = memex.run("approve", "--scope", "read,write", "--days", "7").stdout.splitlines()
    assert '"Two lines[2J!!!' in lines[0]
    assert len(lines[0]) < 120
    assert lines[1] == "  Access goes to assistant.example"
    reply = http.post(page, data={"code": lines[2].split()[1]})
    client.exchange(query_of(reply.headers["location"])["code"])
    (connection,) = list_connections(vault)
    assert (connection["scopes"], connection["days"]) == (["read", "write"], 7)


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [(["--scope", "admin"], 2, "read, write, delete"), (["ABCDE"], 1, "No such request")],
)
def test_approve_refuses_what_it_does_not_know(memex, arguments, status, told):
    assert told in memex.run("approve", *arguments, status=status).stderr


def test_revoking_a_client_names_its_other_connections(memex, assistant):
    assistant.connect()
    assistant.connect()
    second, first = (each["name"] for each in memex.json("keys", "list")["connections"])
    assert f"Still connected: {second}." in memex.run("keys", "revoke", first).stdout
