import os
import sys

import pytest

from memex.settings import SETTING_NAMES, load_settings
from memex.vault import Vault
from tests.support.encryption import start_encrypted
from tests.support.keyring import keyring  # noqa: F401
from tests.support.program import Memex

_LEADING_OUTSIDE = (*SETTING_NAMES, "CLAUDE_CONFIG_DIR", "CODEX_HOME", "DBUS_SESSION_BUS_ADDRESS")


def pytest_configure():
    # Fixtures that outlive a test start before `home`, and must not find the user's keychain.
    os.environ["DBUS_SESSION_BUS_ADDRESS"] = "disabled:"


def pytest_runtest_setup(item):
    if item.get_closest_marker("macos") and sys.platform != "darwin":
        pytest.skip("needs the real macOS frameworks")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Every test gets an empty home folder, no display and none of the user's settings."""
    folder = tmp_path_factory.mktemp("home")
    for name in list(os.environ):
        if name in _LEADING_OUTSIDE or name.startswith("XDG_") or name.endswith("DISPLAY"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(folder))
    return folder


@pytest.fixture
def memex(tmp_path):
    if os.environ.get("MEMEX_TESTS_ENCRYPTED"):
        return Memex(tmp_path / "data", OMNICONTEXT_KEY_COMMAND=start_encrypted(tmp_path / "data"))
    return Memex(tmp_path / "data")


@pytest.fixture
def vault(memex):
    """The same data folder as the `memex` fixture's, opened in this process."""
    with Vault.open(load_settings(memex.environment())) as opened:
        yield opened
