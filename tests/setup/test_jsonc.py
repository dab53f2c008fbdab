import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memex.desktop.assistants import jsonc

NAMES = st.sampled_from(["a", "b", "//", '"}', "é,]"])
VALUES = st.recursive(
    st.none() | st.integers() | NAMES,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=8,
)
GAPS = st.sampled_from(["", " ", "\n  ", "\r\n\t", ' /* NOTE, "}*/ ', ' // NOTE "},\n'])


def untidy(value, draw):
    def gap():
        return draw(GAPS)

    if not isinstance(value, dict):
        return json.dumps(value)
    members = [
        f"{gap()}{json.dumps(k)}{gap()}:{gap()}{untidy(v, draw)}{gap()}" for k, v in value.items()
    ]
    comma = "," if members and draw(st.booleans()) else ""
    return "{" + ",".join(members) + comma + gap() + "}"


@given(st.dictionaries(NAMES, VALUES, max_size=3), st.data())
@settings(max_examples=60, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck))
def test_any_layout_takes_an_edit_and_keeps_its_comments(servers, data):
    document = {"servers": servers, "other": 1}
    text = data.draw(GAPS) + untidy(document, data.draw) + data.draw(GAPS)
    assert jsonc.parse(text) == document
    added = jsonc.put(text, ["servers", "new"], {"x": [1]})
    assert jsonc.parse(added) == document | {"servers": servers | {"new": {"x": [1]}}}
    assert added.count("NOTE") == text.count("NOTE")
    for name in [*servers, "new"]:
        left = {k: v for k, v in jsonc.parse(added)["servers"].items() if k != name}
        assert jsonc.parse(jsonc.remove(added, ["servers", name]))["servers"] == left


@pytest.mark.parametrize(
    "text", ["{", '{"a" 1}', "{,}", '{"a": 1,,}', "{} {}", "/* open", "{'a': 1}"]
)
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError):
        jsonc.parse(text)


def test_a_repeated_name_is_removed_everywhere():
    assert jsonc.parse(jsonc.remove('{"a": 1, "b": 2, "a": 3}', ["a"])) == {"b": 2}
