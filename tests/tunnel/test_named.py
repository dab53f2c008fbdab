import os
import signal
import socket
from contextlib import contextmanager

import pytest

from memex import presence
from memex.daemon import tunnel
from memex.daemon.supervisor import Supervisor
from memex.settings import load_settings
from memex.vault import Vault
from tests.support.needs import eventually
from tests.support.program import KEY, files_holding

TOKEN = "tunnel-" + "t0k3n" * 12


@pytest.fixture(autouse=True)
def remote(memex):
    memex.env |= {"API_ALLOW_REMOTE": "1", "CLOUDFLARE_TUNNEL_TOKEN": TOKEN}


@pytest.fixture
def tunnel_alone(memex, monkeypatch):
    """The daemon's tunnel in this process, with its waits shortened."""
    monkeypatch.setattr(tunnel, "_STEP_SECONDS", 0.02)
    monkeypatch.setattr(tunnel, "_CHECK_SECONDS", 0.2)

    @contextmanager
    def run():
        monkeypatch.setenv("STAND_IN_DIR", str(memex.env["STAND_IN_DIR"]))
        supervisor = Supervisor(memex.data_dir, {"pid": os.getpid()})
        with (
            socket.create_server(("127.0.0.1", 0)) as listener,
            presence.claim(memex.data_dir),
            Vault.open(load_settings(memex.environment())) as vault,
        ):
            supervisor.announce(port=listener.getsockname()[1])
            tunnel.start_tunnel(vault, supervisor)
            try:
                yield lambda: presence.find_daemon(memex.data_dir)["trouble"].get("Tunnel", "")
            finally:
                supervisor.shut_down()

    return run


def test_it_is_restarted_and_stopped_and_its_token_stays_private(memex, cloudflared):
    memex.env["OMNICONTEXT_LOG_LEVEL"] = "debug"
    cloudflared.become("connected")
    with memex.daemon() as daemon:
        first = cloudflared.start()
        assert first["arguments"][-1] == "run"
        assert TOKEN not in " ".join(first["arguments"])
        assert first["environment"]["TUNNEL_TOKEN"] == TOKEN
        assert KEY not in first["environment"].values()
        os.kill(first["pid"], signal.SIGKILL)
        assert cloudflared.is_running(1)
        eventually(lambda: "Tunnel" not in daemon.info["trouble"])
    assert not cloudflared.is_running(1)
    assert "ended by signal 9" in (memex.data_dir / "daemon.log").read_text()
    assert not files_holding(memex.data_dir, TOKEN)


def test_it_does_not_outlive_a_killed_daemon(memex, cloudflared):
    with memex.daemon() as daemon:
        assert cloudflared.is_running()
        daemon.process.kill()
        eventually(lambda: not cloudflared.is_running())


def test_a_port_held_by_another_program_is_not_published(memex, cloudflared):
    with socket.create_server(("127.0.0.1", 0)) as other:
        memex.env["OMNICONTEXT_PORT"] = other.getsockname()[1]
        with memex.daemon():
            assert "in use" in memex.run("status").stdout
            assert cloudflared.starts() == 0
            other.close()
            assert cloudflared.is_running()


def test_a_missing_program_shows_in_status_with_a_hint(memex, tmp_path):
    memex.env["OMNICONTEXT_CLOUDFLARED"] = tmp_path / "absent"
    with memex.daemon() as daemon:
        eventually(lambda: "Tunnel" in daemon.info["trouble"])
        assert "Install cloudflared" in memex.run("status").stdout


def test_a_refused_token_is_named(cloudflared, tunnel_alone):
    cloudflared.become("refused")
    with tunnel_alone() as trouble:
        eventually(lambda: "check CLOUDFLARE_TUNNEL_TOKEN" in trouble())
        assert TOKEN not in trouble()


def test_running_without_a_connection_is_trouble_until_it_connects(cloudflared, tunnel_alone):
    with tunnel_alone() as trouble:
        assert "not connected" in eventually(trouble)
        cloudflared.become("connected")
        eventually(lambda: not trouble())


@pytest.mark.parametrize("missing", ["API_ALLOW_REMOTE", "CLOUDFLARE_TUNNEL_TOKEN"])
def test_it_needs_both_settings(memex, cloudflared, tunnel_alone, monkeypatch, missing):
    del memex.env[missing]
    started = []
    monkeypatch.setattr(Supervisor, "start", lambda self, part, run: started.append(part))
    with tunnel_alone():
        assert not started
