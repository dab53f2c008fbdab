import base64
import os

import pytest

from memex.errors import SourceError
from memex.settings import load_settings
from memex.sources.notes import find_note_sources
from memex.sources.notes.markdown import MAX_FILE_BYTES


def sources_of(*folders):
    paths = os.pathsep.join(map(str, folders))
    return find_note_sources(load_settings({"OMNICONTEXT_NOTES_DIRS": paths}))


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "Vault").mkdir()
    return tmp_path / "Vault"


@pytest.fixture
def source(folder):
    return sources_of(folder)[0]


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


@pytest.mark.parametrize(
    ("text", "content"),
    [
        ("", "Trip"),
        ("---\ntitle: Café trip\n---\n#\xa0Cafe\u0301 trip", "Café trip"),
        ("#tag first", "Trip\n\n#tag first"),
        ("# Trip in C#\nTram", "Trip in C#\n\nTram"),
        ("Day one\n===\nTram", "Day one\n\nTram\n\nTrip"),
        ('---\ntitle: "A trip"\ntags: [sun]\n---\n# A trip\nTram', "A trip\n\nTram\n\ntags: [sun]"),
    ],
)
def test_titles(folder, source, mirror, text, content):
    write(folder / "Trip.md", text)
    [change] = mirror.sync(source)
    assert (change.record.title, change.record.content) == (content.split("\n")[0], content)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(folder, source, mirror, encoding):
    write(folder / "Reunión.MD", "# Reunión\r\nRevisar la atención al cliente mañana.", encoding)
    mirror.sync(source)
    assert mirror.texts == ["Reunión\n\nRevisar la atención al cliente mañana."]


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes])
def test_inline_pictures_are_dropped(folder, source, mirror, encode):
    picture = encode(bytes(range(256)) * 400).decode().strip()
    write(folder / "Map.md", f"![route](data:image/png;base64,{picture})\nNorth")
    mirror.sync(source)
    assert mirror.texts == ["Map\n\n![route]()\nNorth"]


def test_edits_and_deletions_follow_the_files(folder, source, mirror):
    edited, deleted = write(folder / "Work/Plan.md", "One"), write(folder / "Old.md", "Two")
    mirror.sync(source)
    before = source.stamp()
    assert mirror.sync(source) == []
    write(edited, "Changed")
    deleted.unlink()
    assert source.stamp() != before
    change, _ = mirror.sync(source)
    assert mirror.texts == ["Plan\n\nChanged"]
    assert (change.record.file_path, change.record.metadata["folder"]) == (
        str(edited),
        "Vault/Work",
    )
    assert "Plan" not in change.note_id + change.version


def test_hidden_files_and_links_are_left_out(folder, tmp_path, source, mirror):
    outside = write(tmp_path / "outside/Private.md", "Private")
    for name in (".obsidian/a.md", ".trash/b.md", ".c.md", "d.png"):
        write(folder / name, "Hidden")
    (folder / "link.md").symlink_to(outside)
    (folder / "linked").symlink_to(outside.parent)
    os.mkfifo(folder / "pipe.md")
    assert mirror.sync(source) == []


def test_a_folder_that_is_away_or_a_file_in_icloud_removes_nothing(folder, source, mirror):
    note = write(folder / "Kept.md", "")
    mirror.sync(source)
    stub = note.rename(folder / ".Kept.md.icloud")
    assert mirror.sync(source) == []
    stub.unlink()
    with pytest.raises(SourceError, match="folder is empty"):
        mirror.sync(source)
    folder.rmdir()
    with pytest.raises(SourceError, match="does not exist"):
        mirror.sync(source)
    assert (mirror.texts, source.stamp()) == (["Kept"], None)


def test_a_file_over_the_limit_costs_that_file(folder, source, mirror):
    os.truncate(write(folder / "Big.md", ""), MAX_FILE_BYTES + 1)
    write(folder / "Small.md", "")
    with pytest.raises(SourceError, match=r"1 note \(over 20 MB\)"):
        mirror.sync(source)
    assert mirror.texts == ["Small"]


def test_a_file_in_two_of_the_folders_is_one_note(folder):
    write(folder / "Work/Plan.md", "")
    sources = sources_of(folder, folder / "Work", folder)
    assert [len(list(source.read({}))) for source in sources] == [0, 1]


def test_text_files_and_drawings_are_notes(folder, source):
    write(folder / "List.TXT", "Kettle", "utf-16")
    nodes = '[{"text": "Slate", "x": 1}, {"file": "Roof.md"}]'
    write(folder / "House.canvas", f'{{"nodes": {nodes}, "edges": [{{"label": "needs"}}]}}')
    write(folder / "Hall.excalidraw", '{"elements": [{"text": "Stairs", "seed": 1}]}')
    write(
        folder / "Bath.excalidraw.md",
        "---\r\nexcalidraw-plugin: parsed\r\n---\r\nTiles\r\n# Excalidraw Data\r\n"
        "## Text Elements\r\nSink ^a1B2c3D4\r\n%%\r\n## Drawing\r\n"
        "```compressed-json\r\nN4Ig\r\n```\r\n%%",
    )
    assert sorted(change.record.content for change in source.read({})) == [
        "Bath\n\nTiles\nSink",
        "Hall\n\nStairs",
        "House\n\nSlate\n\nRoof.md\n\nneeds",
        "List\n\nKettle",
    ]


def test_a_store_of_secrets_is_no_note_and_a_damaged_drawing_is_reported(folder, source):
    write(folder / "backup-codes.txt", "1234 5678")
    assert [change.record for change in source.read({})] == [None]
    write(folder / "a.canvas", '{"nodes": [')
    with pytest.raises(SourceError, match="a damaged drawing"):
        list(source.read({}))
