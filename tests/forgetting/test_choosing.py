"""What forgetting takes, what it leaves, and what stays out afterwards."""

import pytest

from memex import clock
from memex.errors import InvalidInput, NotFound
from memex.ingest.offers import Arrival
from memex.model import Record, Sighting
from tests.support.vaults import admit, ago, copy, everything, found, note, traces, visit

PAGE = "https://example.com/herons"


def forget(vault, **choice):
    return vault.owner.forget(vault.owner.preview(**choice))


def save_article(vault, at):
    record = Record("download", "They nest in colonies.", [Sighting(at, "shared")], "article")
    record.title, record.url = "Herons", PAGE
    return admit(vault, record, Arrival.IMPORTED)


def test_an_old_visit_stays_out_and_a_new_one_is_new(vault):
    then = ago(days=1)
    vault.forget([visit(vault, PAGE, at=then).id])
    assert visit(vault, PAGE, at=then).verdict == "forgotten"
    again = visit(vault, PAGE, at=clock.now() + 1)
    assert again.verdict == "added"
    assert visit(vault, PAGE, at=then).verdict == "forgotten"
    assert vault.get(again.id).times_seen == 1


def test_copying_or_adding_it_again_is_new(vault):
    vault.forget([copy(vault, "Gate B12", at=1000).id])
    again = copy(vault, "Gate B12")
    assert vault.get(again.id).times_seen == 1
    vault.forget([again.id])
    assert vault.save_text("Gate B12").ok


def test_a_forgotten_note_stays_out_even_when_edited(vault):
    vault.forget([note(vault, "n1", "Diary").id])
    assert note(vault, "n1", "Diary, continued", at=clock.now() + 1000).verdict == "forgotten"


def test_purging_history_keeps_a_saved_article(vault):
    visit(vault, PAGE, at=1000)
    visit(vault, "https://example.com/other", at=1000)
    article = save_article(vault, at=2000)
    assert vault.owner.purge("history")[:2] == (1, 1)
    assert vault.get(article.id).seen == [Sighting(2000, "shared")]
    assert found(vault, "colonies")
    assert not found(vault, "colonies", type="history")
    assert visit(vault, PAGE, at=1000).verdict == "forgotten"


def test_purging_downloads_erases_an_article_and_keeps_its_visit(vault):
    visit(vault, PAGE, at=1000)
    save_article(vault, at=2000)
    vault.owner.purge("download")
    assert [(item.type, item.title) for item in everything(vault)] == [("history", "Herons")]
    assert not traces(vault, "colonies")


def test_forgetting_the_last_15_minutes_keeps_an_old_note(vault):
    note(vault, "n1", "Recipes", at=ago(days=9))
    kept = note(vault, "n1", "Recipes\nSoup", at=ago(minutes=3))
    copy(vault, "Just now", at=ago(minutes=3))
    forget(vault, when="the last 15 minutes")
    assert [(item.id, item.times_seen) for item in everything(vault)] == [(kept.id, 1)]


def test_words_shared_with_a_link_go_with_the_last_share(vault):
    copy(vault, PAGE, at=ago(days=9))
    vault.save_text(f"Zanzibarite for Ana {PAGE}")
    forget(vault, when="the last 15 minutes")
    assert [item.content for item in everything(vault)] == [PAGE]
    assert not traces(vault, "zanzibarite")


def test_a_visit_in_a_forgotten_time_that_was_not_yet_synced_stays_out(vault):
    forget(vault, when="the last 15 minutes")
    assert visit(vault, PAGE, at=ago(minutes=1)).verdict == "forgotten"
    assert visit(vault, PAGE, at=ago(minutes=20)).verdict == "added"


def test_a_single_forgotten_visit_does_not_return_to_its_page(vault):
    recently = ago(minutes=5)
    visit(vault, PAGE, at=ago(days=9))
    page = visit(vault, PAGE, at=recently)
    forget(vault, domain="example.com", when="the last 15 minutes")
    assert visit(vault, PAGE, at=recently).verdict == "forgotten"
    assert vault.get(page.id).times_seen == 1


def test_a_preview_erases_nothing_and_binds_what_is_erased(vault):
    copy(vault, "grey heron")
    copy(vault, "grey goose")
    preview = vault.owner.preview(query="grey heron")
    assert [item.content for item in preview.examples] == ["grey heron"]
    copy(vault, "another grey heron")
    assert vault.owner.forget(preview).items == 1
    assert len(everything(vault)) == 2


@pytest.mark.parametrize("choice", [{}, {"type": "all"}, {"query": " "}, {"query": "?!"}])
def test_an_empty_choice_never_means_everything(vault, choice):
    copy(vault, "grey heron")
    try:
        count = vault.owner.preview(**choice).count
    except InvalidInput:
        count = 0
    assert count == 0


def test_one_unknown_id_erases_nothing(vault):
    clip = copy(vault, "grey heron")
    with pytest.raises(NotFound):
        vault.forget([clip.id, "nonesuch"])
    assert found(vault, "heron")
