"""An OAuth client written out step by step, for the tests that must get one step wrong."""

import secrets
from base64 import urlsafe_b64encode
from hashlib import sha256
from urllib.parse import parse_qsl, urlsplit

from memex.auth import approvals
from memex.vault import Grant

# Never visited: these tests read a redirect and do not follow it.
CALLBACK = "https://assistant.example/callback"
READ_ONLY = Grant(scopes=frozenset({"read"}))


def query_of(url):
    return dict(parse_qsl(urlsplit(url).query))


def rpc(http, token, method="tools/list", params=None, path="/mcp", headers=()):
    message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params or {}}
    accept = {"Accept": "application/json, text/event-stream"}
    bearer = {"Authorization": f"Bearer {token}"} if token else {}
    return http.post(path, json=message, headers=accept | bearer | dict(headers))


def call(http, token, tool, **arguments):
    return rpc(http, token, "tools/call", {"name": tool, "arguments": arguments}).json()["result"]


class Assistant:
    def __init__(self, http, vault, **registration):
        self.http, self.vault = http, vault
        self.verifier = secrets.token_urlsafe(48)
        self.registered = http.post(
            "/register",
            json={"client_name": "Helper", "redirect_uris": [CALLBACK]} | registration,
        )
        known = self.registered.json()
        self.credentials = {k: known[k] for k in ("client_id", "client_secret") if k in known}

    def authorize(self, **changes):
        challenge = urlsafe_b64encode(sha256(self.verifier.encode()).digest()).decode().rstrip("=")
        parameters = {
            "response_type": "code",
            "client_id": self.credentials["client_id"],
            "redirect_uri": CALLBACK,
            "state": "a b&c",
            "code_challenge": challenge,
            "code_challenge_method": "S256",
        } | changes
        return self.http.get("/authorize", params={k: v for k, v in parameters.items() if v})

    def consent_page(self, **changes):
        """Its path: the issuer may be a name that does not lead to the test's server."""
        location = urlsplit(self.authorize(**changes).headers["location"])
        return f"{location.path}?{location.query}"

    def owners_code(self, page, grant=READ_ONLY):
        reference = approvals.find(self.vault, query_of(page)["request"]).reference
        return approvals.offer_codes(self.vault, grant, reference)[0][1]

    def approved(self, grant=READ_ONLY, **changes):
        """The authorization code."""
        page = self.consent_page(**changes)
        reply = self.http.post(page, data={"code": self.owners_code(page, grant)})
        return query_of(reply.headers["location"])["code"]

    def exchange(self, code, **changes):
        form = {"code": code, "code_verifier": self.verifier, "redirect_uri": CALLBACK}
        return self._token("authorization_code", form | changes)

    def refresh(self, token, **changes):
        return self._token("refresh_token", {"refresh_token": token} | changes)

    def _token(self, grant_type, form):
        return self.http.post("/token", data={"grant_type": grant_type} | self.credentials | form)

    def connect(self, grant=READ_ONLY, **changes):
        return self.exchange(self.approved(grant, **changes)).json()
