import os
import sys

import pytest

from memex.settings import SETTING_NAMES


def pytest_runtest_setup(item):
    if item.get_closest_marker("macos") and sys.platform != "darwin":
        pytest.skip("needs the real macOS frameworks")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty home folder, no display and none of the user's settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name in SETTING_NAMES or name.startswith("XDG_") or name.endswith("DISPLAY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    return folder
