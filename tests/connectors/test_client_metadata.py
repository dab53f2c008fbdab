import pytest

from memex.http.connectors import provider
from tests.connectors.support import CALLBACK, Assistant, rpc
from tests.support.webserver import WebServer

CLIENT_ID = "https://assistant.example/oauth/client.json"
PATH = "/oauth/client.json"
# As ChatGPT's has it: a signature preferred, and none allowed.
DOCUMENT = {
    "client_id": CLIENT_ID,
    "client_name": "Helper",
    "redirect_uris": [CALLBACK],
    "token_endpoint_auth_method": "private_key_jwt",
    "token_endpoint_auth_methods_supported": ["none", "private_key_jwt"],
}


@pytest.fixture
def site(monkeypatch):
    with WebServer(["assistant.example"]) as web:
        monkeypatch.setattr(provider, "Net", lambda allowed: web.net())
        web.add(PATH, DOCUMENT)
        yield web


@pytest.fixture
def assistant(http, vault):
    client = Assistant(http, vault)
    client.credentials = {"client_id": CLIENT_ID}
    return client


def test_a_client_signs_in_by_its_document(http, site, assistant):
    metadata = http.get("/.well-known/oauth-authorization-server").json()
    assert metadata["client_id_metadata_document_supported"] is True
    assert "none" in metadata["token_endpoint_auth_methods_supported"]
    assert "Described by<dd>assistant.example" in http.get(assistant.consent_page()).text
    issued = assistant.connect()
    site.add(PATH, status=503)
    renewed = assistant.refresh(issued["refresh_token"]).json()
    assert rpc(http, renewed["access_token"]).status_code == 200
    assert site.paths == [PATH, PATH]
    assert "access_token" in assistant.connect(), "the last copy serves while its site is down"


def test_a_changed_document_holds_from_the_next_sign_in(site, assistant):
    assistant.connect()
    site.add(PATH, DOCUMENT | {"redirect_uris": [f"{CALLBACK}/new"]})
    assert assistant.authorize().status_code == 400
    assert assistant.authorize(redirect_uri=f"{CALLBACK}/new").status_code == 302


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"body": DOCUMENT | {"client_id": CLIENT_ID + "2"}}, "not its own address"),
        ({"body": DOCUMENT | {"token_endpoint_auth_methods_supported": []}}, "method none"),
        ({"body": DOCUMENT | {"redirect_uris": ["javascript:alert(1)"]}}, "redirect URI"),
        ({"body": DOCUMENT | {"padding": "x" * 20_000}}, "over the limit"),
        ({"body": "<html>"}, "not JSON"),
        ({"status": 404}, "HTTP 404"),
        ({"status": 503}, "HTTP 503"),
        ({"status": 302, "headers": {"Location": "/elsewhere"}}, "redirects"),
    ],
)
def test_a_faulty_document_is_refused_with_its_cause(site, assistant, answer, cause):
    site.add(PATH, **answer)
    reply = assistant.authorize()
    assert (reply.status_code, site.paths) == (400, [PATH])
    assert cause in reply.text


def test_a_faulty_address_is_not_fetched(site, assistant):
    for rest in ("", "/", "/a/../b", "/a#b", "/" + "a" * 600, ":x@assistant.example/a", "/é"):
        assert assistant.authorize(client_id=f"https://assistant.example{rest}").status_code == 400
    assert site.connections == 0


def test_the_network_guard_keeps_a_client_id_from_this_machine(assistant):
    with WebServer(["localhost"]) as web:
        assert "private or local" in assistant.authorize(client_id=web.url(PATH)).text
        assert web.connections == 0
