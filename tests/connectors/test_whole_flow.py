"""The daemon behind a real nginx with TLS, with the SDK's OAuth client and a real browser."""

import asyncio
import ssl
import subprocess
from contextlib import contextmanager

import httpx2
from mcp import Client
from mcp.client.auth import OAuthClientProvider
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.auth import AuthorizationCodeResult, OAuthClientMetadata
from playwright.async_api import async_playwright, expect

from memex.auth.connections import list_connections
from tests.connectors.support import query_of
from tests.support import needs
from tests.support.nginx import free_ports, nginx
from tests.support.program import files_holding

NAME = "<img src=x onerror=alert(1)> & co"
SERVERS = """
server {{
    listen 127.0.0.1:{port} ssl;
    ssl_certificate cert.pem; ssl_certificate_key key.pem;
    location / {{
        proxy_pass {upstream};
        proxy_set_header Host $http_host;
        proxy_set_header X-Forwarded-Proto $scheme;
        proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;
    }}
}}
server {{ listen 127.0.0.1:{callback_port}; default_type text/plain; return 200 done; }}
"""


@contextmanager
def tls_proxy(folder, upstream):
    """Gives the proxy's address, and that of a page for the assistant's callback."""
    request = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test"
    command = [needs.program("openssl"), *request.split(), "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    port, callback_port = free_ports(2)
    with nginx(folder, SERVERS.format(port=port, callback_port=callback_port, upstream=upstream)):
        yield f"https://127.0.0.1:{port}", f"http://127.0.0.1:{callback_port}/callback"


class Storage:
    tokens = client = None

    async def get_tokens(self):
        return self.tokens

    async def set_tokens(self, tokens):
        self.tokens = tokens

    async def get_client_info(self):
        return self.client

    async def set_client_info(self, client):
        self.client = client


class Owner:
    def __init__(self, memex, callback):
        self.memex, self.callback = memex, callback
        self.chromium = needs.chromium()

    async def sign_in(self, url):
        async with async_playwright() as playwright:
            browser = await playwright.chromium.launch(executable_path=self.chromium)
            page = await browser.new_page(ignore_https_errors=True)
            await page.goto(url)
            (waiting,) = self.memex.json("approve")["waiting"]
            await expect(page.locator("bdi")).to_have_text(NAME)
            await expect(page.locator("main")).to_contain_text(waiting["request"])
            await expect(page.locator("dd").first).to_have_css("font-weight", "600")
            await page.get_by_label("Code").fill("WRONG")
            await page.get_by_role("button", name="Approve").click()
            await expect(page.get_by_role("alert")).to_contain_text("4 attempts are left")
            await page.get_by_label("Code").fill(waiting["code"])
            submits = (
                "() => [1, 2].map(() => dispatchEvent(new Event('submit', {cancelable: true})))"
            )
            twin = await browser.new_page(ignore_https_errors=True)
            await twin.goto(page.url)
            assert await twin.evaluate(submits) == [True, False], "a double click is sent once"
            await page.keyboard.press("Enter")
            await page.wait_for_url(f"{self.callback}?*")
            self.code, self.answer = waiting["code"], query_of(page.url)
            await browser.close()

    async def come_back(self):
        return AuthorizationCodeResult(**self.answer)


async def use_the_vault(address, owner, trust, note_id):
    storage = Storage()
    metadata = OAuthClientMetadata(
        client_name=NAME, redirect_uris=[owner.callback], token_endpoint_auth_method="none"
    )
    auth = OAuthClientProvider(f"{address}/mcp", metadata, storage, owner.sign_in, owner.come_back)
    async with (
        httpx2.AsyncClient(auth=auth, verify=trust, trust_env=False, timeout=60) as http,
        Client(streamable_http_client(f"{address}/mcp", http_client=http)) as client,
    ):
        found = await client.call_tool("search", {"query": "heron"})
        assert [result["id"] for result in found.structured_content["results"]] == [note_id]
        assert (await client.call_tool("delete_asset", {"id": note_id})).is_error

        first = storage.tokens
        auth.context.token_expiry_time = 1
        assert not (await client.call_tool("fetch", {"id": note_id})).is_error
        assert storage.tokens.refresh_token != first.refresh_token
    return storage.tokens


def test_an_assistant_signs_in_reads_and_refreshes(memex, vault, tmp_path):
    memex.env["OMNICONTEXT_LOG_LEVEL"] = "debug"
    note = vault.save_text("A grey heron stood in the reeds.")
    with memex.daemon() as daemon, tls_proxy(tmp_path, daemon.url) as (address, callback):
        owner = Owner(memex, callback)
        trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
        tokens = asyncio.run(use_the_vault(address, owner, trust, note.id))
    assert [(c["name"], c["scopes"]) for c in list_connections(vault)] == [(NAME, ["read"])]
    for secret in (owner.code, owner.answer["code"], tokens.access_token, tokens.refresh_token):
        assert not files_holding(memex.data_dir, secret)
