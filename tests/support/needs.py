"""What a test needs from outside the project: missing, it skips for a user and fails in CI."""

import os
import shutil
import time
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared"


def missing(reason):
    if os.environ.get("MEMEX_TESTS_REQUIRE_ALL"):
        pytest.fail(reason)
    pytest.skip(reason)


def program(*names):
    """The path of the first of these programs that is installed."""
    found = next(filter(None, map(shutil.which, names)), None)
    return found or missing(f"{names[0]} is not installed")


def chromium():
    return program("chromium", "chromium-browser", "google-chrome")


def shared(relative):
    path = SHARED / relative
    return path if path.exists() else missing(f"../shared/{relative} is absent")


def eventually(check, seconds=30):
    """Wait for `check` to give something true. The limit is a guard, not a speed test."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return result
