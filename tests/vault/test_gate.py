import pytest

from memex.errors import InvalidInput, TooLarge
from memex.ingest import gate, upkeep
from memex.ingest.offers import Arrival
from memex.model import MAX_TEXT_CHARS, Mark, Record, Rule, Sighting
from memex.store import controls
from tests.support.vaults import TOKEN, admit, copy, everything, found, note, traces, visit

SENTENCE = "The deploy to the staging cluster failed again this morning with {} in the output."


def test_a_clip_or_share_that_is_a_secret_is_refused_and_counted(vault):
    assert copy(vault, TOKEN).verdict == "secret"
    saved = vault.save_text(f"token: {TOKEN}")
    assert not saved.ok
    assert saved.message.startswith("Not saved: looks like a secret (")
    stats = vault.stats()
    assert stats["total"] == 0
    assert sum(stats["clipboard"]["skipped"].values()) == 1
    assert sum(stats["skipped"].values()) == 2
    assert not traces(vault, TOKEN)


def test_in_longer_text_only_the_secret_goes(vault):
    saved = vault.save_text(SENTENCE.format(TOKEN))
    assert "1 secret redacted" in saved.message
    before, after = SENTENCE.split("{}")
    content = vault.get(saved.id).content
    assert content.startswith(f"{before}[REDACTED: ")
    assert content.endswith(f"]{after}")


@pytest.mark.parametrize(
    "fields",
    [
        {"content": SENTENCE.format(TOKEN)},
        {"title": f"Notes on {TOKEN}"},
        {"summary": f"About {TOKEN}"},
        {"url": f"https://example.com/report?access_token={TOKEN}"},
        {"file_path": f"/tmp/{TOKEN}.txt"},
        {"id": f"note-{TOKEN}"},
        {"reason": f"failed on {TOKEN}", "status": "partial"},
        {"metadata": {"deep": [{"er": TOKEN}]}},
        {"metadata": {TOKEN: "as a key"}},
        {"metadata": {"aliases": [TOKEN]}},
        {"seen": [Sighting(1, "edited", TOKEN)]},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_no_field_carries_a_secret_to_disk(vault, fields):
    plain = {"type": "note", "content": "Heron count", "seen": [Sighting(1, "edited")]}
    assert admit(vault, Record(**plain | fields), Arrival.IMPORTED).verdict == "added"
    assert not traces(vault, TOKEN[4:])


def test_pages_stay_in_step_with_redacted_text(vault):
    first = SENTENCE.format(TOKEN) + "\n"
    marks = [Mark(0, 1), Mark(len(first), 2)]
    record = Record("download", first + "Second page", [Sighting(1, "downloaded")], marks=marks)
    item = vault.get(admit(vault, record).id)
    assert item.content[item.marks[1].offset :] == "Second page"


def test_a_forced_false_alarm_survives_a_rescan(vault):
    saved = vault.save_text(TOKEN, force=True)
    vault.owner.add_rule("pattern", "ghp_")
    assert vault.get(saved.id).content == TOKEN


def test_force_keeps_a_file_that_looks_like_a_store_of_secrets(vault, tmp_path):
    path = tmp_path / ".env"
    path.write_text("GREETING=hello\n")
    assert not vault.owner.save_file(path).ok
    saved = vault.await_reading(vault.owner.save_file(path, force=True))
    assert vault.get(saved.id).content.strip() == "GREETING=hello"


def test_a_new_pattern_is_applied_to_what_is_stored(vault):
    copy(vault, "ACME-83920114")
    kept = vault.save_text(SENTENCE.format("ACME-55017342"))
    vault.owner.add_rule("pattern", r"ACME-\d+")
    assert [item.id for item in everything(vault)] == [kept.id]
    assert not traces(vault, "83920114") + traces(vault, "55017342")
    assert vault.save_text(SENTENCE.format("ACME-55017342")).id == kept.id


def test_new_built_in_rules_make_a_rescan_due(vault, monkeypatch):
    copy(vault, "Heron count")
    monkeypatch.setattr(upkeep, "RULES_VERSION", "next")
    assert "new secret rules" in vault.search("heron").gaps[0]
    upkeep.run_backfills(vault.gate, lambda count: None)
    assert vault.search("heron").gaps == []


def test_a_pattern_added_while_a_record_is_being_checked_holds_for_it(vault, monkeypatch):
    real = gate._is_clip_or_share

    def add_the_pattern(record, arrival):
        monkeypatch.setattr(gate, "_is_clip_or_share", real)
        with vault.database.write() as tx:
            controls.add_rule(tx.sql, Rule("pattern", r"ACME-\d+"))
        return real(record, arrival)

    monkeypatch.setattr(gate, "_is_clip_or_share", add_the_pattern)
    assert copy(vault, "ACME-83920114").verdict == "secret"


def test_a_bad_pattern_is_refused_and_not_kept(vault):
    with pytest.raises(InvalidInput, match="not valid RE2"):
        vault.owner.add_rule("pattern", "(")
    assert vault.owner.rules() == []


def test_exact_duplicates_are_one_item_with_several_sightings(vault):
    first = copy(vault, "Gate B12", at=1000, app="Mail")
    assert copy(vault, "Gate B12\n", at=2000, app="Maps").id == first.id
    assert copy(vault, "gate b12", at=3000).id != first.id
    item = vault.get(first.id)
    assert (item.created_at, [seen.origin for seen in item.seen]) == (1000, ["Maps", "Mail"])
    assert vault.stats()["clipboard"] == {"kept": 2, "collapsed": 1, "skipped": {}}


def test_a_page_that_was_visited_copied_and_shared_is_one_item(vault):
    visit(vault, "https://example.com/herons?utm_source=feed", "Herons", at=1000)
    copy(vault, "https://www.example.com/herons/", at=2000)
    vault.save_text("For the pond https://example.com/herons#nests")
    (item,) = everything(vault)
    assert [seen.via for seen in item.seen] == ["shared", "copied", "visited"]
    for kind in ("history", "clipboard", "download"):
        assert [hit.id for hit in found(vault, "pond", type=kind)] == [item.id]
    assert visit(vault, "https://example.com/herons?page=2").verdict == "added"


def test_a_note_that_moves_is_found_under_its_new_folder_only(vault):
    note(vault, "n1", "Packing list", at=1000, folder="Quarrelsome")
    note(vault, "n1", "Packing list", at=1000, folder="Holidays")
    assert found(vault, "holidays")
    assert not traces(vault, "quarrelsome")


def test_text_that_sqlite_cannot_hold_is_mended(vault):
    saved = vault.save_text("half \ud83d and \0 nul", title="\udc80")
    assert vault.get(saved.id).content == "half \ufffd and \ufffd nul"
    assert found(vault, "half \ud83d")


def test_an_empty_or_oversized_text_is_refused(vault):
    with pytest.raises(InvalidInput, match="empty"):
        vault.save_text(" \n")
    with pytest.raises(TooLarge, match="10,000,000"):
        vault.save_text("x" * (MAX_TEXT_CHARS + 1))
