"""A strict stand-in for the parts of AppKit and Quartz that the clipboard uses.

It has no other method and takes no keyword. It fails any call that is made outside an autorelease
pool, off the main thread, or while another of the same process is under way. The pasteboard is
kept in the test's process, as macOS keeps it in a server, and other processes reach it by a socket.
"""

import os
import threading
from contextlib import contextmanager, suppress
from functools import cache
from multiprocessing.connection import Client, Listener
from pathlib import Path
from types import SimpleNamespace

_ADDRESS = "FAKE_MAC_ADDRESS"
_pools = threading.local()
_in_call = threading.Lock()


@contextmanager
def _autorelease_pool():
    _pools.depth = getattr(_pools, "depth", 0) + 1
    try:
        yield
    finally:
        _pools.depth -= 1


def _misuse():
    if not getattr(_pools, "depth", 0):
        return "a call outside an autorelease pool"
    if _in_call.locked():
        return "overlapping calls"
    if threading.current_thread() is not threading.main_thread():
        return "a call off the main thread"
    return None


def _modules(send):
    info = {}

    def call(method, *arguments):
        if misuse := _misuse():
            send("_note_misuse", misuse)
            raise AssertionError(misuse)
        with _in_call:
            return send(method, *arguments)

    def app(pid):
        name, bundle, policy = call("_app", pid)
        return name and SimpleNamespace(
            localizedName=lambda: name,
            bundleIdentifier=lambda: bundle,
            activationPolicy=lambda: policy,
        )

    def windows(options, relative_to):
        assert options & 1, "only windows on screen are listed from front to back"
        return call("_windows", os.getpid(), info.get("LSBackgroundOnly"))

    board = SimpleNamespace(
        changeCount=lambda: call("_count"),
        types=lambda: call("_types"),
        dataForType_=lambda name, /: call("_read", name, os.getpid()),
        clearContents=lambda: call("offer", {}),
        setString_forType_=lambda text, name, /: call("_write", text, name),
        respondsToSelector_=lambda name, /: name == "accessBehavior" and call("_is_recent"),
        accessBehavior=lambda: call("_access"),
    )
    bundle = SimpleNamespace(
        bundleIdentifier=lambda: "org.python.python", infoDictionary=lambda: info
    )
    return {
        "objc": SimpleNamespace(autorelease_pool=_autorelease_pool),
        "AppKit": SimpleNamespace(
            NSPasteboard=SimpleNamespace(generalPasteboard=lambda: call("_count") and board),
            NSRunningApplication=SimpleNamespace(runningApplicationWithProcessIdentifier_=app),
            NSBundle=SimpleNamespace(mainBundle=lambda: bundle),
        ),
        "Quartz": SimpleNamespace(
            kCGWindowListOptionOnScreenOnly=1,
            kCGWindowListExcludeDesktopElements=16,
            kCGNullWindowID=0,
            CGWindowListCopyWindowInfo=windows,
        ),
    }


@cache
def modules_in_a_child():
    server = Client(os.environ[_ADDRESS])

    def send(*call):
        server.send(call)
        return server.recv()

    return _modules(send)


def window(pid, layer=0, height=600, alpha=1.0):
    return {
        "kCGWindowOwnerPID": pid,
        "kCGWindowLayer": layer,
        "kCGWindowAlpha": alpha,
        "kCGWindowBounds": {"X": 0, "Y": 0, "Width": 300, "Height": height},
    }


class _Data:
    def __init__(self, data):
        self._data = data

    def __bytes__(self):
        return self._data

    def length(self):
        return len(self._data)

    def subdataWithRange_(self, span, /):
        start, length = span
        assert start + length <= len(self._data), "NSRangeException"
        return _Data(self._data[start : start + length])


class FakeMac:
    """Also has the methods of `tests.support.displays.Display`."""

    def __init__(self):
        self.env = {}
        self.count, self.formats, self.asked = 7, {}, []
        self.front_app = ("TextEdit", "com.apple.TextEdit")
        self.on_read = lambda: None
        self.closed = threading.Event()
        # None is a macOS before 15.4, which has no such setting.
        self.access = None
        # The windows above the ordinary ones, and the apps that own them.
        self.panels = [window(90, layer=25, height=24)]
        self.apps = {90: ("Control Centre", "com.apple.controlcenter")}
        self.misuses, self.readers, self.in_dock = [], [], set()
        self.modules = _modules(lambda method, *arguments: getattr(self, method)(*arguments))

    @contextmanager
    def serving(self, folder):
        """Yields the environment in which a child process finds these modules."""
        for name in self.modules:
            (folder / f"{name}.py").write_text(
                f"import sys, {__name__} as fake\n"
                "sys.modules[__name__] = fake.modules_in_a_child()[__name__]\n"
            )
        with Listener() as listener:
            threading.Thread(target=self._accept, args=(listener,), daemon=True).start()
            path = os.pathsep.join([str(folder), str(Path(__file__).parents[2])])
            yield {_ADDRESS: listener.address, "PYTHONPATH": path}
            self.closed.set()
            Client(listener.address).close()

    def _accept(self, listener):
        with suppress(OSError):
            while not self.closed.is_set():
                threading.Thread(target=self._serve, args=(listener.accept(),), daemon=True).start()

    def _serve(self, client):
        with client, suppress(EOFError, OSError):
            while True:
                method, *arguments = client.recv()
                client.send(getattr(self, method)(*arguments))

    def offer(self, formats):
        """A read of a format that is None hangs, and one that is False is refused."""
        self.formats, self.asked = {}, []
        self.count += 1
        self.formats = dict(formats)
        return self.asked

    def copy_text(self, text):
        self.offer({"public.utf8-plain-text": text.encode()})

    def copy_image(self, data):
        self.offer({"public.tiff": b"II*\0 the same, uncompressed", "public.png": data})

    def copy_concealed(self, text):
        marker = {"org.nspasteboard.ConcealedType": b""}
        return self.offer({"public.utf8-plain-text": text.encode()} | marker)

    def _note_misuse(self, misuse):
        self.misuses.append(misuse)

    def _count(self):
        return self.count

    def _types(self):
        return tuple(self.formats) or None

    def _is_recent(self):
        return self.access is not None

    def _access(self):
        assert self._is_recent(), "unrecognized selector"
        return self.access

    def _read(self, name, pid):
        self.readers.append(pid)
        self.asked.append(name)
        self.on_read()
        if name not in self.formats or self.access == 3 or self.formats[name] is False:
            return None
        if (data := self.formats[name]) is None:
            self.closed.wait()
            return None
        return _Data(data)

    def _write(self, text, name):
        self.formats[name] = text.encode()
        return True

    def _windows(self, pid, is_background_only):
        if not is_background_only:
            self.in_dock.add(pid)
        return self.front_app and [*self.panels, window(501), window(502)]

    def _app(self, pid):
        if pid in self.in_dock:
            return "Python", "org.python.python", 0
        apps = self.apps | {501: self.front_app, 502: ("Finder", "com.apple.finder")}
        return *apps.get(pid, (None, None)), 0


class RealMac(FakeMac):
    """The same ways to copy, on the real pasteboard."""

    def offer(self, formats):
        import AppKit
        import pytest

        if None in formats.values():
            pytest.skip("an app that never answers is not staged on a real Mac")
        board = AppKit.NSPasteboard.generalPasteboard()
        board.declareTypes_owner_(list(formats), None)
        for name, data in formats.items():
            board.setData_forType_(AppKit.NSData.dataWithBytes_length_(data, len(data)), name)
        return []
