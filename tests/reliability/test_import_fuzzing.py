"""Whatever a file holds, importing it reports or refuses, and leaves a vault that works."""

import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from memex.errors import InvalidInput, SourceError
from memex.model import STATUSES, SUBTYPES, TYPES, VIAS
from memex.store import integrity

fuzzed = settings(
    max_examples=100,
    deadline=None,
    derandomize=True,
    database=None,
    suppress_health_check=list(HealthCheck),
)
texts = st.text(st.characters(exclude_categories=()), max_size=12) | st.sampled_from(
    [
        "herons",
        "note-1",
        "phone-1",
        "https://birds.example/a",
        "http://[",
        "/a/b.pdf",
        "\0",
        "\ud800",
    ]
)
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2),
    max_leaves=3,
)
times = st.datetimes().map(lambda moment: f"{moment.isoformat()}Z") | st.sampled_from(
    ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "1970-01-01T00:00:00Z"]
)
METADATA = ("title", "sourceUrl", "sha256", "noteId", "words", "mimeType", "author", "folder")
FIELDS = ("id", "summary", "filePath", "reason")
sightings = st.fixed_dictionaries(
    {"at": times, "via": st.sampled_from(VIAS)}, optional={"origin": texts}
)
marks = st.fixed_dictionaries({"offset": st.integers(0, 20), "page": st.integers(0, 3)})
items = st.fixed_dictionaries(
    {
        "type": st.sampled_from(TYPES),
        "content": texts,
        "metadata": st.fixed_dictionaries(
            {"createdAt": times},
            optional=dict.fromkeys(METADATA, texts)
            | {"aliases": st.lists(texts, max_size=2), "localMediaPaths": anything},
        ),
    },
    optional=dict.fromkeys(FIELDS, texts)
    | {
        "subtype": st.sampled_from(SUBTYPES),
        "status": st.sampled_from(STATUSES),
        "seen": st.lists(sightings, max_size=2),
        "marks": st.lists(marks, max_size=3),
        "forced": st.booleans(),
    },
)


@st.composite
def spoiled_items(draw):
    item = draw(items)
    if draw(st.booleans()):
        part = draw(st.sampled_from([item, item["metadata"], *item.get("seen", ())]))
        part[draw(st.sampled_from([*part, "pictures"]))] = draw(anything)
    return item


@pytest.fixture
def take(vault, tmp_path):
    def take(data):
        (path := tmp_path / "fuzzed").write_bytes(data)
        return vault.owner.import_file(path, restore=True)

    return take


@fuzzed
@given(st.lists(spoiled_items(), min_size=1, max_size=3), st.booleans())
def test_any_items_go_in_or_are_reported(vault, take, offered, as_array):
    text = json.dumps(offered) if as_array else "\n".join(map(json.dumps, offered))
    report = take(text.encode())
    counts = report.counts
    assert counts.added + counts.updated + counts.skipped + report.known + report.failed == len(
        offered
    )
    assert not integrity.problems(vault.database)
    assert not take("\n".join(vault.owner.export()).encode()).failed
    vault.search("herons")
    vault.owner.purge()


@fuzzed
@given(
    st.sampled_from([b"", b"[{", b"\xff\xfe", b"\xef\xbb\xbf", b"\0\0\xfe\xff", b'{"type":']),
    st.binary(max_size=60),
)
@example(b"SQLite format 3\0", bytes(200))
@example(b"[{", b'"a":[' * 100_000)
def test_any_bytes_are_reported_or_refused(vault, take, start, rest):
    with suppress(InvalidInput, SourceError):
        take(start + rest)
    assert not vault.stats()["total"]
