"""Export, and import of JSON Lines."""

import json

import pytest

from memex.errors import InvalidInput
from memex.ingest.importing import files
from memex.ingest.offers import Arrival, Offer
from memex.model import Mark, Picture, Record, Sighting
from tests.support.documents import text_image
from tests.support.vaults import (
    TOKEN,
    copy,
    everything,
    found,
    note,
    visit,
    with_settings,
    write_lines,
)


def line(content, kind="note", at="2026-08-10T09:00:00.123Z", **fields):
    return {"type": kind, "content": content, "metadata": {"createdAt": at}} | fields


def export(vault, path):
    path.write_text("".join(f"{text}\n" for text in vault.owner.export()))
    return path


def test_export_then_import_gives_the_same_vault_and_twice_adds_nothing(vault, tmp_path):
    copy(vault, "Twice\u2028copied 東京", at=1000, app="Mail")
    copy(vault, "Twice\u2028copied 東京", at=2000)
    copy(vault, f"The deploy to staging failed again today with {TOKEN} in the output.")
    visit(vault, "https://example.com/visited", at=3000)
    visit(vault, "https://example.com/both", "Both", at=3000)
    vault.save_text("Ana's tip https://example.com/both", title="Birthday")
    vault.save_text(TOKEN, force=True)
    note(vault, "n1", "Plans\nHerons", folder="Birds")
    paper = Record("download", "one two", [Sighting(1, "downloaded")], "pdf", "a.pdf", "Summary")
    paper.marks, paper.metadata = [Mark(0, 1), Mark(4, 2)], {"sha256": "ab" * 32, "pages": 2}
    picture = Picture(text_image(["large"]), text_image(["small"]))
    vault.gate.admit([Offer(paper, pictures=[picture])], Arrival.SYNCED)

    first = export(vault, tmp_path / "first.jsonl")
    with with_settings(vault, data_dir=tmp_path / "other") as other:
        assert other.owner.import_file(first).describe() == "Imported 7 new."
        assert other.owner.import_file(first).describe() == "Imported 0 new, 7 already here."
        second = export(other, tmp_path / "second.jsonl")
        assert other.picture(found(other, "two")[0].id) == picture.preview
    assert second.read_text().replace("/other/", "/data/") == first.read_text()
    assert vault.owner.import_file(first).known == 7


def test_the_least_that_an_item_needs(vault, tmp_path):
    path = write_lines(tmp_path / "in.jsonl", [line("Herons"), line("Egrets", id="mine")])
    assert [vault.owner.import_file(path).counts.added for _ in range(2)] == [2, 0]
    assert vault.get("mine").created_at == 1_786_352_400_123


@pytest.mark.parametrize(
    ("broken", "cause"),
    [
        ('{"type": "note", "content": "cut', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("42", "must be a JSON object"),
        (line("x", "memo"), "type must be one of"),
        (line("x", ["note"]), "type must be one of"),
        (line(None), "content is required"),
        (line("x", at="last Tuesday"), "createdAt must be a time"),
        (line("x", metadata=None), "createdAt is required"),
        (line("x", seen=[{"at": "2026-01-01", "via": "dreamt"}]), "via must be one of"),
        (line("x", id="two\nlines"), "id must be one line"),
        (line("x", marks=[{"offset": 10**30}]), "mark"),
        (line("x", pictures=[{"preview": "AAAA"}]), "PNG"),
    ],
    ids=range(12),
)
def test_a_broken_line_is_reported_by_number_and_the_rest_goes_in(vault, tmp_path, broken, cause):
    lines = [line("Herons"), "", broken, line("Egrets")]
    path = tmp_path / "in.jsonl"
    path.write_text("\n".join(it if isinstance(it, str) else json.dumps(it) for it in lines))
    report = vault.owner.import_file(path)
    (error,) = report.errors
    assert error.startswith("line 3: ")
    assert cause in error
    assert report.counts.added == 2


def test_an_overlong_line_costs_only_itself(vault, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAX_LINE_CHARS", 200)
    path = write_lines(tmp_path / "in.jsonl", [line("x" * 500), line("Herons")])
    report = vault.owner.import_file(path)
    assert report.errors == ["line 1: longer than the limit of 200 characters"]
    assert report.counts.added == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(vault, tmp_path, encoding, newline):
    texts = ["Reunión de mañana con Íñigo", "Atención al cliente"]
    path = tmp_path / "in.jsonl"
    lines = [json.dumps(line(text), ensure_ascii=False) for text in texts]
    path.write_text("\n".join(lines), encoding=encoding, newline=newline)
    vault.owner.import_file(path)
    assert {item.content for item in everything(vault)} == set(texts)


def test_notes_that_only_share_a_title_stay_apart(vault, tmp_path):
    titled = {"createdAt": "2026-08-10", "title": "Untitled"}
    notes = [line(text, id=text, metadata=titled) for text in ("herons", "egrets")]
    assert vault.owner.import_file(write_lines(tmp_path / "in.json", [notes])).counts.added == 2


def test_an_older_export_neither_revives_nor_undoes(vault, tmp_path):
    clip = copy(vault, "Gate B12", at=1000)
    note(vault, "n1", "First draft", at=1000)
    older = export(vault, tmp_path / "older.jsonl")
    vault.forget([clip.id])
    note(vault, "n1", "Second draft", at=2000)
    assert "1 forgotten" in vault.owner.import_file(older).describe()
    assert [item.content for item in everything(vault)] == ["Second draft"]
    assert vault.owner.import_file(older, restore=True).counts.added == 1


def test_a_file_that_cannot_be_imported_says_why(vault, tmp_path):
    for path, cause in [
        (tmp_path / "absent.jsonl", "No such file"),
        (tmp_path, "Is a directory"),
        (vault.database.path, "own file"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            vault.owner.import_file(path)
