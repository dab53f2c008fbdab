import queue
import sys
import threading
from contextlib import ExitStack, contextmanager

import pytest

from memex.desktop import folders
from memex.sources.clipboard import watch_clipboard
from tests.clipboard.fake_macos import FakeMac, RealMac
from tests.support import displays


class Watcher:
    """`watch_clipboard` on a thread, as the daemon runs it."""

    def __init__(self):
        self.stop = threading.Event()
        self.free = threading.Event()
        self.free.set()
        self._results = queue.SimpleQueue()
        self.thread = threading.Thread(target=self._run, daemon=True)
        self.thread.start()
        self.note = self.next()

    def next(self):
        result = self._results.get(timeout=30)
        if isinstance(result, Exception):
            raise result
        return result

    def _run(self):
        try:
            for result in watch_clipboard(self.stop, self._results.put):
                self.free.wait()
                self._results.put(result)
        except Exception as error:
            self._results.put(error)


@pytest.fixture
def watch():
    with ExitStack() as cleanup:

        def start():
            watcher = Watcher()
            cleanup.callback(watcher.stop.set)
            return watcher

        yield start


@contextmanager
def _session(display, monkeypatch):
    if sys.platform == "darwin":
        pytest.skip("needs Linux")
    with display as started:
        for name, value in started.env.items():
            monkeypatch.setenv(name, value)
        yield started


@pytest.fixture
def x11(monkeypatch):
    with _session(displays.xvfb(), monkeypatch) as display:
        yield display


@pytest.fixture
def wayland(monkeypatch):
    with _session(displays.sway(), monkeypatch) as display:
        yield display


@pytest.fixture
def fake_mac(monkeypatch, tmp_path_factory):
    mac = FakeMac()
    monkeypatch.setattr(folders, "on_macos", lambda: True)
    for name, module in mac.modules.items():
        monkeypatch.setitem(sys.modules, name, module)
    with mac.serving(tmp_path_factory.mktemp("frameworks")) as environment:
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        yield mac
    assert not mac.misuses


@pytest.fixture
def real_mac():
    mac = RealMac()
    mac.offer({})
    return mac


@pytest.fixture(
    params=["x11", "wayland", "fake_mac", pytest.param("real_mac", marks=pytest.mark.macos)]
)
def desktop(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["x11", "wayland"])
def linux(request):
    return request.getfixturevalue(request.param)
