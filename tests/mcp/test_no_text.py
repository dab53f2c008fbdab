"""An item without its text says so, so that nobody takes silence for a no."""

import pytest

from memex.mcp.research import Research
from memex.mcp.server import Tools, build_server, local_grant
from tests.support.mcp import connect
from tests.support.records import item, put
from tests.support.vaults import everything, visit, with_settings

PAGE, VIDEO = "https://example.com/herons", "https://youtu.be/dQw4w9WgXcQ"


def assistant_of(vault):
    server = build_server(tools := Tools(vault, local_grant))
    Research(tools, lambda call: "https://memex.test").add_to(server)
    return connect(server)


@pytest.fixture
def assistant(vault):
    with assistant_of(vault) as connected:
        yield connected


def test_a_page_without_text_is_marked_in_every_tool(assistant, vault):
    page = visit(vault, PAGE, "Herons").id
    vault.save_text("Egrets are white")
    for tool, arguments in [
        ("search_vault", {"query": "herons"}),
        ("get_recent_assets", {}),
        ("get_timeline", {}),
        ("get_asset_by_id", {"id": page}),
    ]:
        marked = [
            line for line in assistant.ask(tool, **arguments).split("\n") if "| title only" in line
        ]
        assert [page in line for line in marked] == [True], tool
    assert "title only" not in assistant.ask("search_vault", query="egrets")
    (result,) = assistant.call("search", query="herons").structured_content["results"]
    assert result["text"].startswith("(title only)")
    assert assistant.call("fetch", id=page).structured_content["metadata"]["hasText"] == "false"
    assert "search-engine queries" in assistant.client.instructions


@pytest.mark.parametrize("query", ["nesting", "herons"])
def test_asking_inside_it_says_how_to_get_its_text(assistant, vault, query):
    page = visit(vault, PAGE, "Herons").id
    reply = assistant.ask("get_asset_by_id", id=page, query=query)
    assert "text was not captured" in reply
    assert "OMNICONTEXT_FETCH_LINKS" in reply
    assert "No part" not in reply
    with with_settings(vault, fetch_links=True) as online, assistant_of(online) as other:
        assert "read_page fetches it" in other.ask("get_asset_by_id", id=page, query=query)


def test_a_partly_read_item_and_a_short_page_hide_nothing(assistant, vault):
    put(
        vault,
        item("part", "The free start", status="partial"),
        item("short", "Closed on Mondays", "history", title="Hours", sourceUrl=PAGE),
    )
    assert "Only some of its text" in assistant.ask("get_asset_by_id", id="part", query="ending")
    assert "Closed on Mondays" in assistant.ask("search_vault", query="mondays")


def test_the_commands_mark_it(memex, vault):
    page, note = visit(vault, PAGE, "Herons").id, vault.save_text("Egrets are white").id
    for command in (["search", "herons"], ["recent"], ["timeline"], ["show", page]):
        assert memex.run(*command).stdout.count("title only") == 1
    assert memex.json("show", page)["asset"]["hasText"] is False
    assert "hasText" not in memex.json("show", note)["asset"]
    memex.env["OMNICONTEXT_FETCH_LINKS"] = "1"
    assert f"`memex read {page}`" in memex.run("show", page).stdout


def test_a_visited_video_is_a_video_and_still_a_link(memex, vault):
    video = visit(vault, VIDEO, "Herons fishing").id
    post = visit(vault, "https://twitter.com/a/status/20", "Herons!").id
    page = visit(vault, "https://example.com/youtube/status", "Herons").id
    every = {video, post, page}
    for kind, wanted in {"video": {video}, "post": {post}, "link": every, "history": every}.items():
        assert {hit.item.id for hit in vault.search("herons", type=kind).hits} == wanted
        assert {found.id for found in vault.recent(type=kind).items} == wanted
    memex.run("forget", "--type", "video", "--when", "today", "--yes")
    assert {found.id for found in everything(vault)} == {post, page}
