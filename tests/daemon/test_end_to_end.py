"""The real daemon, a real clipboard, and real clients."""

import re

import pytest

from tests.support import displays
from tests.support.documents import pdf_bytes
from tests.support.mcp import over_stdio
from tests.support.needs import eventually, program
from tests.support.vaults import TOKEN, found, traces


def is_watching(vault, name):
    return any(s["name"] == name and s["state"] == "ok" for s in vault.status()["sources"])


@pytest.mark.parametrize(("desktop", "mode"), [(displays.xvfb, "auto"), (displays.sway, "legacy")])
def test_a_copy_and_a_download_are_found_by_an_assistant(memex, vault, home, desktop, mode):
    program("xclip" if desktop is displays.xvfb else "wl-copy")
    (downloads := home / "Downloads").mkdir()
    with desktop() as display:
        memex.env |= display.env
        display.copy_text("Copied before the start: quarrelsome")
        with memex.daemon() as daemon, over_stdio(memex, mode) as assistant:
            eventually(lambda: is_watching(vault, "Clipboard"))
            (downloads / "wombatry.pdf").write_bytes(pdf_bytes(["Cover", "Herons nest in trees"]))
            display.copy_text(TOKEN)
            eventually(lambda: sum(vault.stats()["skipped"].values()) == 1)
            display.copy_concealed("Concealed: quarrelsome")
            eventually(lambda: vault.stats()["skipped"].get("concealed"))
            display.copy_text("The zanzibarite is in 東京")
            eventually(lambda: found(vault, "zanzibarite") and found(vault, "herons"))

            assert "page 2" in assistant.ask("search_vault", query="where do herons nest?")
            reply = assistant.ask("search_vault", query="東京", type="clipboard")
            (clip,) = re.findall(r"\[ID: (\w+)\]", reply)
            status, answer = daemon.request("/search?q=zanzibarite")
            assert (status, answer["results"][0]["asset"]["id"]) == (200, clip)
            status, answer = daemon.request("/api/search", {"query": "herons"})
            assert answer["results"][0]["asset"]["metadata"]["title"] == "wombatry.pdf"

            assistant.ask("delete_asset", id=clip)
            for text in ("zanzibarite", "quarrelsome", TOKEN[4:]):
                assert not traces(vault, text)
            for path in (memex.data_dir, *memex.data_dir.rglob("*")):
                assert path.stat().st_mode & 0o777 == (0o700 if path.is_dir() else 0o600), path

    log = (memex.data_dir / "daemon.log").read_text()
    assert (log.count("clipboard: added"), log.count("download: added")) == (1, 1)
    assert not re.search("wombatry|herons", log, re.IGNORECASE)
