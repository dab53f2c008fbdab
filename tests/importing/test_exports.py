"""`memex import` of what other programs export."""

import io
import json
import os
import zipfile

import pytest

from memex import clock
from memex.errors import InvalidInput
from memex.sources.exports import bookmarks, finding, json_lists
from tests.support.exports import NOON, chatgpt_chat, chatgpt_message, claude_chat
from tests.support.vaults import TOKEN, everything, found, traces, visit, with_settings

DAY = 86_400
POCKET = "title,url,time_added,tags,status\n"
NETSCAPE = "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<H1>Bookmarks</H1>\n<DL><p>\n"


def as_bytes(content):
    if isinstance(content, bytes):
        return content
    return (content if isinstance(content, str) else json.dumps(content)).encode()


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, as_bytes(content))
    return data.getvalue()


def safari(*rows):
    return {"metadata": {"browser_name": "Safari", "data_type": "history"}, "history": rows}


def row(page, at=NOON, **more):
    url = f"https://example.org/{page}"
    return {"url": url, "title": page.title(), "time_usec": int(at * 1e6)} | more


@pytest.fixture
def bring(vault, tmp_path):
    def bring(content, made_at=None, **options):
        (path := tmp_path / "export").write_bytes(as_bytes(content))
        if made_at:
            os.utime(path, (made_at, made_at))
        return vault.owner.import_file(path, **options)

    return bring


def titles(vault):
    return sorted(item.title for item in everything(vault))


def test_a_chatgpt_conversation_is_its_kept_branch_with_a_sighting_a_day(vault, bring):
    chat = chatgpt_chat("Kiln", ["How hot for stoneware?", "Cone six.", "And cooling?"])
    nodes = chat["mapping"]
    nodes["1"]["message"]["content"]["parts"] = [
        {"asset_pointer": "file-service://x"},
        'Cone six, says \ue200entity\ue202["people","Leach",0]\ue201. \ue200cite\ue202turn0\ue201',
    ]
    nodes["2"]["message"]["create_time"] += 2 * DAY
    nodes["dropped"] = {"parent": "0", "message": chatgpt_message("assistant", "Raku", NOON + DAY)}
    unseen = {
        "call": chatgpt_message("assistant", "search(glaze)", NOON, recipient="web"),
        "result": chatgpt_message("tool", "Ten results", NOON),
        "profile": chatgpt_message(
            "user", "I am a potter", NOON, metadata={"is_visually_hidden_from_conversation": True}
        ),
    }
    for name, message in unseen.items():
        nodes[name] = {"parent": nodes["1"]["parent"], "message": message}
        nodes["1"]["parent"] = name

    report = bring([chat, {"title": "Nothing said", "id": "e"}])

    assert report.describe() == "Imported 1 new, 1 empty or not pages."
    (item,) = everything(vault)
    assert item.content == (
        "User: How hot for stoneware?\n\nChatGPT: Cone six, says Leach.\n\nUser: And cooling?"
    )
    assert (item.type, item.subtype, item.url) == ("note", "chat", "https://chatgpt.com/c/Kiln")
    assert sorted(item.seen) == [
        (NOON * 1000, "edited", "ChatGPT"),
        ((NOON + 2 * DAY + 2) * 1000, "edited", "ChatGPT"),
    ]
    assert found(vault, "stoneware", type="chat")


def test_a_claude_conversation_has_its_artifacts_and_attachments_but_no_thinking(vault, bring):
    chat = claude_chat("Rota", ["Draft a rota", "A first try", "Here it is"])
    question, dropped, kept = chat["chat_messages"]
    dropped["parent_message_uuid"] = kept["parent_message_uuid"] = question["uuid"]
    question["attachments"] = [
        {"file_name": "staff.txt", "extracted_content": "Ines, Bo"},
        {"file_name": ".env", "extracted_content": "REGION=north"},
    ]
    kept["sender"] = "assistant"
    kept["content"] += [
        {"type": "thinking", "thinking": "Let me see"},
        {"type": "tool_use", "name": "artifacts", "input": {"content": "Monday: Ines"}},
    ]
    bring([chat])
    assert everything(vault)[0].content == (
        "User: Draft a rota\n\n[Attached: staff.txt]\nInes, Bo\n\n"
        "Claude: Here it is\n\nMonday: Ines"
    )


@pytest.mark.parametrize("make", [chatgpt_chat, claude_chat])
def test_a_later_export_updates_a_conversation_and_an_earlier_one_does_not(vault, bring, make):
    first, later = make("Tides", ["When is low water?"]), make("Tides", ["When?", "At dusk."])
    bring([first])
    assert bring([first]).describe() == "Imported 0 new, 1 already here."
    assert bring([later]).counts.updated == 1
    assert bring([first]).known == 1
    (item,) = everything(vault)
    assert item.content.endswith("At dusk.")
    assert len(item.seen) == 1


def test_an_unknown_speaker_is_reported_and_not_guessed(vault, bring):
    chats = [claude_chat(name, ["Hello"]) for name in "AB"]
    chats[0]["chat_messages"][0]["sender"] = "Human "
    chats[1]["chat_messages"][0]["sender"] = "guest"
    assert bring(chats).errors[0].startswith("conversation 2: a message must be from one of user")
    assert everything(vault)[0].content == "User: Hello"


def test_secrets_and_exclusions_apply(vault, bring):
    vault.owner.add_rule("domain", "example.net")
    bring([claude_chat("Deploy", [f"Why does the deploy fail with {TOKEN} in it?"])])
    report = bring(POCKET + f"Private,https://example.net/a,{NOON},,unread\n")
    assert report.left_out == {"excluded": 1}
    assert "[REDACTED" in everything(vault)[0].content
    assert not traces(vault, TOKEN)


def test_a_forgotten_conversation_stays_out_though_it_went_on(memex, vault, bring):
    bring([chatgpt_chat("Gift", ["A present for Mo?"])])
    memex.run("forget", everything(vault)[0].id, "--yes")
    later = [chatgpt_chat("Gift", ["A present for Mo?", "A kite."], at=clock.now() // 1000 + 60)]
    assert bring(later).left_out == {"forgotten": 1}
    assert bring(later, restore=True).counts.added == 1


@pytest.mark.parametrize("chunk", [7, 64, 1 << 20])
@pytest.mark.parametrize("indent", [None, 2])
def test_bad_conversations_are_named_and_the_rest_go_in(vault, bring, monkeypatch, chunk, indent):
    monkeypatch.setattr(json_lists, "_CHUNK_CHARS", chunk)
    chats = [claude_chat(name, ['Is {"a": 1.5e3} valid? é', "Yes"]) for name in "ABCDEFG"]
    chats[1]["chat_messages"] = 5
    chats[2]["created_at"] = "soon"
    text = json.dumps([*chats[:6], None, chats[6]], indent=indent)
    report = bring(text.replace('"name": "E"', '"name": E')[:-40])
    assert report.errors == [
        "conversation 2: it is not shaped as in an export of Claude conversations",
        "conversation 3: created_at must be a Unix time, or a time such as 2026-08-10T09:00:00Z",
        "conversation 5: not valid JSON (Expecting value)",
        "conversation 7: it must be a JSON object",
        "conversation 8: not valid JSON, or the file was cut short here",
    ]
    assert titles(vault) == ["A", "D", "F"]


@pytest.mark.parametrize(
    "saved",
    [
        lambda chats: json.dumps({"conversations": chats}),
        lambda chats: "\r\n".join(map(json.dumps, chats)),
        lambda chats: json.dumps(chats, ensure_ascii=False, sort_keys=True).encode("utf-16"),
        lambda chats: zipped({f"conversations-00{n}.json": [c] for n, c in enumerate(chats)}),
        lambda chats: zipped({"part-1.zip": zipped({"a/x.JSON": chats}), "user.json": {"id": 1}}),
    ],
)
def test_conversations_however_they_were_saved(vault, bring, saved):
    assert not bring(saved([chatgpt_chat(name, ["Hello"]) for name in ("Crème", "東京")])).failed
    assert titles(vault) == ["Crème", "東京"]


@pytest.mark.parametrize("chunk", [5, 1 << 20])
def test_bookmarks_keep_their_dates_folders_tags_and_notes(vault, bring, monkeypatch, chunk):
    monkeypatch.setattr(bookmarks, "_CHUNK_CHARS", chunk)
    report = bring(
        f"""{NETSCAPE}<DT><H3>Garden</H3><DD>About the folder<DL><p><dt><h3>Pests</h3><dl>
        <DT><A HREF="https://example.org/s?a=1&region=2" ADD_DATE="{NOON}" TAGS="slugs,organic"
        >Copper &amp; wool</A><DD>Try in April</DL>
        <DT><A HREF="javascript:print()">Print</A>
        <DT><A ADD_DATE="{NOON}">No address</A></DL>
        <DT><A HREF="https://example.org/top" ADD_DATE="{NOON}000000">Top</A></DL>"""
    )
    assert (report.errors, report.empty) == (["line 8: it has no address"], 1)
    slugs, top = sorted(everything(vault), key=lambda item: item.title)
    assert (slugs.title, slugs.url) == ("Copper & wool", "https://example.org/s?a=1&region=2")
    assert (slugs.type, slugs.subtype, slugs.has_text) == ("download", "link", False)
    assert slugs.metadata["folder"] == "Garden / Pests"
    assert slugs.metadata["tags"] == ["slugs", "organic"]
    assert slugs.seen == top.seen == [(NOON * 1000, "shared", "Bookmarks")]
    assert "folder" not in top.metadata
    assert all(len(found(vault, word)) == 1 for word in ("pests", "organic", "april"))


@pytest.mark.parametrize("also_visited", [False, True])
def test_a_bookmark_without_a_date_is_not_new_in_a_later_export(memex, vault, bring, also_visited):
    undated = NETSCAPE + '<DT><A HREF="https://example.org/a">Owls</A>'
    if also_visited:
        visit(vault, "https://example.org/a", "Owls", at=1000)
    bring(undated, made_at=NOON)
    assert bring(undated).describe() == "Imported 0 new, 1 already here."
    assert everything(vault)[0].seen[0] == (NOON * 1000, "shared", "Bookmarks")
    memex.run("forget", "--type", "download", "--yes")
    assert bring(undated).left_out == {"forgotten": 1}
    assert len(everything(vault)) == also_visited


TABLES = {
    "Pocket": POCKET + f'"Crème, brûlée",https://example.org/a,{NOON},pudding|french,unread\n',
    "Instapaper": "URL,Title,Selection,Folder,Timestamp,Tags\n"
    f'https://example.org/a,"Crème, brûlée",,Unread,{NOON},"[""pudding"",""french""]"\n',
    "Raindrop": "id,title,note,excerpt,url,tags,created,cover,highlights,favorite\n"
    '1,"Crème, brûlée",,,https://example.org/a,"pudding, french",2026-03-04T12:00:00.000Z,,,false',
}


@pytest.mark.parametrize("app", TABLES)
@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: ("My links\r\r" + text.replace("\n", "\r")).encode("utf-8-sig"),
        lambda text: "sep=;\n" + text.replace(",", ";").replace("; ", ", ").replace('";""', '",""'),
        lambda text: zipped({"part_000000.csv": text}),
    ],
)
def test_tables_of_links_however_they_were_saved(vault, bring, app, saved):
    assert bring(saved(TABLES[app])).describe() == "Imported 1 new."
    assert bring(TABLES[app]).describe() == "Imported 0 new, 1 already here."
    (item,) = everything(vault)
    assert (item.title, item.metadata["tags"]) == ("Crème, brûlée", ["pudding", "french"])
    assert item.seen == [(NOON * 1000, "shared", app)]


def test_bad_rows_are_named_by_their_line(vault, bring):
    report = bring(
        POCKET + f'"Two\nlines",https://example.org/a,{NOON},,\n'
        f'"Open quote,https://example.org/b,{NOON},,\n'
        f"Swallowed,https://example.org/c,{NOON},,\n"
        "Vague,https://example.org/d,01/02/2026,,\n"
        f"Cut,example,{NOON},,\n"
    )
    assert [error.split(":")[0] for error in report.errors] == ["line 4", "line 6", "line 7"]
    assert titles(vault) == ["Swallowed", "Two lines"]


@pytest.mark.parametrize("unpacked", [False, True])
def test_safaris_passwords_and_cards_are_never_opened(vault, tmp_path, monkeypatch, unpacked):
    wanted = {
        "Verlauf - Ricardo.json": safari(
            row("herons"),
            row("hop", destination_url="https://example.org/herons"),
            row("down", latest_visit_was_load_failure=True),
            row("login"),
        ),
        "Bookmarks.html": NETSCAPE + '<DT><A HREF="https://example.org/owls">Owls</A>',
    }
    secret = ("Passwords.csv", "PaymentCards.json", "Zahlungskarten.json", "Jelszavak.csv")
    (path := tmp_path / "Safari.zip").write_bytes(zipped(dict.fromkeys(secret, "x") | wanted))
    if unpacked:
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path := tmp_path / "Safari")
    opened, member = set(), finding.Member

    def watched(name, size, opener):
        return member(name, size, lambda: opened.add(name) or opener())

    monkeypatch.setattr(finding, "Member", watched)
    assert vault.owner.import_file(path).describe() == "Imported 2 new, 3 empty or not pages."
    assert opened == wanted.keys()
    assert titles(vault) == ["Herons", "Owls"]


def test_takeouts_history_merges_with_live_visits(vault, bring):
    visit(vault, "https://example.org/herons", "Herons", at=NOON * 1000 + 1)
    rows = [row("herons"), row("herons", NOON - DAY), row("ad", page_transition="AUTO_SUBFRAME")]
    takeout = zipped({"Takeout/Chrome/Verlauf.json": {"Browser History": rows, "Session": [{}]}})
    assert not bring(takeout).failed
    assert bring(takeout).known == 2
    (item,) = everything(vault)
    assert sorted(seen.at for seen in item.seen) == [(NOON - DAY) * 1000, NOON * 1000 + 1]


def test_visits_of_a_forgotten_or_paused_time_stay_out(memex, vault, bring):
    memex.run("forget", "--after", "2026-03-03", "--before", "2026-03-06", "--yes")
    memex.run("pause")
    rows = [row("then"), row("now", clock.now() / 1000), row("earlier", NOON - 9 * DAY)]
    assert bring(safari(*rows)).left_out == {"forgotten": 1, "paused": 1}
    assert titles(vault) == ["Earlier"]


@pytest.mark.parametrize(
    "time",
    [
        "Mar 4, 2026, 4:00:00\u202fAM PST",
        "04.03.2026, 13:00:00 MEZ",
        "2026年3月4日 21:00:00 JST",
        "4 Mar 2026, 17:30:00 IST",
    ],
)
def test_my_activity_as_html_and_as_json_is_the_same_visit(vault, bring, monkeypatch, time):
    monkeypatch.setenv("TZ", "Asia/Kolkata")
    url = "https://www.google.com/url?q=https://example.org/herons&usg=x"
    cell = (
        '<div class="outer-cell mdl-cell"><div class="content-cell mdl-cell">Visited\xa0'
        f'<a href="{url.replace("&", "&amp;")}">Herons</a><br>{time}<br></div>'
        '<div class="content-cell"><b>Products:</b><br>&emsp;Chrome<br></div></div>'
    )
    assert bring(f"<html><body>{cell}</body></html>").describe() == "Imported 1 new."
    entry = {"header": "example.org", "title": "Visited Herons", "products": ["Chrome"]}
    entries = [entry | {"titleUrl": url, "time": "2026-03-04T12:00:00.750Z"}, entry]
    assert bring(entries).describe() == "Imported 0 new, 1 already here, 1 empty or not pages."
    (item,) = everything(vault)
    assert (item.title, item.url) == ("Herons", "https://example.org/herons")
    assert item.seen == [(NOON * 1000, "visited", "Chrome")]


def test_an_archive_that_is_damaged_or_has_no_export_says_so(vault, bring):
    with pytest.raises(InvalidInput, match="with no export"):
        bring(zipped({"data.json": [1]}))
    archive = zipped({"a.json": safari(row("herons")), "b.json": safari(row("egrets"))})
    with pytest.raises(InvalidInput, match="damaged or cut short"):
        bring(archive[:-30])
    report = bring(archive.replace(b"Egrets", b"Ibises"))
    assert report.errors[0].startswith("b.json: it cannot be read")
    assert titles(vault) == ["Herons"]


def test_progress_goes_by_the_bytes_of_all_members(bring):
    steps = []
    rows = [row(f"page-{n}") for n in range(1000)]
    bring(zipped({"a.json": safari(*rows), "b.json": safari(*rows)}), progress=steps.append)
    assert [step for step in steps if step] == [0.5, 0.5]


def test_imported_items_survive_an_export_of_the_vault(vault, bring, tmp_path):
    bring([chatgpt_chat("Kiln", ['What are "mapping": and "current_node": for?'])])
    bring(TABLES["Pocket"])
    vault.owner.export_to(path := tmp_path / "vault.jsonl")
    with with_settings(vault, data_dir=tmp_path / "other") as other:
        assert other.owner.import_file(path).describe() == "Imported 2 new."
        assert list(other.owner.export()) == list(vault.owner.export())


def test_an_export_can_be_piped(memex):
    assert memex.json("import", "-", input=TABLES["Pocket"])["added"] == 1


def test_add_and_downloads_point_to_import(memex, home, tmp_path):
    (path := tmp_path / "links.html").write_text(NETSCAPE + '<DT><A HREF="https://a.example">A</A>')
    assert "export of bookmarks, and `memex import` reads" in memex.run("add", path).stdout
    (table := tmp_path / "sites.csv").write_text("title,url\nHerons,https://a.example\n")
    assert memex.run("add", table).stdout.startswith("Saved. ")

    (folder := home / "Downloads").mkdir(exist_ok=True)
    (path := folder / "data.zip").write_bytes(zipped({"c.json": [claude_chat("Rota", ["Hi"])]}))
    os.utime(path, (NOON, NOON))
    memex.run("sync", "files")
    (item,) = memex.found("data.zip")
    assert item["status"] == "partial"
    assert "Claude conversations, and `memex import`" in item["reason"]


def test_an_export_whose_first_accent_comes_late_is_still_utf8(vault, bring):
    filler = f"Plain,https://example.org/a,{NOON},{'x' * 1000},unread\n"
    rows = filler * (finding.HEAD_BYTES // len(filler) + 1)
    bring(f"{POCKET}{rows}Größe der Küche,https://example.org/b,{NOON},,unread\n")
    assert [hit.item.title for hit in vault.search("Küche").hits] == ["Größe der Küche"]
