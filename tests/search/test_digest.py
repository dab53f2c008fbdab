import pytest

from memex import clock
from tests.support.vaults import ago, copy, note, visit

INBOX = "https://mail.example.com/inbox"


@pytest.fixture
def month(vault):
    """Football every day, an inbox twice a day, and a week about kilns."""
    for day in range(60):
        visit(vault, f"https://sport.example/{day}", f"Football results {day}", ago(days=day))
        for minutes in (10, 200):
            visit(vault, INBOX, "Inbox", ago(days=day, minutes=minutes))
    visit(vault, "https://clay.example/1", "Choosing a pottery kiln", ago(days=2))
    visit(vault, "https://www.clay.example/2", "Kiln firing for pottery", ago(days=2))
    copy(vault, "The kiln reaches cone six", ago(days=3), "Slack")
    note(vault, "n", "Kiln budget\nPottery shed wiring", ago(days=1))
    return vault


def test_topics_are_what_sets_the_period_apart(month):
    digest = month.digest().digest
    ((words, count, examples),) = digest.topics
    assert ([word.lower() for word in words[:2]], count) == (["kiln", "pottery"], 4)
    assert {each.type for each in examples} == {"history", "clipboard", "note"}
    assert digest.sites[0][0] == "mail.example.com"
    assert ("clay.example", 2) in digest.sites
    assert ("Slack", 1) in digest.apps
    assert digest.most_seen[0][0].url == INBOX


def test_an_empty_period_has_an_empty_digest(month):
    digest = month.digest(when="2001").digest
    assert sum(digest.by_type.values()) == 0
    assert digest.sites == digest.apps == digest.most_seen == digest.topics == []


def test_a_timeline_covers_its_range_and_folds_habits(month):
    result = month.timeline(when="past 50 days", limit=20)
    assert [page.url for page, _ in result.habits] == [INBOX]
    entries = [entry for session in result.timeline.sessions for entry in session.entries]
    assert INBOX not in {entry.item.url for entry in entries}
    days = [(clock.now() - session.first) // clock.DAY for session in result.timeline.sessions]
    assert {day // 10 for day in days} >= {0, 1, 2, 3, 4}


def test_a_session_lasts_until_a_page_is_last_opened_in_it(vault):
    times = [ago(minutes=minutes) for minutes in (50, 30, 10)]
    for at in times:
        visit(vault, "https://clay.example/1", "Choosing a pottery kiln", at)
    (session,) = vault.timeline(when="past 2 days").timeline.sessions
    assert (session.first, session.last, len(session.entries)) == (times[0], times[-1], 1)
