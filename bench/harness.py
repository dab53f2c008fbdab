"""What the benchmarks share: a scratch home, a client of the real daemon, and process figures."""

import http.client
import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from memex.settings import SETTING_NAMES
from tests.support.program import COMMAND, KEY, Memex


@contextmanager
def scratch(**env):
    """A Memex with an empty home folder, so that it captures nothing of the user's."""
    for name in list(os.environ):
        if name in SETTING_NAMES or name.startswith("XDG_") or name.endswith("DISPLAY"):
            del os.environ[name]
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        # The generated clips are up to two years old, and must stay.
        kept = {"OMNICONTEXT_CLIPBOARD_MAX_AGE_DAYS": 0, "OMNICONTEXT_CLIPBOARD_MAX_COUNT": 0}
        no_pasteboard = {"OMNICONTEXT_NO_CLIPBOARD": 1} if sys.platform == "darwin" else {}
        yield Memex(home / "data", HOME=home, **kept | no_pasteboard | env), home


def timed(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def percentile(values, share):
    return sorted(values)[min(len(values) - 1, int(len(values) * share))]


def run_measured(memex, *arguments):
    """The seconds that a command took, and the peak megabytes of its largest process."""
    # Through a small process: a child's peak starts from its parent's size.
    script = (
        "import resource, subprocess, sys, time\n"
        "began = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)\n"
        "peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss\n"
        "print(time.perf_counter() - began, peak / (2**20 if sys.platform == 'darwin' else 2**10))"
    )
    command = [sys.executable, "-c", script, *COMMAND, *map(str, arguments)]
    output = subprocess.run(command, env=memex.environment(), stdout=subprocess.PIPE, check=True)
    return tuple(map(float, output.stdout.split()))


class Client:
    def __init__(self, daemon):
        self._connection = http.client.HTTPConnection("127.0.0.1", daemon.info["port"])

    def call(self, path, method="GET", **query):
        headers = {"Authorization": f"Bearer {KEY}"}
        self._connection.request(method, f"{path}?{urlencode(query)}", headers=headers)
        reply = json.load(self._connection.getresponse())
        assert reply["ok"], reply
        return reply

    def ids(self, question, **filters):
        return [
            hit["asset"]["id"] for hit in self.call("/search", q=question, **filters)["results"]
        ]


def process_tree(pid):
    """Linux only, like everything below."""
    try:
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:
        return [pid]
    return [pid, *(p for child in " ".join(lists).split() for p in process_tree(int(child)))]


def process_figure(pid, file, name):
    """A number from /proc/PID/status or /proc/PID/io; 0 once the process has gone."""
    try:
        lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    except OSError:
        return 0
    return next((int(line.split()[1]) for line in lines if line.startswith(f"{name}:")), 0)


def megabytes(pid, name="VmRSS"):
    return sum(process_figure(each, "status", name) for each in process_tree(pid)) / 1024
