import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex import clock
from memex.auth import keys
from memex.errors import InvalidInput
from tests.http.helpers import bearer
from tests.support.program import files_holding

URL = "https://calm-sea.trycloudflare.com"


def test_the_imported_shortcut_saves_and_can_do_nothing_else(api, memex):
    setup = memex.json("phone", "--url", URL + "/")
    path = setup["setupUrl"].removeprefix(URL)
    del api.headers["Authorization"]
    assert api.head(path).status_code == 405
    file = api.get(path).json()
    assert api.get(path).status_code == 404

    text, _ = file["categories"][0]["shortcuts"]
    (variable,) = file["variables"]
    assert (text["url"], variable["isShareText"]) == (f"{URL}/ingest", True)
    body = text["bodyContent"].replace("{{" + variable["id"] + "}}", 'She said "hi"\nand left')
    api.headers.update(bearer(text["authToken"]) | {"Content-Type": text["contentType"]})
    assert api.post("/ingest", content=body).json()["ok"]
    assert api.get("/recent").status_code == 403
    (item,) = memex.found("left")
    assert (item["content"], item["seen"][0]["origin"]) == ('She said "hi"\nand left', "phone")
    for secret in (text["authToken"], path.rpartition("/")[2]):
        assert files_holding(memex.data_dir, secret) == []


def test_a_code_is_redeemed_once_and_then_replaces_the_old_key(vault):
    old = keys.create_key(vault, "phone", ["write"])
    code = keys.offer_pickup(vault, "phone", URL)
    assert keys.authenticate(vault, old)
    with ThreadPoolExecutor(8) as pool:
        (pickup,) = filter(None, pool.map(lambda _: keys.redeem_pickup(vault, code), range(8)))
    assert keys.authenticate(vault, pickup.token) and not keys.authenticate(vault, old)


def test_a_code_ends_with_time_or_with_its_key(vault, monkeypatch):
    revoked, late = (keys.offer_pickup(vault, name, URL) for name in ("a", "b"))
    keys.revoke_key(vault, "a")
    assert keys.redeem_pickup(vault, revoked) is None
    later = clock.now() + keys.PICKUP_MINUTES * clock.MINUTE
    monkeypatch.setattr(clock, "now", lambda: later)
    assert keys.redeem_pickup(vault, late) is None


def test_a_key_that_can_read_is_never_handed_to_a_phone(vault):
    keys.create_key(vault, "phone")
    with pytest.raises(InvalidInput, match="not write-only"):
        keys.offer_pickup(vault, "phone", URL)


def test_the_code_on_screen_holds_the_tunnels_address(memex, vault):
    cv2, numpy = pytest.importorskip("cv2"), pytest.importorskip("numpy")
    assert "memex tunnel" in memex.run("phone", status=1).stderr
    (memex.data_dir / "tunnel.json").write_text(json.dumps({"url": URL, "pid": os.getpid()}))
    done = memex.run("phone")
    lines = [line for line in done.stdout.splitlines() if line.startswith("█")]
    rows = [[255 * (c in lit) for c in line] for line in lines for lit in ("█▀", "█▄")]
    picture = numpy.array(rows, "uint8").repeat(8, 0).repeat(8, 1)
    decoded = cv2.QRCodeDetectorAruco().detectAndDecode(picture)[0]
    assert decoded == re.search(rf"{URL}/phone/\S+", done.stdout)[0]
    assert "Get Contents of URL" in done.stdout and "not running" in done.stderr


def test_ios_gets_its_own_key_and_an_unknown_host_is_pointed_out(memex, vault):
    setup = memex.json("phone", "--ios", "--url", "https://me.example.org")
    assert keys.authenticate(vault, setup["key"]).scopes == {"write"}
    assert any("OMNICONTEXT_ALLOWED_HOSTS" in warning for warning in setup["warnings"])
    assert "https://" in memex.run("phone", "--url", "me.example.org", status=1).stderr
