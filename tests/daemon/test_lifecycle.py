import logging
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from memex import presence
from memex.daemon import capture, logs, supervisor
from memex.daemon.supervisor import Supervisor
from memex.settings import load_settings
from tests.support.history import ChromiumHistory
from tests.support.mcp import over_stdio
from tests.support.needs import eventually
from tests.support.vaults import ago, copy, everything, found, write_lines


def states(vault):
    return {source["name"]: source for source in vault.status()["sources"]}


def test_one_daemon_a_folder_and_a_clean_stop(memex, vault):
    del memex.env["OMNICONTEXT_API_KEY"]
    crashed = memex.start()
    key = load_settings(memex.environment()).api_key
    crashed.process.kill()
    crashed.process.wait()
    assert not vault.status()["daemon"]["running"]

    with memex.daemon() as daemon:
        assert load_settings(memex.environment()).api_key == key
        second = memex.run("run", status=1)
        assert (
            f"already running for {memex.data_dir} (process {daemon.info['pid']})" in second.stderr
        )
        assert vault.status()["daemon"]["url"] == daemon.url
        assert daemon.stop() == 0
    assert not (memex.data_dir / "daemon.json").exists()
    log = (memex.data_dir / "daemon.log").read_text()
    assert log.endswith("Memex stopped\n")
    assert key not in log


def test_capture_goes_on_with_no_display_a_port_in_use_and_a_failing_source(memex, vault, home):
    (downloads := home / "Downloads").mkdir()
    (downloads / "before.txt").write_text("Egrets")
    (history := home / "History").write_text("not a database" * 100)
    copy(vault, "A stale clip", at=ago(days=40))
    old = {"id": "phone-1", "type": "clipboard", "content": "Storks"}
    write_lines(memex.data_dir / "db.json", [[old | {"metadata": {"createdAt": "2020-01-01"}}]])
    with socket.create_server(("127.0.0.1", 0)) as squatter:
        port = squatter.getsockname()[1]
        memex.env |= {"OMNICONTEXT_PORT": port, "OMNICONTEXT_HISTORY_FILES": history}
        with memex.daemon() as daemon:
            (downloads / "after.txt").write_text("Herons")
            eventually(lambda: found(vault, "herons") and found(vault, "egrets"))
            eventually(lambda: not found(vault, "stale"))
            assert found(vault, "storks")
            shown = memex.run("status").stdout
            assert f"Port {port} is in use" in shown
            assert "display" in states(vault)["Clipboard"]["message"]
            assert "failing since" in shown

            squatter.close()
            history.unlink()
            browser = ChromiumHistory(history)
            browser.visit("https://example.com/ibis", "Ibis")
            # This process knows of no history file, so it is the daemon that syncs.
            assert [report.state for report in vault.sync("history")] == ["ok"]
            browser.close()
            assert found(vault, "ibis")
            eventually(lambda: daemon.info.get("port") == port and not daemon.info["trouble"])


@pytest.fixture
def parts(vault):
    yield (running := Supervisor(vault.settings.data_dir, {}))
    running.shut_down()


def test_a_part_that_fails_is_started_again_and_its_words_are_not_shown(parts, vault, monkeypatch):
    monkeypatch.setattr(supervisor, "_FIRST_RETRY_SECONDS", 0.01)
    runs = threading.Semaphore(0)

    def fail():
        runs.release()
        raise ValueError("zanzibarite")

    with presence.claim(vault.settings.data_dir):
        parts.start("Flaky", fail)
        assert all(runs.acquire(timeout=30) for _ in range(3))
        trouble = vault.status()["daemon"]["trouble"]["Flaky"]
    assert trouble.startswith("Unexpected ValueError in fail")
    assert "zanzibarite" not in trouble


def test_the_worker_is_gone_once_the_queue_is_empty(parts, vault, monkeypatch):
    monkeypatch.setattr(capture, "_WORKER_IDLE_SECONDS", 0.1)
    runners, real = [], capture.Runner
    monkeypatch.setattr(
        capture, "Runner", lambda *given: runners.append(real(*given)) or runners[-1]
    )
    vault.save_upload(b"Herons", "birds.txt")
    capture.Capture(vault, parts).start_the_rest()
    eventually(lambda: everything(vault)[0].status == "ready")
    eventually(lambda: not any(runner.worker.is_running for runner in runners))


def test_the_log_rotates_and_sets_the_typescript_log_aside(vault, monkeypatch):
    logger = logging.getLogger("memex")
    for name, value in (("handlers", []), ("propagate", True), ("level", logger.level)):
        monkeypatch.setattr(logger, name, value)
    monkeypatch.setattr(logs, "_MAX_BYTES", 200)
    folder = vault.settings.data_dir
    (folder / "daemon.log").write_text("[Clipboard] Captured: zanzibarite")
    logs.start_logging(vault.settings)
    for number in range(20):
        copy(vault, f"clip {number}")
    for handler in logger.handlers:
        handler.close()
    assert len(list(folder.glob("daemon.log*"))) == 3
    assert vault.status()["leftovers"] == ["daemon.typescript.log"]


def test_changed_settings_apply_at_once_and_no_request_is_refused(memex, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "oars.md").write_text("Varnish the oars")
    with memex.daemon() as daemon, ThreadPoolExecutor() as pool:
        url, done = daemon.url, threading.Event()

        def keep_asking():
            port = daemon.info["port"]
            while not done.wait(0.02):
                socket.create_connection(("127.0.0.1", port)).close()

        asking = pool.submit(keep_asking)
        said = memex.run("config", "set", "OMNICONTEXT_NOTES_DIRS", notes).stdout
        done.set()
        asking.result()
        assert "has read the new settings" in said and daemon.url == url
        assert not memex.json("status")["needsRestart"]
        eventually(lambda: daemon.request("/search?q=varnish")[1]["results"])

        started = daemon.info["startedAt"]
        for line, is_bad in (
            ("OMNICONTEXT_NO_NOTES=perhaps", True),
            ("OMNICONTEXT_NO_NOTES=0", False),
        ):
            with (memex.data_dir / ".env").open("a") as file:
                file.write(line + "\n")
            presence.wake_daemon(memex.data_dir)
            eventually(lambda: ("Settings" in daemon.info["trouble"]) == is_bad)  # noqa: B023
        assert daemon.info["startedAt"] == started
        assert memex.json("stop")["stopped"]
        assert daemon.process.wait(20) == 0
    assert not memex.json("stop")["stopped"]


def test_the_log_is_not_copied_into_the_file_that_launchd_never_rotates(memex, home):
    kept = home / "Library/Logs/com.omnicontext.memex.log"
    kept.parent.mkdir(parents=True)
    script = """import logging, memex.daemon.logs, memex.settings
memex.daemon.logs.start_logging(memex.settings.load_settings())
logging.getLogger("memex").info("started")"""
    memex.data_dir.mkdir()
    environment = memex.environment() | {"HOME": str(home)}
    for path, is_copied in ((kept, False), (home / "terminal", True)):
        with path.open("w") as stderr:
            command = [sys.executable, "-c", script]
            subprocess.run(command, env=environment, stderr=stderr, check=True)
        assert ("started" in path.read_text()) == is_copied


def test_an_open_stdio_server_follows_the_settings(memex, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "oars.md").write_text("Varnish the oars")
    del memex.env["OMNICONTEXT_FETCH_LINKS"]
    with over_stdio(memex) as assistant:
        memex.run("config", "set", "OMNICONTEXT_NOTES_DIRS", notes)
        memex.run("config", "set", "OMNICONTEXT_FETCH_LINKS", "0")
        assistant.ask("sync_notes_now")
        assert "Varnish" in assistant.ask("search_vault", query="oars")
        assert "fetching is off" in assistant.ask(
            "read_page", id=memex.found("oars")[0]["id"], fails=True
        )
