import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import memex
from tests.upgrades.python_api import breaks, record

HERE = Path(__file__).parent
RELEASED = """
import enum
from dataclasses import dataclass
from os import sep as sep
from typing import NamedTuple

LIMIT = 5

def find(text, kind, limit=LIMIT, *, exact=False): ...

class Span(NamedTuple):
    start: int
    end: int

@dataclass
class Hit:
    id: str
    score: float

class Colour(enum.Enum):
    RED = 1

class Failure(Exception): ...
class Missing(Failure): ...

class Shelf:
    def __init__(self):
        self.size = 0
    def __enter__(self): ...
    def put(self, item): ...
"""


def test_the_python_api_of_the_release_still_holds():
    # In a process of its own, since the check replaces the macOS frameworks.
    command = [sys.executable, HERE / "python_api.py", "check", HERE / "python_api_c6cae01.tsv"]
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode:
        pytest.fail(done.stderr, pytrace=False)


@pytest.fixture
def breaks_after(tmp_path, monkeypatch):
    """The breaks once a small released package has had one piece of its source replaced."""

    def install(version, source):
        (package := tmp_path / version / "shop").mkdir(parents=True)
        (package / "__init__.py").write_text(source)
        monkeypatch.syspath_prepend(package.parent)
        sys.modules.pop("shop", None)

    def change(old, new):
        assert RELEASED.count(old) == 1
        install("released", RELEASED)
        lines = record("shop")
        install("today", RELEASED.replace(old, new))
        return breaks(lines)

    yield change
    sys.modules.pop("shop", None)


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("def find", "def search", "find: is gone"),
        ("sep as sep", "name", "sep: is gone"),
        ("RED", "BLUE", "Colour.RED: is gone"),
        ("self.size", "self._size", "Shelf.size: is gone"),
        ("__enter__", "enter", "Shelf.__enter__: is gone"),
        ("text, kind", "kind, text", "find: `text` moved from position 1 to 2"),
        ("kind, limit", "kind, page=1, limit", "find: `limit` moved from position 3 to 4"),
        ("LIMIT = 5", "LIMIT = 6", "find: the default of `limit` was 5 and is 6"),
        ("limit=LIMIT, *", "*, limit=LIMIT", "find: `limit` can no longer be passed as before"),
        ("exact=False", "exact=False, page", "find: has a new required parameter `page`"),
        ("self, item", "self, thing", "Shelf.put: lost the parameter `item`"),
        ("def put", "async def put", "Shelf.put: changed between async and not"),
        ("self.size = 0", "pass\n    def size(self): ...", "Shelf.size: was an attribute"),
        ("end: int", "end: int\n    page: int = 0", "Span: the tuple's fields were"),
        ("id: str", "rank: int\n    id: str", "Hit: the fields were"),
        ("Missing(Failure)", "Missing(Exception)", "Missing: is no longer a shop:Failure"),
    ],
)
def test_a_break_is_named(breaks_after, old, new, expected):
    found = breaks_after(old, new)
    assert any(line.startswith(f"shop:{expected}") for line in found), found


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("*, exact=False", "page=1, *, fuzzy=True, exact=False"),
        ("score: float", "score: float\n    page: int = 0"),
        ("self.size = 0", "pass\n    @property\n    def size(self): ..."),
        ("class Failure(Exception): ...", "class Error(Exception): ...\nFailure = Error"),
        ("class Shelf:", "def __getattr__(name): return {'Shelf': Rack}.get(name)\nclass Rack:"),
        ("    def put", "class Shelf(Shelf):\n    def put"),
    ],
)
def test_a_compatible_change_is_allowed(breaks_after, old, new):
    assert breaks_after(old, new) == []


def test_a_removed_module_is_named():
    assert breaks(["memex.nowhere\tmodule"]) == [
        "memex.nowhere: is gone (No module named 'memex.nowhere')"
    ]


def test_the_api_is_exported_lazily_and_documented():
    script = "import sys, memex; assert 'apsw' not in sys.modules; from memex import *; Vault, Item"
    subprocess.run([sys.executable, "-c", script], check=True)
    reference = (HERE.parents[1] / "docs/reference.md").read_text()
    assert [name for name in memex.__all__ if f"`{name}`" not in reference] == []


def test_retired_questions_go_by_an_items_fields_as_they_are_now(vault):
    from memex.ingest.merge import has_been_read

    from memex.ingest.identity import is_page

    link = vault.get(vault.save_text("https://birds.example/herons").id)
    assert (is_page(link), has_been_read(link)) == (True, False)
    assert not is_page(replace(link, type="note", url=None))
    assert has_been_read(replace(link, content="Herons nest in tall trees."))
