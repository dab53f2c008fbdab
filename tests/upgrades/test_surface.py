import re
from pathlib import Path

import pytest

from tests.upgrades.surface import promised, surface

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def today():
    return surface()


def test_nothing_that_was_promised_is_gone(today):
    relaxed = {f"{line} (required)" for line in today}
    assert promised() - today - relaxed == set()


def test_no_existing_call_has_a_new_required_argument(today):
    old = promised()
    new = {line for line in today - old if line.endswith("(required)")}
    assert {line for line in new if line.partition(" : ")[0] in old} == set()


def test_what_is_new_is_recorded(today):
    assert today - promised() == set(), "run `python -m tests.upgrades.surface`"


def test_the_reference_names_every_command_option_setting_tool_and_route(today):
    rows = (ROOT / "docs/reference.md").read_text().splitlines()
    rows += (ROOT / "docs/http.md").read_text().splitlines()
    missing = []
    for line in today:
        kind, name, argument = re.fullmatch(r"(\w+) (.*?)(?: : (\S+).*)?", line).groups("")
        name = name.removeprefix("memex").strip()
        if kind in ("command", "setting", "tool", "route") and name:
            is_checked = (kind == "tool" or argument.startswith("--")) and argument != "--json"
            wanted = argument if is_checked else ""
            if not any(f"`{name}" in row and wanted in row for row in rows):
                missing.append(line)
    assert sorted(missing) == []
