import json
import select
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest

from memex.presence import announced
from tests.support.needs import eventually
from tests.support.program import COMMAND
from tests.tunnel.stand_in import ADDRESS


@pytest.fixture
def unused_port(memex):
    """Reserved for this test, with nothing listening yet."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        memex.env["OMNICONTEXT_PORT"] = reserved.getsockname()[1]
        yield reserved


@contextmanager
def memex_tunnel(memex, *options):
    with subprocess.Popen(
        [*COMMAND, "tunnel", *options],
        env=memex.environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def test_the_address_is_printed_once_it_is_ready(memex, cloudflared):
    announcement = memex.data_dir / "tunnel.json"
    with memex.daemon() as daemon, memex_tunnel(memex, "--json") as command:
        assert cloudflared.start()["arguments"][-2:] == ["--url", daemon.url]
        eventually((cloudflared.folder / "asked").exists)
        assert not select.select([command.stdout], [], [], 0.3)[0]
        assert not announcement.exists()

        cloudflared.become("connected")
        assert json.loads(command.stdout.readline())["url"] == ADDRESS
        assert json.loads(announcement.read_text()) == {"url": ADDRESS, "pid": command.pid}
        command.send_signal(signal.SIGTERM)
        assert command.wait(20) == 0
        assert not announcement.exists()
        assert not cloudflared.is_running()


def test_it_does_not_outlive_a_killed_command(memex, cloudflared, unused_port):
    cloudflared.become("connected")
    with memex_tunnel(memex) as command:
        assert ADDRESS in command.stdout.readline()
        assert "memex run" in command.stderr.readline()
        command.kill()
        eventually(lambda: not cloudflared.is_running())


def test_the_rules_of_another_tunnel_are_not_served(memex, cloudflared, unused_port, home):
    (home / ".cloudflared").mkdir()
    (home / ".cloudflared/config.yml").write_text("ingress:\n  - service: http_status:404\n")
    cloudflared.become("connected")
    with memex_tunnel(memex) as command:
        assert ADDRESS in command.stdout.readline()


def test_it_closes_when_another_program_takes_the_port(memex, cloudflared, unused_port):
    cloudflared.become("connected")
    with memex_tunnel(memex) as command:
        assert ADDRESS in command.stdout.readline()
        unused_port.listen()
        assert command.wait(20) == 1
        assert "another program" in command.stderr.read()
    assert not cloudflared.is_running()
    assert "another program" in memex.run("tunnel", status=1).stderr
    assert cloudflared.starts() == 1


def test_a_failure_is_explained_and_no_address_is_given(memex, cloudflared, unused_port):
    cloudflared.become("refused")
    done = memex.run("tunnel", status=1)
    assert "gave no quick tunnel" in done.stderr
    assert "trycloudflare" not in done.stdout + done.stderr


def test_a_missing_program_gets_an_install_hint(memex, tmp_path):
    memex.env["OMNICONTEXT_CLOUDFLARED"] = tmp_path / "absent"
    assert "Install cloudflared" in memex.json("tunnel", status=1)["error"]


def test_a_second_tunnel_is_refused_with_the_address_of_the_first(memex):
    with announced(memex.data_dir, ADDRESS):
        assert f"open already, at {ADDRESS}" in memex.run("tunnel", status=1).stderr
