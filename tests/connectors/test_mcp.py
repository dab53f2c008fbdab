import asyncio
import json

import httpx2
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from memex.auth import keys
from memex.http import guards
from memex.mcp.server import Tools, build_server, local_grant
from tests.connectors.support import call, rpc
from tests.support.program import KEY

ARGUMENTS = {
    "search_vault": {"query": "heron"},
    "search": {"query": "heron"},
    "get_asset_by_id": {"id": "any"},
    "fetch": {"id": "any"},
    "delete_asset": {"id": "any"},
    "save_to_vault": {"content": "a heron"},
    "sync_recent_files": {"type": "download"},
}


def test_the_sdks_client_gets_the_stdio_tools_and_the_research_pair(vault, url):
    saved = vault.save_text("A grey heron stood in the reeds.")

    async def use(path, **mode):
        stdio = {tool.name for tool in await build_server(Tools(vault, local_grant)).list_tools()}
        headers = {"Authorization": f"Bearer {KEY}"}
        async with (
            httpx2.AsyncClient(headers=headers, trust_env=False, timeout=60) as http,
            Client(streamable_http_client(url + path, http_client=http), **mode) as client,
        ):
            assert {t.name for t in (await client.list_tools()).tools} == stdio | {
                "search",
                "fetch",
            }
            found = await client.call_tool("search_vault", {"query": "heron"})
            assert f"[ID: {saved.id}]" in found.content[0].text
            return client.protocol_version

    assert asyncio.run(use("/mcp")) > asyncio.run(use("/api/mcp", mode="legacy"))


def test_replies_are_json_and_there_is_no_session(http):
    reply = rpc(http, KEY)
    assert reply.headers["content-type"] == "application/json"
    assert "mcp-session-id" not in reply.headers
    assert http.get("/mcp", headers={"Authorization": f"Bearer {KEY}"}).status_code == 405


def test_a_malformed_message_is_refused(http):
    headers = {"Authorization": f"Bearer {KEY}", "Content-Type": "application/json"}
    for version in ("2025-11-25", "2026-07-28", "tomorrow"):
        for body in (b"{", b"[]", b"\xff\xfe", b"[" * 50_000, b'{"jsonrpc": "2.0"}'):
            sent = headers | {"MCP-Protocol-Version": version}
            assert http.post("/mcp", content=body, headers=sent).status_code == 400


def test_without_a_good_key_the_reply_says_where_to_sign_in(http, url, vault):
    revoked = keys.create_key(vault, "old")
    keys.revoke_key(vault, "old")
    for path in ("/mcp", "/api/mcp"):
        for token in (None, "wrong", revoked):
            reply = rpc(http, token, path=path)
            assert reply.status_code == 401
            metadata = f"/.well-known/oauth-protected-resource{path}"
            assert f'resource_metadata="{url}{metadata}"' in reply.headers["www-authenticate"]
        assert http.get(metadata).json()["resource"] == url + path


def test_every_tool_holds_to_the_keys_scopes(http, vault):
    reader = keys.create_key(vault, "reader")
    changer = keys.create_key(vault, "changer", ["write", "delete"])
    for tool in rpc(http, reader).json()["result"]["tools"]:
        key = changer if tool["annotations"]["readOnlyHint"] else reader
        result = call(http, key, tool["name"], **ARGUMENTS.get(tool["name"], {}))
        assert result["isError"], tool["name"]
        assert "does not have the" in result["content"][0]["text"], tool["name"]


def test_only_the_main_key_has_no_rate_limit(http, vault, monkeypatch):
    monkeypatch.setattr(guards, "REQUESTS_A_MINUTE", 2)
    key = keys.create_key(vault, "busy")
    assert [rpc(http, key).status_code for _ in range(3)] == [200, 200, 429]
    assert [rpc(http, KEY).status_code for _ in range(3)] == [200, 200, 200]


def test_a_keys_limit_counts_mcp_and_the_routes_together(http, vault, monkeypatch):
    monkeypatch.setattr(guards, "REQUESTS_A_MINUTE", 2)
    key = keys.create_key(vault, "busy")
    health = http.get("/health", headers={"Authorization": f"Bearer {key}"})
    replies = [health, rpc(http, key), rpc(http, key)]
    assert [reply.status_code for reply in replies] == [200, 200, 429]


def test_search_and_fetch_have_the_shapes_of_research_mode(http, url, vault):
    note = vault.save_text("A grey heron stood in the reeds.", title="Marsh walk")
    link = vault.save_text("https://birds.example/heron", title="Heron facts")
    found = call(http, KEY, "search", query="heron")
    assert json.loads(found["content"][0]["text"]) == found["structuredContent"]
    assert {(r["id"], r["title"], r["url"]) for r in found["structuredContent"]["results"]} == {
        (note.id, "Marsh walk", f"{url}/assets?id={note.id}"),
        (link.id, "Heron facts", "https://birds.example/heron"),
    }
    fetched = call(http, KEY, "fetch", id=note.id)
    assert json.loads(fetched["content"][0]["text"]) == fetched["structuredContent"]
    assert fetched["structuredContent"]["text"] == "A grey heron stood in the reeds."
    assert "truncated" not in fetched["structuredContent"]["metadata"]
    assert call(http, KEY, "search", query="walrus")["structuredContent"] == {"results": []}
    assert "No item has that id" in call(http, KEY, "fetch", id="none")["content"][0]["text"]


def test_fetch_says_where_a_long_item_goes_on(http, vault):
    saved = vault.save_text("The heron waits by the water. " * 1000)
    document = call(http, KEY, "fetch", id=saved.id)["structuredContent"]
    assert f"offset={len(document['text'])}" in document["metadata"]["truncated"]
