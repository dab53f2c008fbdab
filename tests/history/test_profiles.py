import errno
import json
import os
import sys
from pathlib import Path

import pytest

from memex.errors import SourceError
from memex.settings import load_settings
from memex.sources.history import Profile, find_profiles, read_visits
from tests.support.history import FirefoxHistory

SUPPORT = "Library/Application Support"


def create(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


@pytest.mark.parametrize(
    ("browser", "place"),
    [
        ("Safari", "Library/Safari/History.db"),
        ("Safari", "Library/Containers/com.apple.Safari/Data/Library/Safari/Profiles/A/History.db"),
        ("Chrome", f"{SUPPORT}/Google/Chrome/Profile 2/History"),
        ("Arc", f"{SUPPORT}/Arc/User Data/Default/History"),
        ("Firefox", f"{SUPPORT}/Firefox/Profiles/a.default/places.sqlite"),
        ("Edge", ".config/microsoft-edge/Default/History"),
        ("Brave", ".var/app/com.brave.Browser/config/BraveSoftware/Brave-Browser/Default/History"),
        ("Chromium", "snap/chromium/common/chromium/Default/History"),
        ("Firefox", "snap/firefox/common/.mozilla/firefox/a.default/places.sqlite"),
        ("Firefox", ".config/mozilla/firefox/a.default/places.sqlite"),
        ("Zen", ".var/app/app.zen_browser.zen/.zen/a.default/places.sqlite"),
    ],
)
def test_a_profile_is_found(home, browser, place):
    path = create(home / place)
    assert [(p.browser, p.path) for p in find_profiles(load_settings())] == [(browser, path)]


def test_profiles_have_the_names_that_the_user_gave_them(home, tmp_path):
    chrome = create(home / ".config/google-chrome/Profile 1/History")
    create(home / ".config/google-chrome/System Profile/History")
    state = {"profile": {"info_cache": {"Profile 1": {"name": "Work"}}}}
    create(home / ".config/google-chrome/Local State", json.dumps(state))
    firefox = create(tmp_path / "elsewhere/places.sqlite")
    create(home / ".mozilla/firefox/profiles.ini", f"[Profile0]\nName=100%\nPath={firefox.parent}")
    assert find_profiles(load_settings({"OMNICONTEXT_HISTORY_FILES": str(chrome)})) == [
        Profile("Chrome", "Work", chrome),
        Profile("Firefox", "100%", firefox),
    ]


def test_the_family_of_a_named_file_is_read_from_its_schema(tmp_path):
    history = FirefoxHistory(tmp_path / "old.db")
    history.visit("https://example.com/")
    [profile] = find_profiles(load_settings({"OMNICONTEXT_HISTORY_FILES": str(history.path)}))
    [batch] = read_visits(profile, None)
    assert batch.records[0].seen[0].origin == "Firefox"


@pytest.mark.parametrize(("system", "fix"), [("darwin", "Full Disk Access"), ("linux", "read acc")])
def test_a_denied_browser_is_reported_with_its_fix(home, monkeypatch, system, fix):
    folder = create(home / "Library/Safari/History.db").parent

    def guarded(real):
        # As on macOS, stat works and opening does not. File modes would not stop root.
        def call(path, *rest):
            if Path(path).is_relative_to(folder):
                raise PermissionError(errno.EPERM, "Operation not permitted")
            return real(path, *rest)

        return call

    settings = load_settings()
    with monkeypatch.context() as patch, pytest.raises(SourceError, match=f"Safari.*{fix}"):
        patch.setattr(Path, "iterdir", guarded(Path.iterdir))
        patch.setattr(os, "open", guarded(os.open))
        patch.setattr(sys, "platform", system)
        [profile] = find_profiles(settings)
        list(read_visits(profile, None))
