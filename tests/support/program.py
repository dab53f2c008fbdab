"""The real programs, run as a user would run them, on the test's own data folder."""

import json
import os
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from memex.settings import vault_key
from tests.support import encryption
from tests.support.needs import eventually

KEY = "test-key-" + "0123456789" * 3
COMMAND = [sys.executable, "-m", "memex"]


class Memex:
    """`env` is passed to every process. The daemon takes a free port and fetches no link."""

    def __init__(self, data_dir, **env):
        self.data_dir = Path(data_dir)
        self.env = {
            "OMNICONTEXT_DATA_DIR": str(data_dir),
            "OMNICONTEXT_PORT": "0",
            "OMNICONTEXT_API_KEY": KEY,
            "OMNICONTEXT_FETCH_LINKS": "0",
        } | env

    def environment(self):
        return os.environ | {name: str(value) for name, value in self.env.items()}

    def run(self, *arguments, input="", status=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)],
            env=self.environment(),
            input=input,
            capture_output=True,
            text=True,
            timeout=150,
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def found(self, query, *options):
        return [hit["asset"] for hit in self.json("search", query, *options)["results"]]

    def start(self):
        """Starts the daemon, and returns once it listens or has said why it cannot."""
        process = subprocess.Popen(
            [*COMMAND, "run"], env=self.environment(), stderr=subprocess.DEVNULL
        )
        daemon = Daemon(self, process)
        try:
            eventually(daemon.is_ready)
        except BaseException:
            process.kill()
            process.wait()
            raise
        return daemon

    @contextmanager
    def daemon(self):
        daemon = self.start()
        try:
            yield daemon
        finally:
            daemon.stop()


class Daemon:
    def __init__(self, memex, process):
        self.memex = memex
        self.process = process

    @property
    def info(self):
        try:
            info = json.loads((self.memex.data_dir / "daemon.json").read_text())
        except FileNotFoundError:
            return {}
        return info if info["pid"] == self.process.pid else {}

    @property
    def url(self):
        return self.info["url"]

    def is_ready(self):
        assert self.process.poll() is None, "the daemon exited"
        return "url" in self.info or {"HTTP API", "Vault"} & set(self.info.get("trouble", ()))

    def request(self, path, body=None, *, method=None, key=KEY, headers=()):
        """The status and the JSON of a reply. A dict is sent as JSON."""
        headers = dict(headers) | ({"Authorization": f"Bearer {key}"} if key else {})
        if isinstance(body, dict):
            body, headers = (
                json.dumps(body).encode(),
                {"Content-Type": "application/json"} | headers,
            )
        request = urllib.request.Request(self.url + path, body, headers, method=method)
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            with opener.open(request, timeout=60) as reply:
                return reply.status, json.load(reply)
        except urllib.error.HTTPError as error:
            with error:
                return error.code, json.load(error)

    def stop(self):
        self.process.terminate()
        try:
            return self.process.wait(20)
        finally:
            self.process.kill()


def files_holding(folder, text):
    """As `files_showing`; but of an encrypted data folder, what it holds once it is decrypted."""
    if not (key := vault_key(Path(folder))):
        return files_showing(folder, text)
    command = [sys.executable, "-P", encryption.__file__, str(folder)]
    given = f"{key.secret.hex()} {text}".encode()
    return (
        subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True)
        .stdout.decode()
        .split()
    )


def files_showing(folder, text):
    """The names of the files under `folder` that have this text, in any case.

    Another process reads them: closing a file here would drop this process's SQLite locks on it.
    """
    script = (
        "import pathlib, sys\n"
        "text = sys.stdin.buffer.read().lower()\n"
        "for path in pathlib.Path(sys.argv[1]).rglob('*'):\n"
        "    if path.is_file() and text in path.read_bytes().lower(): print(path.name)"
    )
    command = [sys.executable, "-I", "-S", "-c", script, str(folder)]
    done = subprocess.run(command, input=text.encode(), capture_output=True, check=True)
    return done.stdout.decode().split()
