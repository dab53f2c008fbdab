"""A real GNOME Keyring on a session bus of its own. conftest.py offers the `keyring` fixture."""

import os
import signal
import subprocess
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from tests.support.needs import eventually, program

PASSWORD = "login password"
_LOGIN = "/org/freedesktop/secrets/collection/login"
# It starts no service on demand, so no dialog can appear: every prompt counts as dismissed.
_BUS = """<busconfig>
  <type>session</type>
  <listen>unix:path={folder}/bus</listen>
  <policy context="default">
    <allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/>
  </policy>
</busconfig>"""


class Keyring:
    """One machine's keychain. `env` is what a process needs to reach it."""

    def __init__(self):
        self._daemon = None
        with ExitStack() as cleanup:
            # A socket's path has to be shorter than pytest's folders are.
            self.folder = Path(cleanup.enter_context(tempfile.TemporaryDirectory(prefix="keyring")))
            self.env = {"DBUS_SESSION_BUS_ADDRESS": f"unix:path={self.folder}/bus"}
            (self.folder / "bus.conf").write_text(_BUS.format(folder=self.folder))
            # The session lasts until `cat` loses its input, so it ends even if pytest is killed.
            session = subprocess.Popen(
                [program("dbus-run-session"), f"--config-file={self.folder}/bus.conf", "cat"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            cleanup.enter_context(session)
            os.write(session.stdin.fileno(), b"\n")
            assert session.stdout.readline(), "the session bus did not start"
            cleanup.callback(self.stop)
            self.start()
            self._cleanup = cleanup.pop_all()

    def close(self):
        self._cleanup.close()

    def start(self, *, locked=False):
        """As at login: with the password, or without it, as after an automatic login."""
        command = [program("gnome-keyring-daemon"), "--foreground", "--components=secrets"]
        self._daemon = subprocess.Popen(
            command if locked else [*command, "--unlock"],
            env=self.env | {"HOME": str(self.folder), "XDG_RUNTIME_DIR": str(self.folder)},
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        with self._daemon.stdin as password:
            password.write(b"" if locked else PASSWORD.encode())
        eventually(self._is_serving)

    def stop(self):
        """Leaves the bus with no Secret Service. The entries stay for the next `start`."""
        if self._daemon:
            self._daemon.kill()
            self._daemon.wait()

    def freeze(self):
        self._daemon.send_signal(signal.SIGSTOP)

    def connect(self):
        from jeepney.io.blocking import open_dbus_connection

        return open_dbus_connection(self.env["DBUS_SESSION_BUS_ADDRESS"], auth_timeout=30)

    def _is_serving(self):
        import secretstorage

        assert self._daemon.poll() is None, "GNOME Keyring exited"
        with self.connect() as connection:
            return secretstorage.check_service_availability(connection)

    def lock(self):
        import secretstorage

        with self.connect() as connection:
            secretstorage.Collection(connection, _LOGIN).lock()

    def unlock(self):
        self.call_with_password("UnlockWithMasterPassword", "o", _LOGIN)

    def call_with_password(self, method, signature, argument):
        """GNOME Keyring's own way to do without a dialog what otherwise takes one."""
        from secretstorage.util import DBusAddressWrapper, format_secret, open_session

        with self.connect() as connection:
            interface = "org.gnome.keyring.InternalUnsupportedGuiltRiddenInterface"
            service = DBusAddressWrapper("/org/freedesktop/secrets", interface, connection)
            password = format_secret(open_session(connection), PASSWORD.encode(), "text/plain")
            return service.call(method, f"{signature}(oayays)", argument, password)

    def entries(self):
        """Memex's secrets by name."""
        import secretstorage

        with self.connect() as connection:
            items = secretstorage.search_items(connection, {"service": "memex"})
            return {i.get_attributes()["username"]: i.get_secret().decode() for i in items}

    def another_machine(self):
        """An empty keychain, closed with this one. Give its `env` to a process, or `use` it."""
        return self._cleanup.enter_context(closing(Keyring()))

    def use(self, monkeypatch):
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)


@pytest.fixture
def keyring(home, monkeypatch):
    """An empty, unlocked keychain, which this process and its children use."""
    with closing(Keyring()) as started:
        started.use(monkeypatch)
        yield started
