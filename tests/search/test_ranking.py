import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memex.errors import InvalidInput, TooLarge
from tests.support.records import ids, item, put

FILLER = "Some ordinary sentence goes on about nothing much at all. "


@pytest.mark.parametrize(
    ("query", "exact", "near"),
    [
        ("C++", "notes on C++ templates", "C and c and more C"),
        ("C#", "written in C# lately", "C C C C++"),
        ("src/lib/i18n.ts", "see src/lib/i18n.ts", "src lib i18n ts, i18n lib src/lib/i18n.js"),
        ("DEC-0054", "decided in DEC-0054", "DEC 0054 dec 0054 DEC-0055"),
        ("DEC-0054", "decided in DEC-0054", "0054 DEC"),
        ("192.168.1.20", "printer at 192.168.1.20", "192.168.20.1 192.168.1.2 192.168.1.200"),
        ("ana@example.com", "write to ana@example.com", "ana example com, ana at example.com"),
        ('"red apple pie"', "a red apple pie", "apple pie red apple red pie"),
        ('"to be or not to be"', "to be, or not to be", "not to be or to be"),
        ("where is the printer 10.0.0.7", "box 10.0.0.7", "printer printer 10.0.0.8 7"),
    ],
)
def test_exact_strings_rank_first(vault, query, exact, near):
    put(vault, item("exact", FILLER * 8 + exact, "screenshot"), item("near", near, days_ago=0))
    hits = vault.search(query).hits
    assert hits[0].item.id == "exact"
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("UserById", "call getUserById first"),
        ("UserBy", "call getUserByIdAsync first"),
        ("user", "call getUserById first"),
        ("getuserbyid", "call getUserById first"),
        ("get_user_by_id", "call getUserById first"),
        ("6050", "an MPU6050 board"),
        ("MPU6050", "an MPU-6050 board"),
        ("Bahnhof", "am Hauptbahnhof"),
        ("Dampf", "die Donaudampfschifffahrt"),
        ("notebook", "a note book"),
        ("kuber", "Kubernetes operators"),
        ("ku", "Kubernetes operators"),
    ],
)
def test_parts_match(vault, query, text):
    put(vault, wanted=text, other="something else entirely")
    assert ids(vault, query) == ["wanted"]


def test_every_field_is_searched_and_the_title_counts_most(vault):
    put(
        vault,
        item("title", "some words here", title="Herons"),
        item("body", "some herons here", title="Birds"),
        item("summary", "other words", summary="about egrets"),
        item("url", "A page", "history", sourceUrl="https://example.org/wiki/Atenci%C3%B3n-plena"),
        item("file", "text", "download", title="Report", filePath="/somewhere/q3_budget.xlsx"),
    )
    assert ids(vault, "herons") == ["title", "body"]
    assert [ids(vault, word) for word in ("egret", "atención", "budget")] == [
        ["summary"],
        ["url"],
        ["file"],
    ]


def test_words_close_together_beat_words_far_apart(vault):
    put(vault, near=f"{FILLER} panel of solar {FILLER}", far=f"panel of {FILLER} {FILLER} solar")
    assert ids(vault, "solar panel") == ["near", "far"]


def test_boosts_reorder_matches_and_never_make_one(vault):
    put(
        vault,
        item("new", "tide tables one", days_ago=1),
        item("old", "tide tables two"),
        item("visited", "tide tables six", "history"),
        item("unrelated", "the very newest thing", days_ago=0),
    )
    assert ids(vault, "tide") == ["new", "old", "visited"]


@pytest.mark.parametrize("typo", ["kubernetse", "kuberntes", "cubernetes", "kubarnates"])
def test_a_typo_is_corrected_and_the_reply_says_so(vault, typo):
    put(vault, k="Kubernetes operators")
    result = vault.search(typo)
    assert [hit.item.id for hit in result.hits] == ["k"]
    assert result.corrections == {typo: "kubernetes"}


def test_a_known_word_or_a_number_is_never_corrected(vault):
    put(vault, form="the form", farm="the farm", order="order 48211")
    assert ids(vault, "form") == ["form"]
    assert ids(vault, "48212") == []


@pytest.mark.parametrize("query", ["xqzvkw", "what was that article about zzqxjv?", "xq7zt9", "?!"])
def test_nonsense_returns_nothing(vault, query):
    put(vault, item("a", "that was an article about 7 or 9 things", "download", days_ago=0))
    assert ids(vault, query) == []


@pytest.mark.parametrize("clip", ["ok then", "it is what it is", "->", "meeting notes yesterday"])
def test_a_clips_whole_text_finds_that_clip(vault, clip):
    put(vault, item("clip", clip + "\n", "clipboard"), item("n", f"{clip} " * 5, days_ago=1))
    assert ids(vault, clip)[0] == "clip"


def test_a_long_document_is_one_hit_with_the_right_page(vault):
    pages = [f"{FILLER * 20} glacier\n" for _ in range(300)]
    pages[211] += "The glacier retreated past the moraine.\n"
    offsets = [sum(map(len, pages[:number])) for number in range(300)]
    marks = [{"offset": offset, "page": number} for number, offset in enumerate(offsets, 1)]
    put(vault, item("book", "".join(pages), "download", marks=marks), short="a glacier walk")
    assert sorted(ids(vault, "glacier")) == ["book", "short"]
    passage = vault.search("glacier moraine").hits[0].passages[0]
    assert passage.page == 212
    assert "".join(pages)[passage.offset :].startswith(passage.text)
    assert vault.find_in("book", "moraine")[1][0].page == 212


def test_a_recordings_hit_has_its_moment(vault):
    lines = [f"línea número {n} of the talk\n" for n in range(200)]
    lines[133] = "and here we meet the axolotl\n"
    marks = [{"offset": sum(map(len, lines[:n])), "seconds": 5 * n} for n in range(200)]
    put(vault, item("talk", "".join(lines), "download", subtype="video", marks=marks))
    (passage,) = vault.search("axolotl").hits[0].passages
    assert (passage.seconds, "axolotl" in passage.text) == (665, True)


def test_words_in_different_passages_count_together(vault):
    both = f"walrus {FILLER * 100} harpsichord"
    put(vault, both=both, one=f"walrus {FILLER * 100}", two=f"{FILLER * 100} harpsichord")
    assert ids(vault, "walrus harpsichord")[0] == "both"


def test_pages_neither_repeat_nor_skip(vault):
    put(vault, *(item(f"n{n}", f"lantern {'word ' * (n % 17)}", days_ago=n) for n in range(130)))
    paged = [i for start in range(0, 130, 5) for i in ids(vault, "lantern", offset=start)]
    assert len(paged) == len(set(paged)) == 130


@pytest.mark.parametrize("query", ['"', "NOT", "a AND", "(", "*", "col:x", "NEAR(a", "\0", "_note"])
def test_query_syntax_is_only_text(vault, query):
    put(vault, n="harbour")
    assert ids(vault, f"{query} harbour") == ["n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], deadline=None)
@given(st.text(st.characters(), min_size=1).filter(str.strip))
def test_any_text_can_be_searched_for(vault, query):
    put(vault, n="harbour")
    assert "n" in ids(vault, f"harbour {query}")


def test_an_empty_or_endless_query_is_refused(vault):
    with pytest.raises(InvalidInput, match="empty"):
        vault.search("  ")
    with pytest.raises(TooLarge, match="100,000"):
        vault.search("word " * 30_000)


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("what did I just copy?", "new clip"),
        ("¿qué acabo de copiar?", "new clip"),
        ("my latest screenshot", "new shot"),
        ("what websites did I visit today", "page"),
        ("the spreadsheet I downloaded", "sheet"),
        ("last pages", "book"),
        ("my download about the last visit", "book"),
        ("the pages", "book"),
    ],
)
def test_a_question_that_asks_for_a_list_is_not_led_by_its_wording(vault, question, expected):
    wording = "just the last and latest pages, websites to visit and copy; acabo de copiar"
    put(
        vault,
        item("book", wording, "download", days_ago=1),
        item("sheet", "a,b", "download", days_ago=9, subtype="table"),
        item("old clip", "oars", "clipboard", days_ago=3),
        item("new clip", "sails", "clipboard", days_ago=2),
        item("old shot", "my screenshot", "screenshot", days_ago=3),
        item("new shot", "tides", "screenshot", days_ago=2),
        item("page", "Herons", "history", days_ago=0, sourceUrl="https://birds.example/"),
    )
    assert ids(vault, question)[0] == expected


def test_an_everyday_word_is_not_taken_for_a_typo(vault):
    put(vault, note="better to rest")
    assert ids(vault, "flat rent") == ids(vault, "grandma letter") == []
    assert ids(vault, "rent") == []
    assert ids(vault, "grandma bettre") == ["note"]
