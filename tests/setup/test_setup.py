import plistlib
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from memex import presence
from memex.settings import SETTING_NAMES, load_settings, read_env_file, save_setting
from tests.support.history import ChromiumHistory
from tests.support.program import Daemon

PHONE_KEY = "phone-" + "abcdefgh" * 4


@pytest.fixture
def kept(memex):
    return lambda: load_settings({"OMNICONTEXT_DATA_DIR": str(memex.data_dir)})


@pytest.fixture
def old_agent(home, on_macos, cli, monkeypatch, managers):
    monkeypatch.delenv("OMNICONTEXT_API_KEY")
    (project := home / "code/memex").mkdir(parents=True)
    (project / ".env").write_text(
        f'OMNICONTEXT_API_KEY="{PHONE_KEY}"\nOMNICONTEXT_NO_CLIPBOARD=1\nOTHER=x\n'
        "OMNICONTEXT_CLIPBOARD_MAX_COUNT=lots\n"
    )
    file = home / "Library/LaunchAgents/com.omnicontext.daemon.plist"
    file.parent.mkdir(parents=True)
    agent = {"Label": file.stem, "WorkingDirectory": str(project), "RunAtLoad": True}
    file.write_bytes(plistlib.dumps(agent | {"ProgramArguments": [shutil.which("sleep"), "60"]}))
    managers.set(jobs={file.stem: 0})
    return file


def test_yes_ends_well_without_a_service_manager(cli, home, managers, monkeypatch, on_linux):
    managers.set(session=False)
    (home / ".cursor").mkdir()
    history = ChromiumHistory(home / "History")
    history.visit("https://example.org/otters", "All about otters")
    history.close()
    monkeypatch.setenv("OMNICONTEXT_HISTORY_FILES", str(home / "History"))
    said = cli("setup", "--yes")
    assert "What leaves this machine" in said and "1 new" in said
    assert "not running" in said and "memex run" in said and "[Y/n]" not in said
    assert "memex" in (home / ".cursor/mcp.json").read_text()
    assert not (home / ".codex").exists() and not (home / ".config/systemd").exists()
    assert "otters" in cli("search", "otters")


def test_answers_are_kept_and_become_the_defaults(cli, home, kept, monkeypatch):
    monkeypatch.delenv("OMNICONTEXT_FETCH_LINKS")
    (home / ".cursor").mkdir()
    cli("setup", input="n\n\nwhat?\ny\nY\nno\nn\nn\nn\n")
    for _ in range(2):
        assert kept().no_clipboard and kept().no_browser_history and not kept().fetch_links
        assert not (kept().no_screenshots or kept().no_downloads or kept().no_notes)
        assert not (home / ".cursor/mcp.json").exists()
        cli("setup", "--yes", "--without", "service", "--without", "assistants")


def test_stopping_halfway_changes_nothing(cli, memex):
    assert "nothing was changed" in cli("setup", input="n\nn\n", status=1)
    assert not memex.data_dir.exists()


def test_a_step_that_fails_is_told_and_the_others_happen(cli, home):
    for folder in (".cursor", ".gemini"):
        (home / folder).mkdir()
    (home / ".cursor/mcp.json").write_text("{")
    assert "left as it is" in cli("setup", "--yes", "--without", "service", status=1)
    assert (home / ".gemini/settings.json").exists()


def test_the_typescript_agent_is_replaced_and_its_key_works(cli, memex, managers, old_agent, kept):
    save_setting(memex.data_dir, "OMNICONTEXT_API_KEY", "earlier-" * 5)
    said = cli("setup", "--yes")
    assert PHONE_KEY not in said and "Not taken over: OMNICONTEXT_CLIPBOARD_MAX_COUNT" in said
    assert list(managers.state["jobs"]) == ["com.omnicontext.memex"] and not old_agent.exists()
    assert kept().no_clipboard and "OTHER" not in read_env_file(kept().env_file)
    assert "earlier-" in next(memex.data_dir.glob(".env.*.bak")).read_text()
    process = type("Process", (), presence.find_daemon(memex.data_dir))
    assert Daemon(memex, process).request("/health", key=PHONE_KEY)[0] == 200


def test_the_typescript_agent_stays_if_the_user_says_so(cli, managers, old_agent, kept):
    cli("setup", input="n\n" * 9)
    assert old_agent.exists() and old_agent.stem in managers.state["jobs"]
    assert kept().api_key not in (None, PHONE_KEY)


def test_the_example_env_names_every_setting_with_its_default(tmp_path):
    text = (Path(__file__).parents[2] / ".env.example").read_text()
    lines = re.findall(r"^#(\w+=.*)$", text, re.MULTILINE)
    assert {line.partition("=")[0] for line in lines} == set(SETTING_NAMES) - {
        "OMNICONTEXT_DATA_DIR"
    }
    defaults = load_settings({"OMNICONTEXT_DATA_DIR": str(tmp_path)})
    (tmp_path / ".env").write_text("\n".join(lines))
    assert load_settings({"OMNICONTEXT_DATA_DIR": str(tmp_path)}) == defaults


def test_bash_completes_commands_and_clients(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    script = """
        eval "$(memex --show-completion 2>/dev/null)"
        COMP_WORDS=(memex doc) COMP_CWORD=1; _memex_completion memex; echo "${COMPREPLY[@]}"
        COMP_WORDS=(memex connect cl) COMP_CWORD=2; _memex_completion memex; echo "${COMPREPLY[@]}"
    """
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert done.stdout.split() == ["doctor", "claude-desktop", "claude-code"], done.stderr


def test_the_extension_is_offered_where_a_browser_can_load_it(cli, home, memex, on_linux):
    assert "browser extension" not in cli("setup", "--yes", "--without", "service")
    (profile := home / ".config/chromium/Default").mkdir(parents=True)
    ChromiumHistory(profile / "History").close()
    cli("setup", "--yes", "--without", "service", "--without", "extension")
    assert not (memex.data_dir / "extension").exists()
    assert "Load unpacked" in cli("setup", "--yes", "--without", "service")
    assert (memex.data_dir / "extension/manifest.json").exists()


def test_fetching_visited_pages_is_offered_and_off_unless_chosen(cli, kept, monkeypatch):
    monkeypatch.delenv("OMNICONTEXT_FETCH_LINKS")
    alone = "--without", "service", "--without", "assistants"
    assert "without cookies" in cli("setup", "--yes", *alone)
    assert not kept().fetch_visited
    cli("setup", *alone, input="y\n" * 8)
    assert kept().fetch_visited


def test_encryption_is_offered_only_to_someone_who_is_asked(cli, memex, keyring):
    alone = "--without", "service", "--without", "assistants"
    assert "Encrypt" not in cli("setup", "--yes", *alone)
    assert not cli("status", "--json")["encrypted"]
    assert "recovery phrase and keep it" in cli("setup", *alone, input="n\n" * 6 + "y\n")
    assert cli("status", "--json")["encrypted"]
    assert "memex_" not in (memex.data_dir / ".env").read_text()


def test_a_folder_of_notes_is_asked_for_last(cli, home, kept):
    alone = "--without", "service", "--without", "assistants"
    (folder := home / "My Notes").mkdir()
    (folder / "birds.md").write_text("A heron")
    answers = "n\nn\nn\ny\nn\nn\n"
    for last in ("", "\n", "n\n", "y\n" * 3, "~/Ntoes\n"):
        said = cli("setup", *alone, input=answers + last)
        assert not kept().notes_dirs and "Search by meaning" in said
    assert "There is no folder" in said
    for last in ("~/My Notes", f"{home}/My\\ Notes "):
        cli("setup", *alone, input=f"{answers}{last}\n")
        assert kept().notes_dirs == (folder,)
    assert "heron" in cli("search", "heron")
