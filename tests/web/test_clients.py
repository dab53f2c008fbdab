"""Letting clients in and out from the page, in real Chromium."""

from dataclasses import replace
from urllib.parse import urlsplit

import httpx2
import pytest
import segno
from playwright.sync_api import expect

from memex.auth import approvals, connections, keys
from tests.connectors.support import Assistant, call, query_of, rpc

PUBLIC = "https://memex.example"
_READ_THE_CODE = """path => {
    const size = path.ownerSVGElement.viewBox.baseVal.width;
    const places = Array.from({length: size}, (_, place) => place + 0.5);
    return places.map(y => places.map(x => Number(path.isPointInFill(new DOMPoint(x, y)))));
}"""


@pytest.fixture
def http(site):
    with httpx2.Client(base_url=site, trust_env=False, timeout=60) as client:
        yield client


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def poll(page):
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")


def test_an_assistant_is_denied_approved_listed_once_and_revoked(page, visit, vault, http):
    note = vault.save_text("A heron in the reeds.")
    page.clock.install()
    visit("Clients")
    expect(page.get_by_text("No client yet")).to_be_visible()
    stranger = Assistant(http, vault, client_name="<b>Stranger</b>").consent_page()
    assistant = Assistant(http, vault)
    consent = assistant.consent_page()
    page.clock.fast_forward(4000)
    waiting = page.get_by_role("region", name="Waiting").get_by_role("listitem")
    press(waiting.filter(has_text="<b>Stranger</b>"), "Deny")
    expect(waiting).to_have_count(1)
    assert http.get(stranger).status_code == 404

    press(waiting, "Approve…")
    dialog = page.get_by_role("dialog", name=approvals.waiting(vault)[0].reference)
    expect(dialog).to_contain_text("Access goes toassistant.example")
    dialog.get_by_label("Read").uncheck()
    press(dialog, "Show the code")
    expect(page.get_by_role("alert")).to_contain_text("at least one")
    dialog.get_by_label("Read").check()
    dialog.get_by_label("Days back").fill("7")
    press(dialog, "Show the code")
    code = dialog.locator(".code").inner_text()
    press(dialog, "Done")
    assert connections.list_connections(vault) == []
    ticket = query_of(http.post(consent, data={"code": code}).headers["location"])["code"]
    token = assistant.exchange(ticket).json()["access_token"]
    call(http, token, "search", query="heron")
    assert call(http, token, "delete_asset", id=note.id)["isError"]
    poll(page)
    connected = page.get_by_role("region", name="Connected").get_by_role("listitem")
    others = page.get_by_role("region", name="Other callers").get_by_role("listitem")
    expect(connected).to_contain_text(["Helper (OAuth)Read · the last 7 days"])
    expect(waiting.or_(others)).to_have_count(0)

    page.locator("summary").last.click()
    press(connected, "Revoke")
    press(page.get_by_role("dialog"), "Revoke")
    expect(others).to_contain_text(["Helper (OAuth) (former)No longer has access"])
    expect(connected).to_have_count(0)
    assert rpc(http, token).status_code == 401

    token = assistant.connect()["access_token"]
    poll(page)
    expect(connected).to_contain_text(["no call yet"])
    page.locator("summary").last.click()
    call(http, token, "fetch", id=note.id)
    poll(page)
    expect(connected).to_contain_text(["last call"])
    expect(page.locator("details[open]")).to_contain_text(["A heron in the reeds."])
    press(connected, "Show calls")
    expect(page.locator("summary .tag")).to_have_text(["fetch"])
    press(others, "Show calls")
    expect(page.locator("summary .tag")).to_have_text(["search"])


def test_a_phone_is_set_up_and_revoked(page, visit, vault, http, site):
    visit("Clients")
    expect(page.get_by_text("A phone needs a public address")).to_be_visible()
    vault.settings = replace(vault.settings, public_url=PUBLIC)
    poll(page)
    dialog = page.get_by_role("dialog")
    press(page, "QR code for Android")
    address = dialog.locator("code").inner_text()
    drawn = dialog.locator(".qr path").evaluate(_READ_THE_CODE)
    assert drawn == [list(row) for row in segno.make_qr(address).matrix_iter()]
    press(dialog, "Done")
    path = urlsplit(address).path
    token = http.get(path).json()["categories"][0]["shortcuts"][0]["authToken"]
    assert keys.authenticate(vault, token).scopes == {"write"}

    poll(page)
    expect(page.get_by_text("no call yet")).to_be_visible()
    page.get_by_label("The phone's name").fill("phone")
    press(page, "Key for iPhone")
    assert keys.authenticate(vault, token)
    press(dialog, "Replace")
    token = dialog.get_by_text("Bearer").inner_text().split()[-1]
    assert keys.authenticate(vault, token).scopes == {"write"}
    press(dialog, "Done")
    press(page, "Revoke")
    press(dialog, "Revoke")
    expect(page.get_by_text("No client yet")).to_be_visible()
    assert keys.authenticate(vault, token) is None

    assert page.goto(site + path).status == 404
    expect(page.get_by_role("heading")).to_have_text("This address is spent")
    assert "too old" in http.get(path).json()["error"]
