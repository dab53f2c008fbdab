import json
import subprocess
import sys

import pytest

from memex.auth import keys
from memex.cli.output import ask
from memex.vault import Grant
from tests.support.documents import pdf_bytes
from tests.support.program import KEY
from tests.support.vaults import TOKEN, copy, everything, visit


def test_json_has_the_shapes_of_the_contract(cli):
    saved = cli.json("add", "Herons", "nest", "--title", "Birds")
    assert saved == {"ok": True, "id": saved["id"], "message": "Saved."}
    item = cli.json("show", saved["id"])["asset"]
    assert item.keys() >= {"id", "type", "subtype", "content", "metadata", "status", "seen"}
    assert (item["content"], item["metadata"]["title"]) == ("Herons nest", "Birds")
    assert cli.json("recent")["assets"] == [item]
    answer = cli.json("search", "herons", "--when", "today")
    assert answer["results"][0]["asset"] == item
    assert answer["results"][0]["passages"] == [{"text": "Herons nest", "offset": 0}]
    assert (list(answer["range"]), answer["gaps"]) == (["after", "before"], [])
    assert json.loads(cli("export").out) == item
    for command in ("status", "config", "timeline", "pause", "resume", "exclude"):
        assert cli.json(command)["ok"] is True
        assert cli(command).out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["show", "nonesuch"], "No item"),
        (["add", TOKEN], "looks like a secret"),
        (["add", "-"], "empty"),
        (["add", "./absent"], "no file"),
        (["add", "absent.pdf"], "no file"),
        (["add", "~/My Papers/absent.pdf"], "no file"),
        (["import", "absent.jsonl"], "No such file"),
        (["export", "/absent/out.jsonl"], "Nothing was exported"),
        (["search", "x", "--when", "whenever"], "last week"),
        (["pause", "a while longer"], "30m"),
        (["sync", "history"], "No browser"),
        (["config", "set", "OMNICONTEXT_PORT", "many"], "port number"),
    ],
    ids=range(12),
)
def test_a_failure_exits_with_1_and_names_its_cause(cli, arguments, cause):
    printed = cli(*arguments, status=1)
    assert (printed.out, cause in printed.err) == ("", True), printed.err
    answer = cli.json(*arguments, status=1)
    assert answer["ok"] is False
    assert cause in answer.get("error", answer.get("message"))


@pytest.mark.parametrize(
    "command",
    [
        "search",
        "recent --type memo",
        "recent --limit 0",
        "forget",
        "forget abc --type note",
        "purge",
        "sync everything",
        "exclude --remove",
    ],
)
def test_wrong_usage_exits_with_2(cli, command):
    assert "Usage" in cli(*command.split(), status=2).err


def test_add_takes_a_file_a_link_and_standard_input(cli, tmp_path):
    (path := tmp_path / "paper.pdf").write_bytes(pdf_bytes(["Cover", "Herons nest"]))
    cli("add", path)
    assert "page 2: Herons nest" in cli("search", "herons").out
    cli("add", "-", input="Reunión de mañana".encode("utf-16"))
    assert "Reunión de mañana" in cli("search", "reunion").out
    assert "FETCH_LINKS is 0" in cli("add", "https://example.com/paper.pdf").out
    cli("add", "remember to read paper.pdf")
    cli("add", TOKEN, "--force")


def test_forget_previews_then_asks(cli, vault):
    copy(vault, "grey heron")
    for answer in (b"", b"n\n"):
        assert "grey heron" in cli("forget", "--query", "heron", input=answer, status=1).err
        assert everything(vault)
    assert cli("forget", "--query", "heron", input=b"y\n").out == "Forgot 1 item.\n"
    copy(vault, "grey goose")
    assert cli.json("purge", "--yes")["deleted"] == 1


def test_exclude_offers_to_forget_past_matches(cli, vault):
    visit(vault, "https://bank.example/")
    assert "match: 1" in cli("exclude", "--domain", "bank.example").out
    assert "Forgot 1 item" in cli("exclude", "--domain", "bank.example", "--forget").out
    assert cli.json("exclude", "--remove", "--domain", "bank.example")["rules"] == []


def test_an_import_with_a_broken_line_takes_the_rest_and_fails(cli, vault, tmp_path):
    copy(vault, "Herons")
    path = tmp_path / "out.jsonl"
    assert cli.json("export", path)["exported"] == 1
    assert path.stat().st_mode & 0o777 == 0o600
    path.write_text("{broken\n" + path.read_text())
    cli("purge", "--yes")
    printed = cli("import", path, "--restore", status=1)
    assert "line 1: not valid JSON" in printed.err
    assert len(everything(vault)) == 1


def test_captured_text_cannot_drive_the_terminal(cli, vault):
    clip = copy(vault, "Herons \x1b]0;title\x07 \x9b2J \u202a+34 600\u202c", app="\x1b[2J")
    for arguments in (["search", "herons"], ["recent"], ["show", clip.id], ["timeline"]):
        printed = cli(*arguments).out
        assert " +34 600" in printed
        assert not set(printed) & set("\x1b\x07\x9b\u202a")


def test_config_keeps_a_setting_and_never_shows_the_key(cli):
    cli("config", "set", "OMNICONTEXT_CLIPBOARD_MAX_COUNT", "5")
    printed = cli("config").out
    assert "OMNICONTEXT_CLIPBOARD_MAX_COUNT=5\n" in printed
    assert KEY not in printed
    cli("config", "unset", "OMNICONTEXT_CLIPBOARD_MAX_COUNT")
    assert cli.json("config")["settings"]["OMNICONTEXT_CLIPBOARD_MAX_COUNT"] == 2000


def test_search_loads_no_heavy_library(memex, vault):
    copy(vault, "Herons")
    command = [sys.executable, "-X", "importtime", "-m", "memex", "search", "herons"]
    done = subprocess.run(command, env=memex.environment(), capture_output=True, text=True)
    assert "Herons" in done.stdout
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "apsw" in loaded
    heavy = "PIL numpy onnxruntime pypdfium2 trafilatura lxml fastapi uvicorn mcp pydantic httpx2"
    assert loaded.isdisjoint([*heavy.split(), "rich", "Xlib", "watchfiles", "chardet"])


def test_finding_nothing_says_that_memex_is_stopped(memex):
    done = memex.run("search", "quokka")
    assert done.stdout == "No results.\n" and "not running" in done.stderr


def test_forgetting_an_empty_stretch_asks_about_later_syncs(memex):
    assert "a later sync" in memex.run("forget", "--when", "yesterday", input="y\n").stderr


def test_a_new_key_names_its_rights(memex):
    done = memex.run("keys", "create", "laptop", "--days", "3")
    assert "read · the last 3 days" in done.stderr and len(done.stdout.split()) == 1


def test_access_takes_a_key_by_the_name_that_it_is_listed_under(memex, vault):
    vault.save_text("The ferry leaves at noon")
    for grant in (keys.MAIN, Grant("work")):
        vault.as_client(grant).search("ferry")
    vault.owner.accesses()
    for name in ("main", "Work"):
        assert memex.run("access", "--client", name).stdout.count("The ferry leaves") == 1


def test_an_empty_type_does_not_make_a_key_for_every_type(memex):
    assert "cannot be empty" in memex.run("keys", "create", "x", "--type", "", status=1).stderr
    assert memex.json("keys", "list")["keys"] == []


def test_a_search_that_names_a_kind_and_finds_nothing_says_how_to_list_it(memex):
    assert "recent --type screenshot" in memex.run("search", "the screenshot of the fjord").stdout


def test_the_unknown_one_of_several_ids_is_named(memex, vault):
    known = vault.save_text("oars").id
    assert "(nope)" in memex.run("forget", known, "nope", "--yes", status=1).stderr


def test_a_relative_path_is_stored_whole(memex, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    done = memex.run("config", "set", "OMNICONTEXT_NOTES_DIRS", "notes:~/more")
    assert "Not there now: notes, ~/more." in done.stdout
    assert f"{tmp_path}/notes:~/more" in (memex.data_dir / ".env").read_text()


def test_importing_another_kind_of_file_says_so_briefly(memex, tmp_path):
    (file := tmp_path / "diary.txt").write_text("Dear diary\n" * 50)
    told = memex.run("import", file, status=1).stderr.splitlines()
    assert len(told) == 4 and "No item in it" in told[-1] and "`memex add`" in told[-1]


def test_a_search_shows_where_each_of_its_words_is(cli, tmp_path):
    pages = [
        "The boiler manual",
        "Fault F22 means low water pressure",
        "A boiler warranty",
    ]
    (file := tmp_path / "manual.pdf").write_bytes(pdf_bytes(pages))
    cli("add", file)
    shown = cli("search", "boiler F22").out
    assert "page 2: Fault F22 means" in shown and shown.count("boiler") == 1


def test_the_best_of_weak_matches_shows_its_text(cli):
    cli("add", "Fault F22 means low water pressure", "--title", "Manual")
    shown = cli("search", "water pump warranty").out
    assert "a weak match" in shown and "low water pressure" in shown


def test_a_terminal_gets_a_long_question_in_whole_words(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "24")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    monkeypatch.setattr(sys, "stdin", None)
    ask("Fetch the pages that you visit, without cookies?")
    assert capsys.readouterr().out == "Fetch the pages that\nyou visit, without\ncookies?\n"


def test_the_address_for_assistants_serves_as_the_public_address(memex):
    memex.env["OMNICONTEXT_PUBLIC_URL"] = "https://mcp/"
    assert memex.json("phone")["url"] == "https://mcp"
    memex.env["OMNICONTEXT_PUBLIC_URL"] = "https://me.example.org/mcp"
    assert memex.json("phone")["url"] == "https://me.example.org"
    assert memex.json("phone", "--url", "https://b.example/api/mcp")["url"] == "https://b.example"


def test_filters_the_digest_and_a_deletion_that_names_its_item(cli):
    cli("add", "221B Baker Street, London NW1 6XE")
    cli("add", "A grey heron")
    assert "Baker" not in cli("recent", "--has", "phone").out
    assert "Items: 2" in cli("digest").out
    gone = cli("forget", "--has", "address", "--yes")
    assert (gone.out, "Baker Street" in gone.err) == ("Forgot 1 item.\n", True)
    assert "heron" in cli("recent", "--order", "oldest").out


def test_exclude_says_when_a_rule_matches_nothing(cli, vault, tmp_path):
    visit(vault, "https://mybank.example/")
    copy(vault, "Hello", app="Slack")
    assert "no app in the vault. Did you mean Slack?" in cli("exclude", "--app", "Slak").out
    assert "Did you mean mybank.example?" in cli("exclude", "--domain", "bank").out
    assert "no such file or folder" in cli("exclude", "--path", str(tmp_path / "tax")).out
