import json
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from memex.http import openapi
from tests.http.helpers import keep
from tests.support.needs import chromium
from tests.support.program import KEY


def nodes(value):
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from nodes(child)


def test_the_checked_in_document_is_current():
    checked_in = json.loads((Path(__file__).parents[2] / "openapi.json").read_text())
    assert checked_in == openapi.document(), "python -m memex.http.openapi > openapi.json"


def test_it_is_within_the_limits_of_gpt_actions():
    document = openapi.document()
    operations = [each for path in document["paths"].values() for each in path.values()]
    names = {operation["operationId"] for operation in operations}
    assert len(names) == len(operations) <= 30
    assert {"searchVault", "getRecentAssets", "ingestAsset"} <= names
    for node in nodes(document):
        assert all(len(node.get(name, "")) <= 300 for name in ("summary", "description"))
        assert node.get("type") != "object" or "properties" in node
        assert node.get("in") != "header"


def test_its_server_is_the_public_address(start):
    def server(api, **headers):
        return api.get("/openapi.json", headers=headers).json()["servers"][0]["url"]

    api = start()
    assert server(api) == str(api.base_url).rstrip("/")
    assert server(api, Host="a.trycloudflare.com") == "https://a.trycloudflare.com"
    assert server(start(public_url="https://me.example.org")) == "https://me.example.org"


def test_schemathesis_finds_no_crash_and_no_reply_outside_the_schema(api, vault, tmp_path):
    for type in ("note", "clipboard", "screenshot"):
        keep(vault, type, f"0 a {type} about a ferry")
    checks = "not_a_server_error,status_code_conformance,content_type_conformance"
    command = [
        *(sys.executable, "-c", "from schemathesis.cli import schemathesis as main; main()"),
        *("run", str(api.base_url.join("/openapi.json")), "--seed=1", "--max-examples=20"),
        *("--phases=examples,coverage,fuzzing", "--generation-database=none"),
        f"--checks={checks},response_schema_conformance",
        f"--header=Authorization: Bearer {KEY}",
        "--suppress-health-check=all",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr


def test_swagger_ui_works_offline_and_its_examples_find_what_they_save(start):
    url = str(start(public_url="https://me.example.org").base_url).rstrip("/")
    browser = chromium()
    outside, errors = [], []
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page()
        page.route(
            lambda address: not address.startswith(url),
            lambda route: (outside.append(route.request.url), route.abort()),
        )
        page.on("console", lambda line: line.type == "error" and errors.append(line.text))
        page.goto(f"{url}/docs")
        page.get_by_role("button", name="Authorize", exact=True).click()
        page.locator(".modal-ux input").fill(KEY)
        page.locator(".modal-ux button.authorize").click()
        page.locator(".modal-ux .close-modal").click()
        for name, reply in {
            "ingestAsset": "Saved",
            "searchVault": "at noon",
            "searchVaultByUrl": "at noon",
        }.items():
            operation = page.locator(f"#operations-default-{name}")
            operation.locator(".opblock-summary-control").dispatch_event("click")
            operation.locator(".try-out__btn").dispatch_event("click")
            operation.locator(".execute").dispatch_event("click")
            expect(operation.locator(".live-responses-table")).to_contain_text(reply, timeout=60e3)
            operation.locator(".opblock-summary-control").dispatch_event("click")
    assert (outside, errors) == ([], [])


def test_no_example_narrows_a_request():
    for node in nodes(openapi.document()["paths"]):
        if node.get("in") == "query" and not node["required"]:
            assert "examples" not in node["schema"]
        if node.get("type") == "object":
            assert node["examples"][0].keys() <= {"query", "content"}
