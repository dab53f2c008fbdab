import plistlib
import subprocess
import sys
from pathlib import Path

import pytest

from bench.holdings import cases
from memex.text.holdings import holdings_of
from memex.text.signs import phones


@pytest.fixture(autouse=True)
def _in_the_united_states(monkeypatch):
    monkeypatch.setenv("LC_ALL", "en_US.UTF-8")


@pytest.mark.parametrize(("text", "holds"), cases(held_out=False))
def test_what_a_text_holds(text, holds):
    assert holdings_of(text) == holds


@pytest.mark.parametrize(
    ("text", "holds"),
    [
        ("", set()),
        ("\ud800 \0 12", set()),
        ("\u202a+44\u00a020\u00a07946\u00a00321\u202c", {"phone"}),
        ("東京都港区芝公園４－２－８", {"address"}),
        ("ls -la\r\npwd\r\n", {"command"}),
        ("the drag is not a function of speed", set()),
    ],
)
def test_odd_texts(text, holds):
    assert holdings_of(text) == holds


def test_a_national_number_is_read_by_the_locales_region(monkeypatch):
    assert holdings_of("Marta 612 34 56 78") == set()
    monkeypatch.setenv("LC_ALL", "es_ES.UTF-8")
    assert holdings_of("Marta 612 34 56 78") == {"phone"}


@pytest.mark.parametrize("locale", ["es_ES", "en_US@rg=eszzzz"])
def test_on_a_mac_the_region_is_the_systems(monkeypatch, locale):
    path = Path.home() / "Library/Preferences/.GlobalPreferences.plist"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(plistlib.dumps({"AppleLocale": locale}, fmt=plistlib.FMT_BINARY))
    monkeypatch.delenv("LC_ALL")
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(phones, "_mac_locale", phones._mac_locale.__wrapped__)
    assert holdings_of("Marta 612 34 56 78") == {"phone"}


def test_libraries_are_loaded_only_when_a_text_needs_them():
    program = """
import sys
from memex.text.holdings import holdings_of
assert "re2" not in sys.modules
holdings_of("Room 12 on 2026-03-14 at 09:30")
assert "phonenumbers" not in sys.modules
assert holdings_of("+44 20 7946 0321") == {"phone"}
"""
    subprocess.run([sys.executable, "-c", program], check=True)
