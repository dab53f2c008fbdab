import gzip
import json
import re
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memex.sources.notes.body import MAX_UNPACKED_BYTES, Malformed, render, table_rows, unpack
from tests.support.needs import shared
from tests.support.notes import body, field, pack, run

unhurried = settings(deadline=None, suppress_health_check=[HealthCheck.too_slow], database=None)
messages = st.recursive(
    st.binary(max_size=8),
    lambda inner: st.lists(
        st.builds(field, st.integers(1, 16), inner | st.integers(0, 2**64 - 1)), max_size=5
    ).map(b"".join),
    max_leaves=25,
)


def text_of(data):
    return render(unpack(data), str.upper)


def decodes_or_is_refused(data):
    with suppress(Malformed):
        assert text_of(data).encode() is not None
    with suppress(Malformed):
        assert all(any(row) for row in table_rows(unpack(data), str.upper))


def test_checklists_links_and_attachments_keep_their_places_after_emoji():
    link = "https://example.com/map"
    data = body(
        "🧑‍💻 Plan\n",
        run("Pack\nBook ", checked=True),
        run("the ", checked=True, link=link),
        run("inn\n", checked=True, link=link),
        run("Go ", checked=False),
        run("\ufffc", checked=False, attachment="#soon"),
        "\n",
        run("example.com/map", link=link),
    )
    lines = [
        "🧑‍💻 Plan",
        "[x] Pack",
        f"[x] Book the inn ({link})",
        "[ ] Go #SOON",
        "example.com/map",
    ]
    assert text_of(data) == "\n".join(lines)


@unhurried
@given(st.text(), st.lists(st.integers(0, 9)))
def test_text_survives_however_its_runs_are_cut(text, lengths):
    runs = b"".join(field(5, field(1, length)) for length in lengths)
    assert text_of(pack(field(2, text) + runs)) == text


@unhurried
@given(st.binary() | messages.map(gzip.compress) | messages.map(pack))
def test_any_bytes_decode_or_are_refused(data):
    decodes_or_is_refused(data)


@unhurried
@given(st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 255)), min_size=1, max_size=4))
def test_a_damaged_real_table_decodes_or_is_refused(damage):
    data = bytearray(gzip.decompress(shared("samples/notes/blobs/table_gzipped.bin").read_bytes()))
    for position, byte in damage:
        data[position % len(data)] = byte
    decodes_or_is_refused(gzip.compress(data))


def test_a_body_over_the_limit_is_refused():
    with pytest.raises(Malformed):
        unpack(pack(field(2, bytes(MAX_UNPACKED_BYTES))))


def test_real_blobs():
    samples = shared("samples/notes")
    for name, expected in json.loads((samples / "expected.json").read_text())["files"].items():
        if expected["type"] == "note-blob":
            text = text_of((samples / name).read_bytes())
            assert re.sub(r"\[[ x]\] | \(http\S+\)", "", text) == expected["text"]
        elif expected["type"] == "table-blob":
            rows = table_rows(unpack((samples / name).read_bytes()), str.upper)
            assert [cell for row in rows for cell in row if cell] == expected["cells_unordered"]
