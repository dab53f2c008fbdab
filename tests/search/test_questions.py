"""Filters, order, and the same things said in a sentence."""

import pytest

from memex import clock
from memex.errors import InvalidInput
from memex.model import Record, Sighting
from tests.support.records import ids, item, put
from tests.support.vaults import admit, ago, copy, note, visit


@pytest.fixture
def names(vault):
    """By id, a short name for each item of a small week."""
    shared = Record("clipboard", "Buy saffron", [Sighting(ago(days=1), "shared", "iPhone")])
    made = {
        "pull": visit(vault, "https://github.com/acme/api/pull/7", "Retry uploads", ago(days=3)),
        "gist": visit(vault, "https://gist.github.com/x/1", "Docker notes", ago(days=2)),
        "lookalike": visit(vault, "https://notgithub.com/a", "Uploads", ago(days=2)),
        "times": visit(vault, "https://www.nytimes.com/rents", "Rents fall", ago(days=1)),
        "standup": copy(vault, "Standup moves to ten", ago(days=2), "Slack"),
        "address": copy(vault, "221B Baker Street, London NW1 6XE", ago(days=4), "Mail"),
        "command": copy(vault, "docker run --rm -it -p 8080:80 nginx", ago(days=5), "Terminal"),
        "error": copy(vault, "TypeError: x is not a function\n    at f (a.js:3:9)", ago(days=3)),
        "link": copy(vault, "https://example.org/kiln", ago(days=6), "Google-chrome"),
        "prose": copy(vault, "Docker is a way to ship docker images", ago(minutes=9), "Notes"),
        "note": note(vault, "n1", "Garden plan\nBeans by the fence", ago(minutes=1)),
        "saffron": admit(vault, shared),
    }
    for days in (4, 5, 6):
        visit(vault, "https://www.nytimes.com/rents", "Rents fall", ago(days=days))
    return {outcome.id: name for name, outcome in made.items()}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"site": "github.com"}, ["gist", "pull"]),
        ({"site": "https://GitHub.com/acme"}, ["gist", "pull"]),
        ({"app": "slack"}, ["standup"]),
        ({"app": "Google Chrome", "via": "copied"}, ["link"]),
        ({"app": "phone"}, ["saffron"]),
        ({"via": "shared"}, ["saffron"]),
        ({"via": "edited"}, ["note"]),
        ({"has": "address"}, ["address"]),
        ({"has": "link", "type": "clipboard"}, ["link"]),
        ({"has": "command", "app": "Slack"}, []),
    ],
)
def test_a_filter_gives_the_same_items_in_every_call(vault, names, filters, expected):
    assert [names[each.id] for each in vault.recent(**filters).items] == expected
    sessions = vault.timeline(when="past 10 days", **filters).timeline.sessions
    assert {names[e.item.id] for s in sessions for e in s.entries} == set(expected)
    assert sum(vault.digest(**filters).digest.by_type.values()) == len(expected)
    words = "uploads docker standup baker kiln saffron beans"
    assert {names[each] for each in ids(vault, words, limit=20, **filters)} == set(expected)


@pytest.mark.parametrize("wrong", [{"via": "pigeon"}, {"has": "soul"}, {"order": "best"}])
def test_an_unknown_value_is_refused_with_the_choices(vault, wrong):
    with pytest.raises(InvalidInput, match=f"Unknown {min(wrong)}. Use "):
        vault.recent(**wrong)


def test_the_filters_hold_for_one_sighting_together(vault):
    copy(vault, "quarterly figures", ago(days=20), "Slack")
    copy(vault, "quarterly figures", ago(minutes=5), "Mail")
    assert not vault.recent(app="Slack", when="past week").items
    (hit,) = vault.search("quarterly", before=clock.to_iso(ago(days=10))).hits
    assert [seen.origin for seen in hit.item.seen] == ["Slack"]


def test_order(vault, names):
    assert names[vault.recent(order="most_seen").items[0].id] == "times"
    assert names[vault.recent(order="oldest", via="copied").items[0].id] == "link"
    assert [names[each] for each in ids(vault, "docker", order="oldest")] == [
        *("command", "gist", "prose")
    ]
    assert names[ids(vault, "docker", order="newest")[0]] == "prose"


@pytest.mark.parametrize(
    ("question", "first"),
    [
        ("what did that error say", "error"),
        ("¿qué decía ese error?", "error"),
        ("the docker command I copied", "command"),
        ("el comando de docker que copié", "command"),
        ("that clip with my address", "address"),
        ("which links did I copy?", "link"),
        ("which notes did I edit today", "note"),
        ("what did I copy from Slack?", "standup"),
        ("qué copié de Slack", "standup"),
        ("what did I copy in the terminal?", "command"),
        ("the latest thing I saw about docker", "prose"),
        ("what did I send from my phone?", "saffron"),
        ("what did I look at on GitHub?", "gist"),
        ("which page do I keep going back to?", "times"),
        ("when did I first come across docker?", "command"),
        # The asker's own verb, whichever it is.
        ("what was the exception I hit?", "error"),
        ("the last command I ran", "command"),
        ("anything I grabbed off Slack?", "standup"),
        ("notes I've been working on today", "note"),
        ("¿qué error me salió?", "error"),
        ("¿qué estuve viendo en GitHub?", "gist"),
        ("¿qué comandos he ejecutado?", "command"),
        ("when did I first learn about docker?", "command"),
        ("when did I last look at docker?", "prose"),
        ("¿cuándo descubrí docker?", "command"),
        # A name before its noun, or of two words.
        ("show me my Slack clips", "standup"),
        ("which GitHub pages did I open?", "gist"),
        ("what did I read in the NY Times?", "times"),
        ("things sent from my iPhone", "saffron"),
        # Ways of asking.
        ("¿qué me pasé del móvil?", "saffron"),
        ("¿tengo algún comando?", "command"),
        ("how long ago did I first read about docker?", "command"),
        ("pull up the address I copied the other day", "address"),
        ("enséñame lo que copié en Slack", "standup"),
        ("which page do I always return to?", "times"),
        ("¿cuál es la página que más abro?", "times"),
    ],
)
def test_a_sentence_raises_what_it_describes(vault, names, question, first):
    result = vault.search(question)
    assert names[result.hits[0].item.id] == first
    assert result.hits[0].item.id not in result.weak
    assert (result.unmatched, result.corrections) == ([], {})


@pytest.mark.parametrize(
    "question",
    [
        "sum up my week",
        "give me a rundown of the past week",
        "what have I been up to this week?",
        "how did my week go?",
        "what are my top sites?",
        "hazme un resumen de esta semana",
        "¿cuáles son mis webs más visitadas?",
        "¿en qué he estado trabajando esta semana?",
    ],
)
def test_a_question_about_a_whole_time_asks_for_a_digest(vault, names, question):
    assert vault.search(question).asks_for_digest


@pytest.mark.parametrize(
    ("question", "text"),
    [
        ("my resume", "Two columns for a resume"),
        ("the summary", "Cut that summary to one page"),
        ("the review from last week", "A review of kilns"),
        ("my note about code review", "Checklist for a code review"),
        ("the update", "An update broke routing"),
        ("summarise the tenancy agreement", "Tenancy agreement for a flat"),
        ("the link between sleep and memory", "How sleep consolidates memory"),
        ("the address of the error handler", "An error handler sits at address 0x0800"),
        ("my notes on NYTimes", "Cancel NYTimes"),
        ("when did I last park?", "Parked on level three"),
        ("the address where I parked", "Parked at 10 Downing Street, London SW1A 2AA"),
    ],
)
def test_a_hint_word_may_be_the_subject(vault, names, question, text):
    wanted = note(vault, "wanted", text, ago(days=7)).id
    result = vault.search(question)
    assert (result.hits[0].item.id, result.asks_for_digest) == (wanted, False)


def test_a_summary_of_one_item_is_no_digest(vault, names):
    result = vault.search("summarise the last note")
    assert (names[result.hits[0].item.id], result.asks_for_digest) == ("note", False)


def test_with_no_match_what_the_hints_describe_is_shown_as_weak(vault, names):
    result = vault.search("that traceback about Kubernetes")
    assert [names[each] for each in result.weak] == ["error"]
    assert (len(result.hits), result.unmatched) == (1, ["kubernetes"])


def test_vs_code_goes_by_its_short_name(vault):
    wanted = copy(vault, "total = 3", app="Visual Studio Code").id
    assert [each.id for each in vault.recent(app="VS Code").items] == [wanted]
    assert ids(vault, "stuff I copied out of VS Code")[0] == wanted


def test_a_blank_app_is_refused_and_forgets_nothing(vault, names):
    with pytest.raises(InvalidInput, match="name is blank"):
        vault.owner.preview(app=" ")


def test_forgetting_by_app_shows_the_sighting_that_goes(vault, memex):
    then = ago(days=20)
    copy(vault, "quarterly figures", then, "Slack")
    copy(vault, "quarterly figures", ago(minutes=5), "Mail")
    asked = " ".join(memex.run("forget", "--app", "slack", input="y\n").stderr.split())
    assert f"{clock.describe(then)} · quarterly figures · only 1 of its 2 sightings" in asked
    assert [seen.origin for each in vault.recent().items for seen in each.seen] == ["Mail"]


def test_a_hint_hides_nothing(vault, names):
    assert {names[each] for each in ids(vault, "the docker command I copied")} >= {"gist", "prose"}


@pytest.mark.parametrize("title", ["Image search", "Search history", "The Phone Number"])
def test_a_title_of_hint_words_comes_first(vault, names, title):
    copy(vault, "+44 20 7946 0958")
    put(vault, item("titled", f"{title}\nHow it works", title=title))
    assert ids(vault, title)[0] == "titled"


def test_a_domain_does_not_match_its_ending(vault, names):
    assert [names[each] for each in ids(vault, "nytimes.com")] == ["times"]


def test_real_words_and_app_names_are_not_corrected(vault):
    put(vault, a="the stack outlines a signal", b="Un pedido de figma")
    copy(vault, "hello", app="Sigma")
    for word in ("Slack", "outliers", "sigma"):
        assert vault.search(word).corrections == {}
    assert vault.search("outlnies").corrections == {"outlnies": "outlines"}


@pytest.mark.parametrize("typed", ["QX7204", "qx7204", "QX-7204", "QX7 204"])
def test_a_code_is_found_however_it_is_divided(vault, typed):
    put(vault, part="Replace filter QX7-204 yearly", other="Model QX9-300")
    assert ids(vault, typed)[0] == "part"


def test_what_was_never_read_is_named_and_its_hits_are_weak(vault):
    put(vault, rust="Removing rust from a bicycle", **{f"n{n}": f"Note {n}" for n in range(9)})
    result = vault.search("Rust borrow checker")
    assert (result.unmatched, result.weak) == (["borrow", "checker"], {"rust"})
    result = vault.search("how do I remove rust from my bicycle")
    assert (result.unmatched, result.weak) == ([], set())


def test_a_far_relative_does_not_pass_for_a_real_word(vault):
    put(vault, a="Essay outlines", b="Please check the oven")
    for word in ("outliers", "checker"):
        result = vault.search(word)
        assert (result.unmatched, len(result.weak)) == ([word], len(result.hits))


def test_a_cognate_is_found_but_is_no_correction(vault):
    put(vault, a="The parliament met in May")
    result = vault.search("¿dónde está el parlamento?")
    assert ([hit.item.id for hit in result.hits], result.corrections) == (["a"], {})


def test_someone_elses_first_time_is_no_order(vault):
    old = item("old", "A chemist used a word for oxygen, and many others besides", days_ago=900)
    put(vault, old, new="The chemist who used the word oxygen for the first time")
    assert ids(vault, "which chemist used the word oxygen for the first time?")[0] == "new"
