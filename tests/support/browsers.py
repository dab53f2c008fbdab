"""The command lines of real browsers that can reach only a test's own server."""

import json
import os
import signal
import subprocess
from contextlib import contextmanager

from tests.support.needs import program

HOST = "pages.test"


def chromium(home, port):
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
        "--disable-component-update --disable-sync --no-proxy-server --remote-debugging-port=0 "
        "--password-store=basic --use-mock-keychain"
    )
    return [
        program("chromium", "chromium-browser", "google-chrome"),
        *flags.split(),
        *["--no-sandbox"] * (os.geteuid() == 0),
        f"--user-data-dir={home}/.config/chromium",
        f"--host-resolver-rules=MAP {HOST} 127.0.0.1, MAP * ~NOTFOUND",
    ]


def firefox(home, port, more_preferences=()):
    profile = home / ".mozilla/firefox/test.default"
    profile.mkdir(parents=True)
    # Whatever else Firefox asks for goes to the test's server as a proxy, which refuses it.
    preferences = {
        "network.dns.localDomains": HOST,
        "network.dns.forceResolve": "127.0.0.1",
        "network.proxy.type": 1,
        "network.proxy.http": "127.0.0.1",
        "network.proxy.http_port": port,
        "network.proxy.ssl": "127.0.0.1",
        "network.proxy.ssl_port": port,
        "network.proxy.no_proxies_on": HOST,
        "network.proxy.failover_direct": False,
        "network.proxy.allow_bypass": False,
        "network.trr.mode": 5,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
        "dom.security.https_first": False,
        "datareporting.policy.dataSubmissionEnabled": False,
        "browser.startup.homepage_override.mstone": "ignore",
    } | dict(more_preferences)
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))
    return [program("firefox-esr", "firefox"), "--headless", "--no-remote", "--profile", profile]


@contextmanager
def running(command):
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdout=quiet, stderr=quiet, start_new_session=True) as process:
        try:
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)
