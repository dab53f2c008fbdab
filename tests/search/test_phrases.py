"""A phrase typed as it stands gives its own passage, offset and page."""

import json

import pytest

from memex.model import Mark, Record, Sighting
from memex.text.matches import Haystack
from tests.mcp.test_no_text import assistant_of
from tests.support.records import ids, item, put
from tests.support.vaults import admit

FILLER = "Some ordinary sentence goes on about nothing much at all. "
# Each of its words is commoner on other pages.
DECOY = "Heron, heron! By heron and weir, weir by weir, the stood heron stood. "
PAGES = [
    *[DECOY * 3 + FILLER * 4] * 5,
    f"Straße ﬁrst. {DECOY}{FILLER * 12}Then the heron stood\nby the weir. {FILLER * 3}",
    f"{FILLER * 9}At dusk a grey",
    f"egret left the weir. {FILLER * 9}",
    f"{FILLER * 9}明日は東京に\n行きます。大阪の",
    f"城を見ました。{FILLER * 9}",
]
TEXT = "\n\n".join(PAGES)


@pytest.fixture
def book(vault):
    starts = [sum(len(page) + 2 for page in PAGES[:number]) for number in range(len(PAGES))]
    marks = [Mark(start, number) for number, start in enumerate(starts, 1)]
    admit(vault, Record("note", TEXT, [Sighting(1000, "edited")], id="book", marks=marks))
    put(vault, item("decoy", "weir by heron stood egret grey left", title="Heron weir", days_ago=0))


@pytest.mark.parametrize("form", ["{}", '"{}"'])
def test_a_phrase_gives_its_place_across_lines_and_pages(vault, book, form):
    for written, page in [
        ("heron stood\nby the weir", 6),
        ("the heron stood\nby", 6),
        ("a grey\n\negret left", 7),
        ("grey\n\negret left the", 7),
        ("dusk a grey\n\negret", 7),
        ("東京に\n行きます", 9),
        ("大阪の\n\n城を見ました", 9),
    ]:
        query = form.format((" " if written.isascii() else "").join(written.split()))
        hit = vault.search(query).hits[0]
        assert hit.item.id == "book", query
        for passage in (hit.passages[0], vault.find_in("book", query)[1][0]):
            assert (passage.offset + passage.focus, passage.page) == (TEXT.index(written), page)
            assert written in passage.text
            assert TEXT.startswith(passage.text, passage.offset)


def test_the_command_and_the_assistant_give_that_place(vault, memex, book):
    query, at = "a grey egret left", TEXT.index("a grey")
    assert "page 7: " in (printed := memex.run("search", query).stdout)
    assert query in printed
    passage = json.loads(memex.run("search", query, "--json").stdout)["results"][0]["passages"][0]
    assert (passage["matchOffset"], passage["page"]) == (at, 7)
    with assistant_of(vault) as assistant:
        assert f"(page 7, offset {at})" in assistant.ask("search_vault", query=query)


def test_words_about_order_may_be_the_texts_own(vault):
    phrase = "I saw herons for the first time"
    put(
        vault,
        item("diary", f"Today {phrase}.", days_ago=1),
        item("old", "I saw herons", days_ago=9),
    )
    assert ids(vault, phrase)[0] == "diary"
    assert ids(vault, phrase, order="oldest")[0] == "old"


def test_a_request_for_a_list_is_no_quotation(vault):
    chat = item("chat", "Ask: what did I just copy? Or download this and other books.")
    put(vault, chat, item("clip", "B12", "clipboard", 0), item("file", "A lease", "download", 0))
    assert ids(vault, "what did I just copy?")[0] == "clip"
    assert ids(vault, "download this and other")[0] == "chat"


def test_places_are_those_of_the_text_as_written():
    text = "Maß ﬁnal cafe\u0301 CAFÉ cafés getUser 🌧 東京に, Grüße aus\nKöln"
    haystack = Haystack(text)
    spans = haystack.words(["mass", "final", "café", "user", "京に"])
    assert [text[a:b] for a, b in spans] == ["Maß", "ﬁnal", "cafe\u0301", "CAFÉ", "User", "京に"]
    assert [text[a:b] for a, b in haystack.in_a_row("grüsse, aus koln")] == ["Grüße aus\nKöln"]
    assert not haystack.as_typed("grüsse, aus koln")
    assert not Haystack("🌧" * 300).in_a_row("🌧" * 30 + " rain")
