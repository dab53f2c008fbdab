import time
from contextlib import suppress
from datetime import date, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from memex import clock
from memex.errors import InvalidInput
from memex.model import TimeRange
from memex.text.times import (
    find_time_phrase,
    parse_duration,
    parse_instant,
    parse_when,
    resolve_range,
)
from memex.text.times.words import FILLERS, IDIOM_WORDS, PLAIN

ZONES = ["UTC", "America/Los_Angeles", "Europe/Madrid", "Asia/Kathmandu", "Pacific/Auckland"]
properties = settings(
    max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)


@pytest.fixture
def set_zone():
    with pytest.MonkeyPatch.context() as patch:

        def set_to(name):
            patch.setenv("TZ", name)
            time.tzset()

        yield set_to
    time.tzset()


@pytest.fixture(params=ZONES)
def now(request, set_zone):
    """A Wednesday, three days after Europe's clocks went forward."""
    set_zone(request.param)
    return local("2025-04-02 16:20")


def local(text):
    return int(
        datetime.fromisoformat(text if text[4] == "-" else f"2025-{text}").timestamp() * 1000
    )


def until(first, following):
    return TimeRange(first and local(first), following and local(following) - 1)


PERIODS = [
    ("today|hoy|earlier today|Wednesday|2025-04-02| TODAY. ", "04-02", "04-03"),
    ("yesterday|Ayer|last Tuesday|el martes pasado|on tue|a day ago", "04-01", "04-02"),
    ("anteayer|the day before yesterday|antes de ayer|this Monday", "03-31", "04-01"),
    ("3 days ago|hace tres días|Sunday|30 March|2025/03/30", "03-30", "03-31"),
    ("last Wednesday|el miércoles de la semana pasada|Wednesday last week", "03-26", "03-27"),
    ("this morning|esta mañana|hoy por la manana", "04-02", "04-02 12:00"),
    ("last night|anoche|ayer por la noche|Tuesday night", "04-01 18:00", "04-02 06:00"),
    ("tonight|esta noche", "04-02 18:00", "04-03 06:00"),
    ("Tuesday afternoon|yesterday in the afternoon", "04-01 12:00", "04-01 18:00"),
    ("el martes por la tarde|la tarde de ayer", "04-01 12:00", "04-01 21:00"),
    ("Wednesday evening", "03-26 17:00", "03-27"),
    ("this week|esta semana|this_week", "03-31", "04-07"),
    ("last week|la semana pasada|a week ago|from last week", "03-24", "03-31"),
    ("hace dos semanas|a couple of weeks ago|hace un par de semanas", "03-17", "03-24"),
    ("a few days ago|the other day|hace unos días", "03-27", "04-02"),
    ("weekend|last weekend|over the weekend|el fin de semana pasado", "03-29", "03-31"),
    ("March|last month|el mes pasado|en marzo|March 2025|2025-03|last March", "03-01", "04-01"),
    ("May|mayo de 2024|May last year|mayo del año pasado", "2024-05-01", "2024-06-01"),
    ("last April", "2024-04-01", "2024-05-01"),
    ("2024|last year|el año pasado|during 2024", "2024-01-01", "01-01"),
    ("5 March|March 5th|el 5 de marzo|the 5th of March|Wed, Mar 5, 2025", "03-05", "03-06"),
    ("29 February", "2024-02-29", "2024-03-01"),
    ("since Monday|desde el lunes|after Sunday|desde hace 2 días", "03-31", None),
    ("since 3pm|desde las 15:00", "04-02 15:00", None),
    ("before June|antes de junio|until May", None, "2024-06-01"),
    ("Monday to Friday|de lunes a viernes|entre el lunes y el viernes", "03-24", "03-29"),
    ("between March and May 2024|2024-03..2024-05", "2024-03-01", "2024-06-01"),
    ("del 5 al 10 de marzo|March 5 to 10|from 2025-03-05 to 2025-03-10", "03-05", "03-11"),
]
STRETCHES = [
    ("the last 15 minutes|últimos 15 minutos|just now|15m", "04-02 16:05", "04-02 16:20"),
    ("last hour|la última hora|in the past hour", "04-02 15:20", "04-02 16:20"),
    ("últimos 3 días|the last three days|last 72h", "03-30 16:20", "04-02 16:20"),
    ("past month|the last month|el último mes", "03-02 16:20", "04-02 16:20"),
    ("an hour ago|hace una hora|about 1h ago", "04-02 14:50", "04-02 15:50"),
    ("half an hour ago|hace media hora", "04-02 15:35", "04-02 16:05"),
    ("yesterday at 3pm|ayer a las 3 de la tarde|3 p.m. yesterday", "04-01 14:00", "04-01 16:00"),
    ("yesterday between 2 and 4pm|yesterday 14:00 to 16:00", "04-01 14:00", "04-01 16:00"),
    ("anoche a las 2|last night at 2am", "04-02 01:00", "04-02 03:00"),
]


def test_periods(now):
    for phrases, first, following in PERIODS:
        for phrase in phrases.split("|"):
            assert parse_when(phrase, now) == until(first, following), phrase


def test_stretches(now):
    for phrases, first, last in STRETCHES:
        for phrase in phrases.split("|"):
            assert parse_when(phrase, now) == (local(first), local(last)), phrase
    for phrase in ("past week", "recently", "la última semana"):
        assert parse_when(phrase, now) == (now - 7 * clock.DAY, now)


@pytest.mark.parametrize(
    ("zone", "day", "start", "hours"),
    [
        ("America/New_York", "2025-03-09", "2025-03-09T05:00:00.000Z", 23),
        ("America/New_York", "2025-11-02", "2025-11-02T04:00:00.000Z", 25),
        ("America/Santiago", "2024-09-08", "2024-09-08T04:00:00.000Z", 23),
        ("America/Havana", "2024-11-03", "2024-11-03T04:00:00.000Z", 25),
        ("Australia/Lord_Howe", "2024-10-06", "2024-10-05T13:30:00.000Z", 23.5),
    ],
)
def test_days_on_which_the_clocks_change(set_zone, zone, day, start, hours):
    set_zone(zone)
    span = parse_when(day)
    assert clock.to_iso(span.after) == start
    assert span.before + 1 - span.after == hours * clock.HOUR


def test_after_midnight_tonight_is_the_night_under_way(now):
    assert parse_when("tonight", local("04-02 01:00")) == until("04-01 18:00", "04-02 06:00")


@pytest.mark.parametrize(
    "text",
    [
        *("", "whenever", "01/02/2024", "2024-02-30", "2024-13", "31 April", "0000-01-01", "42"),
        *("9999-12-31", "999999 years ago", "yesterday at 25:00", "13pm", "mañana", "last"),
        *("next week", "today to yesterday", "2025 to 2023", "2024-01-01T25:00Z", "today " * 99),
    ],
)
def test_what_cannot_be_read_is_refused_with_examples(text):
    with pytest.raises(InvalidInput, match="last week"):
        parse_when(text)


def test_filters_intersect(now):
    assert resolve_range(None, "", "  ", now) is None
    assert resolve_range(None, "2025-03-05", "2025-03-05", now) == until("03-05", "03-06")
    assert resolve_range("March", "10 March", "today", now) == until("03-10", "04-01")
    assert resolve_range("", "an hour ago", None, now) == (now - clock.HOUR, None)
    assert resolve_range(None, "1970-01-01T00:00:00Z", None, now) == (0, None)
    disjoint = resolve_range("March", "today", None, now)
    assert disjoint.after > disjoint.before
    with pytest.raises(InvalidInput, match="later than"):
        resolve_range(None, "today", "yesterday", now)
    with pytest.raises(InvalidInput, match="open-ended"):
        resolve_range(None, "before June", None, now)


@pytest.mark.parametrize("time_of_day", ["T12:00:00 02:00", "T12:00:00.000 0200", " 12:00+02:00"])
def test_an_offset_survives_a_url(time_of_day):
    span = resolve_range(None, None, f"2025-03-05{time_of_day}")
    assert clock.to_iso(span.before) == "2025-03-05T10:00:00.000Z"


@pytest.mark.parametrize(
    "marked",
    [
        "what was that article about attention I read <last week>?",
        "¿qué leí <el martes por la tarde>?",
        "el PDF que descargué <hace dos semanas> sobre Python",
        "ﬁnd İstanbul notes <from March 5th, 2025> on tax",
        "<yesterday>'s meeting",
        "today or <the day before yesterday>",
        "the invoice I saved <in May>",
        "taxes paid <in 2024>",
        "errors <since 2025-03-05>",
        "copied <just now>",
        "lo que copié <esta mañana>",
        "an article about <last night> in the news",
        "links <between Monday and Tuesday>",
    ],
)
def test_a_phrase_is_found_in_a_question(now, marked):
    start, end = marked.index("<"), marked.index(">") - 1
    query = marked.replace("<", "").replace(">", "")
    assert find_time_phrase(query, now) == (start, end, parse_when(query[start:end], now))


def test_lookalikes_are_not_times(now):
    for query in (
        *("this may work", "the top 5 may differ", "march on Washington", "the cat sat", "42"),
        *("budget 2024", "qué pasa mañana", "spots on the sun", "en el mar", "DEC-0054"),
        *("src/today.ts", 'the song "last night"', "the last day of school", "last minute deals"),
        *("30 day trial", "morning routine", "buy now", "born in 1984", "goals in 2050"),
        *("Julio Cortázar", "qué hace este código", "weekend project", "report-2025-03-05.pdf"),
    ):
        assert find_time_phrase(query, now) is None, query


def test_a_long_text_is_searched_to_its_end(now):
    query = "lorem of the ipsum " * 2000 + "yesterday"
    assert find_time_phrase(query, now)[:2] == (len(query) - 9, len(query))


@pytest.mark.parametrize(
    ("texts", "minutes"),
    [
        ("15m|15 min|900s", 15),
        ("2h|2 horas|two hours", 120),
        ("1h30m|90 minutes|1.5h|1,5 horas|1 hour and 30 minutes", 90),
        ("1 day|un día|a day|1D", 1440),
        ("half an hour|media hora", 30),
    ],
)
def test_durations(texts, minutes):
    assert {parse_duration(text) for text in texts.split("|")} == {minutes * clock.MINUTE}


@pytest.mark.parametrize("text", ["", "15", "0m", "-5m", "h", "5 apples", "101 years", "9" * 500])
def test_bad_durations(text):
    with pytest.raises(InvalidInput, match="1h30m"):
        parse_duration(text)


def test_instants(now):
    assert parse_instant("2025-04-02T16:20:00") == now
    assert parse_instant("2025-04-02") == local("04-02")
    assert parse_instant(" 1970-01-01t00:00:01.234567891z\n") == 1234
    assert parse_instant("1970-01-01T01:59:60+01:00") == clock.HOUR - clock.SECOND
    for text in ("", "today", "0001-01-01T00:00:00", "9999-12-31T23:59:59-12:00"):
        with pytest.raises(InvalidInput, match="timestamp"):
            parse_instant(text)


instants = st.integers(0, 4_000_000_000_000)
numbers = st.from_regex(r"[0-9]{1,6}(pm|th|:30|-01|-12-31)?", fullmatch=True)
vocabulary = st.sampled_from(sorted(PLAIN.keys() | FILLERS | IDIOM_WORDS))
word_salad = st.lists(vocabulary | numbers, max_size=5).map(" ".join)


@properties
@given(text=word_salad | st.text(max_size=30), instant=instants)
def test_any_text_gives_a_usable_range_or_a_refusal(text, instant):
    spans = []
    with suppress(InvalidInput):
        spans.append(parse_when(text, instant))
    with suppress(InvalidInput):
        assert parse_duration(text) > 0
    with suppress(InvalidInput):
        spans.append(TimeRange(parse_instant(text)))
    if found := find_time_phrase(text, instant):
        assert 0 <= found[0] < found[1] <= len(text)
        spans.append(found[2])
    for span in spans:
        ends = [end for end in span if end is not None]
        assert ends == sorted(ends)
        assert all(clock.to_iso(end) and clock.to_local(end) for end in ends)


@properties
@given(instant=instants, zone=st.sampled_from([*ZONES, "America/Santiago"]))
def test_periods_meet_without_a_gap(set_zone, instant, zone):
    set_zone(zone)
    for previous, current in (("yesterday", "today"), ("last week", "this week")):
        assert parse_when(current, instant).holds(instant)
        assert parse_when(previous, instant).before + 1 == parse_when(current, instant).after
    assert parse_when(clock.to_iso(instant)) == (instant, instant)


@properties
@given(day=st.dates(date(1971, 1, 1), date(2099, 1, 1)), zone=st.sampled_from(ZONES))
def test_a_date_is_exactly_its_local_day(set_zone, day, zone):
    set_zone(zone)
    first, last = parse_when(day.isoformat())
    assert clock.to_local(first).date() == clock.to_local(last).date() == day
    assert clock.to_local(last + 1).date() == day + timedelta(days=1)


def test_a_change_of_zone_is_followed_without_a_restart(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", "Asia/Tokyo")
        assert clock.describe(0) == "Thu 1970-01-01 09:00"
        patch.setenv("TZ", "America/Lima")
        assert parse_instant("1970-01-01") == 5 * clock.HOUR
        patch.setenv("TZ", "UTC")
        assert clock.from_datetime(datetime.fromisoformat("1970-01-01")) == 0
    time.tzset()
