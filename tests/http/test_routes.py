import base64
import json
from datetime import date, timedelta
from pathlib import Path

import pytest

from memex.errors import VaultError
from memex.http.routes import ROUTES
from tests.http.helpers import keep, raw
from tests.support.documents import draw_text, encoded, pdf_bytes
from tests.support.needs import eventually
from tests.support.program import KEY, files_holding


def ids(reply):
    body = reply.json()
    return [item["id"] for item in body.get("assets") or [r["asset"] for r in body["results"]]]


@pytest.mark.parametrize("prefix", ["", "/api"])
def test_save_find_read_and_delete(api, prefix):
    item = api.post(f"{prefix}/ingest", content="The ferry leaves at noon").json()["id"]
    assert ids(api.get(f"{prefix}/search?q=ferry")) == ids(api.get(f"{prefix}/recent/")) == [item]
    part = api.get(f"{prefix}/assets", params={"id": item, "offset": 4, "length": 5}).json()
    assert (part["asset"]["content"], part["asset"]["type"]) == ("ferry", "clipboard")
    assert api.get(f"{prefix}/timeline").json()["sessions"][0]["counts"] == {"shared": 1}
    assert api.get(f"{prefix}/stats").json()["byType"]["clipboard"] == 1
    assert api.get(f"{prefix}/status").json()["total"] == 1
    assert api.get(f"{prefix}/health").json()["status"] == "ok"
    assert api.delete(f"{prefix}/assets?id={item}").json()["deleted"] == 1
    assert api.get(f"{prefix}/assets?id={item}").status_code == 404


def test_every_way_of_asking(api, vault):
    item = keep(vault, "note", "東京 ferry")
    for request in (
        {"json": {"query": "ferry", "limit": "3", "type": "note", "when": None}},
        {"content": '{"query": "ferry", "limit": 2.0}'},
        {"content": '{"query": "ferry \\ud800"}', "headers": {"Content-Type": "text/plain"}},
        {"content": "東京"},
        {"content": "ferry", "headers": {"Content-Type": "application/x-www-form-urlencoded"}},
        {"data": {"q": "東京", "limit": "1"}},
        {"params": {"q": "ferry"}, "json": {}},
    ):
        assert ids(api.post("/search", **request)) == [item], request
    typed = f"GET /search?q=東京 HTTP/1.1\r\nHost: localhost\r\nAuthorization: bearer {KEY}\r\n\r\n"
    assert raw(api, typed.encode())[1]["results"][0]["asset"]["id"] == item


def test_filters_and_pages(api, vault):
    old, new = keep(vault, "note", "old ferry", days_ago=9), keep(vault, "clipboard", "new ferry")
    cut = date.today() - timedelta(days=4)
    assert ids(api.get("/search?q=ferry&kind=note")) == [old]
    assert ids(api.get(f"/search?q=ferry&endDate={cut}")) == [old]
    assert ids(api.get(f"/search?q=ferry&startDate={cut}&limit={10**25}")) == [new]
    assert ids(api.get("/recent?limit=1&offset=1&type=")) == [old]
    assert api.get(f"/assets?id={old}&offset={10**25}&length={10**25}").status_code == 200


def test_bad_arguments_are_named(api):
    for path, cause in {
        "/search": "q is missing",
        "/search?q=%20": "empty",
        "/search?q=%ff": "UTF-8",
        "/search?q=a&limit=many": "limit",
        "/search?q=a&limit=0": "limit",
        "/recent?offset=-1": "offset",
        "/recent?type=fish": "Unknown type",
        "/recent?when=whenever": "when",
        "/assets": "id is missing",
        "/picture?id=a&thumbnail=maybe": "thumbnail",
    }.items():
        reply = api.get(path)
        assert (reply.status_code, cause in reply.json()["error"]) == (400, True), path
    assert "string" in api.post("/search", json={"query": ["a"]}).json()["error"]
    assert api.get("/nowhere").status_code == 404
    wrong = api.put("/assets")
    assert (wrong.status_code, wrong.headers["Allow"]) == (405, "GET, DELETE")


def test_a_screenshot_comes_with_working_addresses(api, vault, tmp_path):

    large, small = (encoded(draw_text([word])) for word in ("large", "small"))
    pair = {"preview": large, "thumbnail": small}
    item = {
        "type": "screenshot",
        "content": "a chart",
        "metadata": {"createdAt": "2026-01-01T10:00:00Z"},
        "pictures": [{name: base64.b64encode(data).decode() for name, data in pair.items()}],
    }
    (file := tmp_path / "items.jsonl").write_text(json.dumps(item))
    vault.owner.import_file(file)
    keep(vault, "note", "not a screenshot")
    (shot,) = api.get("/screenshot?after=2025-12-30").json()["assets"]
    replies = [api.get(shot[name]) for name in ("imageUrl", "thumbnailUrl")]
    assert [reply.content[:4] for reply in replies] == [b"\x89PNG"] * 2
    assert replies[0].content != replies[1].content
    assert api.get("/screenshot?before=2025-12-30").json()["assets"] == []


@pytest.mark.parametrize(
    ("error", "status"), [(VaultError("The disk is full."), 503), (KeyError("ferry"), 500)]
)
def test_a_failed_save_is_not_reported_as_saved(api, vault, monkeypatch, caplog, error, status):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr(vault.gate, "admit", fail)
    reply = api.post("/ingest", content="ferry")
    assert (reply.status_code, reply.json()["ok"]) == (status, False)
    assert "ferry" not in reply.text + caplog.text


def test_the_daemon_reads_an_upload_logs_no_query_and_stops(memex):
    with memex.daemon() as daemon:
        assert daemon.request("/ingest", pdf_bytes(["The lighthouse keeper"]))[1]["ok"]
        eventually(lambda: daemon.request("/search?q=lighthouse")[1]["results"])
        daemon.request("/search?q=zanzibar")
        assert daemon.stop() == 0
    assert files_holding(memex.data_dir, "zanzibar") == []


def test_every_route_is_in_the_manual():
    manual = (Path(__file__).parents[2] / "docs/http.md").read_text()
    assert [route.path for route in ROUTES if f"`{route.method} {route.path}`" not in manual] == []
